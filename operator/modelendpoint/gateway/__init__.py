"""The proxy that holds the provider's key, so that agents hold only a token. It knows nothing of Kubernetes."""
