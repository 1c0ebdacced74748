# Printed by `modelendpoint init bifrost --model YOUR-MODEL`.
# A Bifrost gateway, with a virtual key.
# The key stays out of Git:
#   kubectl create secret generic "bifrost" --from-literal="api-key"="$API_KEY"
apiVersion: modelendpoint.dev/v1alpha1
kind: ModelEndpoint
metadata:
  name: "bifrost"
spec:
  protocol: openai-completions
  # Ends in /v1.
  baseURL: "http://bifrost.example.com:8080/v1"
  # PROVIDER/MODEL, with a provider that the gateway knows.
  model: "YOUR-MODEL"
  auth:
    mode: bearer
    secretKeyRef: {name: "bifrost", key: "api-key"}
  # In tokens. The window must not be above the one that the server runs with.
  limits:
    contextWindow: 128000
    maxTokens: 8192
