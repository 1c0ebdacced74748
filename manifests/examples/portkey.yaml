# Printed by `modelendpoint init portkey --model YOUR-MODEL`.
# Portkey's gateway, which passes the key on. For your own server, add the header x-portkey-custom-host.
# The key stays out of Git:
#   kubectl create secret generic "portkey" --from-literal="api-key"="$API_KEY"
apiVersion: modelendpoint.dev/v1alpha1
kind: ModelEndpoint
metadata:
  name: "portkey"
spec:
  protocol: openai-completions
  # Ends in /v1.
  baseURL: "http://portkey.example.com:8787/v1"
  # The model's id in the API.
  model: "YOUR-MODEL"
  auth:
    mode: bearer
    secretKeyRef: {name: "portkey", key: "api-key"}
  headers:
    "x-portkey-provider": {value: "openai"}
  # In tokens. The window must not be above the one that the server runs with.
  limits:
    contextWindow: 128000
    maxTokens: 8192
