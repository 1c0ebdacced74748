# Printed by `modelendpoint init vllm --model YOUR-MODEL`.
# vLLM, started with --enable-auto-tool-choice and the --tool-call-parser that fits the model.
apiVersion: modelendpoint.dev/v1alpha1
kind: ModelEndpoint
metadata:
  name: "vllm"
spec:
  protocol: openai-completions
  # Ends in /v1.
  baseURL: "http://vllm.example.com:8000/v1"
  # The server's --served-model-name, or else the model that it was started with.
  model: "YOUR-MODEL"
  auth:
    # For a server that asks for a key: mode bearer, and secretKeyRef: {name: SECRET, key: KEY}.
    mode: none
  # In tokens. The window must not be above the one that the server runs with.
  limits:
    contextWindow: 32768
    maxTokens: 8192
