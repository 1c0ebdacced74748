apiVersion: modelendpoint.dev/v1alpha1
kind: ModelEndpoint
metadata:
  name: harness-model
  annotations:
    # Argo CD applies the workloads, in wave 0, once this is healthy. Flux ignores it.
    argocd.argoproj.io/sync-wave: "-1"
spec:
  protocol: anthropic
  baseURL: https://litellm.example.com
  # A model_name from the proxy's model_list.
  model: YOUR-MODEL
  auth:
    mode: bearer
    secretKeyRef: {name: litellm, key: api-key}
  limits:
    contextWindow: 200000
    maxTokens: 8192
