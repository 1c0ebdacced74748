# Printed by `modelendpoint init azure --model YOUR-MODEL`.
# Azure OpenAI, through its v1 API.
# The key stays out of Git:
#   kubectl create secret generic "azure" --from-literal="api-key"="$API_KEY"
apiVersion: modelendpoint.dev/v1alpha1
kind: ModelEndpoint
metadata:
  name: "azure"
spec:
  protocol: openai-completions
  # Ends in /openai/v1. The harness cannot use an address with ?api-version.
  baseURL: "https://my-resource.openai.azure.com/openai/v1"
  # The name of your deployment, not of its model.
  model: "YOUR-MODEL"
  auth:
    mode: custom-header
  headers:
    api-key:
      secretKeyRef: {name: "azure", key: "api-key"}
  # In tokens. The window must not be above the one that the server runs with.
  limits:
    contextWindow: 128000
    maxTokens: 8192
