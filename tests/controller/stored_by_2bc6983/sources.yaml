apiVersion: v1
kind: Secret
metadata: {name: codex, namespace: owner}
data: {token: Y29kZXgta2V5LTI=}
type: Opaque
---
apiVersion: v1
kind: Secret
metadata:
  name: codex-pinned-9a2965acf019-9c38c9212675
  namespace: owner
  annotations: {modelendpoint.dev/digest: 8e82012cdc54630e2c3d440712aa73938500bbb329dbc444da5acbaf093b50b6, modelendpoint.dev/pinned-for: owner/codex}
immutable: true
data: {MODELENDPOINT_API_KEY: Y29kZXgta2V5LTI=}
type: modelendpoint.dev/pinned
---
apiVersion: v1
kind: Secret
metadata:
  name: codex-pinned-9c9c12865958-07f74598f40e
  namespace: owner
  annotations: {modelendpoint.dev/digest: d29bd8deeb33f328b0019877e6dcf43566bd8d23fd4b34acc0104eeaa5aa33e1, modelendpoint.dev/pinned-for: owner/codex}
immutable: true
data: {MODELENDPOINT_API_KEY: Y29kZXgta2V5LTI=}
type: modelendpoint.dev/pinned
---
apiVersion: v1
kind: Secret
metadata:
  name: codex-pinned-9c9c12865958-6240d24cf309
  namespace: owner
  annotations: {modelendpoint.dev/digest: 9e1de533444bbfb1822bc836172aedc975757cb14fa1759a04b7e05b75e7e474, modelendpoint.dev/pinned-for: owner/codex}
immutable: true
data: {MODELENDPOINT_API_KEY: Y29kZXgta2V5LTE=}
type: modelendpoint.dev/pinned
---
apiVersion: v1
kind: Secret
metadata:
  name: deep-pinned-32ab5f6a25ac-70d7a19f8743
  namespace: owner
  annotations: {modelendpoint.dev/digest: 491467369ff7bd67b1ed364ed6daa829c6b6361faef83718677a145b0b8d974a, modelendpoint.dev/pinned-for: owner/deep}
immutable: true
data: {OPENAI_API_KEY: a2V5LTE=, ca.crt: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJUVENCOUtBREFnRUNBaFJXb2J3VU1BSU82Qk52bXNGeTFmdFcyT0NmcXpBS0JnZ3Foa2pPUFFRREFqQVUKTVJJd0VBWURWUVFEREFreE1qY3VNQzR3TGpFd0hoY05Nall4TWpNd01qSTBOalUyV2hjTk1qY3dNVEk1TWpNMApOalUyV2pBVU1SSXdFQVlEVlFRRERBa3hNamN1TUM0d0xqRXdXVEFUQmdjcWhrak9QUUlCQmdncWhrak9QUU1CCkJ3TkNBQVJPNDlGTTVyeDIxYVJuVmlGMlJSRm5zbTIrWXVoNGZXRDkvUk5YYkk5SGxaS2c0RVMvblF2MllNTmQKdXhlL1FKNGlBa0xHRUVoeVY1L09mS1NNaUdvOG95UXdJakFQQmdOVkhSRUVDREFHaHdSL0FBQUJNQThHQTFVZApFd0VCL3dRRk1BTUJBZjh3Q2dZSUtvWkl6ajBFQXdJRFNBQXdSUUlnVVZzN1liZ1ZzNkV5TmJ5OTlSd3hQemhRClc5VVNLTVNKVFJwS1hwNWhYV1VDSVFEbkpoR0c1ZzNOcUoyNytKaTdjTXE4YnNhUHF6dGRvUFdUMXN0cXRzT3IKY3c9PQotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg==}
type: modelendpoint.dev/pinned
---
apiVersion: v1
kind: Secret
metadata: {name: llm, namespace: owner}
data: {token: a2V5LTE=}
type: Opaque
---
apiVersion: v1
kind: Secret
metadata:
  name: codex-pinned-9a2965acf019-9c38c9212675
  namespace: team
  annotations: {modelendpoint.dev/digest: d2a01638ea34253c837446e0d07f642523b6637d16795be5e984f9208160fe0b, modelendpoint.dev/pinned-for: owner/codex}
immutable: true
data: {MODELENDPOINT_API_KEY: Y29kZXgta2V5LTI=}
type: modelendpoint.dev/pinned
---
apiVersion: v1
kind: Secret
metadata:
  name: codex-pinned-9c9c12865958-07f74598f40e
  namespace: team
  annotations: {modelendpoint.dev/digest: 8a5d3e30e57078e99c0a5b6ad7940bf2e089fda3639d9f22e59df8836a5a78dc, modelendpoint.dev/pinned-for: owner/codex}
immutable: true
data: {MODELENDPOINT_API_KEY: Y29kZXgta2V5LTI=}
type: modelendpoint.dev/pinned
---
apiVersion: v1
kind: Secret
metadata:
  name: codex-pinned-9c9c12865958-6240d24cf309
  namespace: team
  annotations: {modelendpoint.dev/digest: 9ab86450c5471b9abc788c69ec890b028ffc4e8dfadf621990a27ac5c47c0a69, modelendpoint.dev/pinned-for: owner/codex}
immutable: true
data: {MODELENDPOINT_API_KEY: Y29kZXgta2V5LTE=}
type: modelendpoint.dev/pinned
---
apiVersion: v1
kind: ConfigMap
metadata: {name: ca, namespace: owner}
data:
  ca.crt: "-----BEGIN CERTIFICATE-----\nMIIBTTCB9KADAgECAhRWobwUMAIO6BNvmsFy1ftW2OCfqzAKBggqhkjOPQQDAjAU\nMRIwEAYDVQQDDAkxMjcuMC4wLjEwHhcNMjYxMjMwMjI0NjU2WhcNMjcwMTI5MjM0\nNjU2WjAUMRIwEAYDVQQDDAkxMjcuMC4wLjEwWTATBgcqhkjOPQIBBggqhkjOPQMB\nBwNCAARO49FM5rx21aRnViF2RRFnsm2+Yuh4fWD9/RNXbI9HlZKg4ES/nQv2YMNd\nuxe/QJ4iAkLGEEhyV5/OfKSMiGo8oyQwIjAPBgNVHREECDAGhwR/AAABMA8GA1Ud\nEwEB/wQFMAMBAf8wCgYIKoZIzj0EAwIDSAAwRQIgUVs7YbgVs6EyNby99RwxPzhQ\nW9USKMSJTRpKXp5hXWUCIQDnJhGG5g3NqJ27+Ji7cMq8bsaPqztdoPWT1stqtsOr\ncw==\n-----END CERTIFICATE-----\n"
