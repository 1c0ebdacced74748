# Printed by `modelendpoint init anthropic --model YOUR-MODEL`.
# Anthropic's own API.
# The key stays out of Git:
#   kubectl create secret generic "anthropic" --from-literal="api-key"="$API_KEY"
apiVersion: modelendpoint.dev/v1alpha1
kind: ModelEndpoint
metadata:
  name: "anthropic"
spec:
  protocol: anthropic
  # Without /v1: the client appends /v1/messages.
  baseURL: "https://api.anthropic.com"
  # The model's id in the API.
  model: "YOUR-MODEL"
  auth:
    mode: custom-header
  headers:
    x-api-key:
      secretKeyRef: {name: "anthropic", key: "api-key"}
  # In tokens. The window must not be above the one that the server runs with.
  limits:
    contextWindow: 200000
    maxTokens: 8192
