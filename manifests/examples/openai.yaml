# Printed by `modelendpoint init openai --model YOUR-MODEL`.
# OpenAI's own API.
# The key stays out of Git:
#   kubectl create secret generic "openai" --from-literal="api-key"="$API_KEY"
apiVersion: modelendpoint.dev/v1alpha1
kind: ModelEndpoint
metadata:
  name: "openai"
spec:
  protocol: openai-completions
  # Ends in /v1.
  baseURL: "https://api.openai.com/v1"
  # The model's id in the API.
  model: "YOUR-MODEL"
  auth:
    mode: bearer
    secretKeyRef: {name: "openai", key: "api-key"}
  # In tokens. The window must not be above the one that the server runs with.
  limits:
    contextWindow: 128000
    maxTokens: 8192
