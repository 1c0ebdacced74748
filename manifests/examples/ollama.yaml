# Printed by `modelendpoint init ollama --model YOUR-MODEL`.
# Ollama, with a model whose template handles tools.
apiVersion: modelendpoint.dev/v1alpha1
kind: ModelEndpoint
metadata:
  name: "ollama"
spec:
  protocol: openai-completions
  # Ends in /v1. In a pod, localhost is the pod itself.
  baseURL: "http://ollama.example.com:11434/v1"
  # A name from `ollama list`.
  model: "YOUR-MODEL"
  auth:
    # For a server that asks for a key: mode bearer, and secretKeyRef: {name: SECRET, key: KEY}.
    mode: none
  # In tokens. The window must not be above the one that the server runs with.
  limits:
    contextWindow: 32768
    maxTokens: 8192
