# Printed by `modelendpoint init rits --model YOUR-MODEL`.
# A RITS route: vLLM behind a gateway that takes its key in a header of its own.
# The key stays out of Git:
#   kubectl create secret generic "rits" --from-literal="api-key"="$API_KEY"
apiVersion: modelendpoint.dev/v1alpha1
kind: ModelEndpoint
metadata:
  name: "rits"
spec:
  protocol: openai-completions
  # One URL for each model, ending in /v1. The name in it is not the model's id.
  baseURL: "https://rits.example.com/my-route/v1"
  # The id that the route's /v1/models lists.
  model: "YOUR-MODEL"
  auth:
    mode: custom-header
  headers:
    RITS_API_KEY:
      secretKeyRef: {name: "rits", key: "api-key"}
  # In tokens. The window must not be above the one that the server runs with.
  limits:
    contextWindow: 32768
    maxTokens: 8192
