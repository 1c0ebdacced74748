# Printed by `modelendpoint init openrouter --model YOUR-MODEL`.
# OpenRouter.
# The key stays out of Git:
#   kubectl create secret generic "openrouter" --from-literal="api-key"="$API_KEY"
apiVersion: modelendpoint.dev/v1alpha1
kind: ModelEndpoint
metadata:
  name: "openrouter"
spec:
  protocol: openai-completions
  # Ends in /v1.
  baseURL: "https://openrouter.ai/api/v1"
  # VENDOR/MODEL, as on the model's page.
  model: "YOUR-MODEL"
  auth:
    mode: bearer
    secretKeyRef: {name: "openrouter", key: "api-key"}
  # In tokens. The window must not be above the one that the server runs with.
  limits:
    contextWindow: 200000
    maxTokens: 8192
