apiVersion: v1
kind: Secret
metadata: {name: modelendpoint-revision-key}
immutable: true
data: {key: ZjFkMDk2OTY3MzlhMzY0YzI0NGM0ZTlkNzkxZTk0ZmI5YzhkYzQyZmRlNDMwMTBlNWRhNzFlZjkzZTFiZmJmOQ==}
type: Opaque
