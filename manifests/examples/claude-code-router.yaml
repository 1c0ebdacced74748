# Printed by `modelendpoint init claude-code-router --model YOUR-MODEL`.
# claude-code-router, with the APIKEY of its config. Without one it listens on loopback alone.
# The key stays out of Git:
#   kubectl create secret generic "claude-code-router" --from-literal="api-key"="$API_KEY"
apiVersion: modelendpoint.dev/v1alpha1
kind: ModelEndpoint
metadata:
  name: "claude-code-router"
spec:
  protocol: anthropic
  # Without /v1: the client appends /v1/messages.
  baseURL: "http://router.example.com:3456"
  # PROVIDER,MODEL from its Providers. Without the comma, its Router picks the model.
  model: "YOUR-MODEL"
  auth:
    mode: bearer
    secretKeyRef: {name: "claude-code-router", key: "api-key"}
  # In tokens. The window must not be above the one that the server runs with.
  limits:
    contextWindow: 32768
    maxTokens: 8192
