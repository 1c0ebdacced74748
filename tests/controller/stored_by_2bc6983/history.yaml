apiVersion: apps/v1
kind: ControllerRevision
metadata:
  name: anthropic-sdk-f137cb664016-2f595c1a5c0a
  namespace: owner
  labels: {modelendpoint.dev/history-of: anthropic-sdk}
  ownerReferences:
  - {apiVersion: modelendpoint.dev/v1alpha1, kind: ModelEndpoint, name: anthropic-sdk, uid: ddc7e79d-2b52-4e98-a9c3-2e34668b1697, controller: true}
data:
  number: 1
  time: '2026-12-30T23:46:57Z'
  config:
    revision: f137cb664016-2f595c1a5c0a
    env:
    - {name: MODELENDPOINT_HARNESS, value: anthropic-sdk}
    - {name: MODELENDPOINT_PROTOCOL, value: anthropic}
    - {name: MODELENDPOINT_BASE_URL, value: 'http://upgrade.invalid'}
    - {name: MODELENDPOINT_MODEL, value: good}
    - {name: MODELENDPOINT_CONTEXT_WINDOW, value: '131072'}
    - {name: MODELENDPOINT_MAX_TOKENS, value: '8192'}
    - {name: ANTHROPIC_BASE_URL, value: 'http://upgrade.invalid'}
    - {name: ANTHROPIC_API_KEY, value: ''}
    - name: ANTHROPIC_AUTH_TOKEN
      valueFrom:
        secretKeyRef: {name: llm, key: token}
    - {name: ANTHROPIC_CUSTOM_HEADERS, value: ''}
    digests: {Secret llm/token: daacc42d8fcb}
  route:
    auth:
      mode: bearer
      secretKeyRef: {key: token, name: llm}
    baseURL: http://upgrade.invalid
    harness: anthropic-sdk
    limits: {contextWindow: 131072, maxTokens: 8192}
    model: good
    protocol: anthropic
  accepted: false
  depth: quick
  changes: []
revision: 1
---
apiVersion: apps/v1
kind: ControllerRevision
metadata:
  name: claude-code-d96ba888633e-71b7b63ae789
  namespace: owner
  labels: {modelendpoint.dev/history-of: claude-code}
  ownerReferences:
  - {apiVersion: modelendpoint.dev/v1alpha1, kind: ModelEndpoint, name: claude-code, uid: 650e1116-b8a9-47a3-bc41-2796b301a7e1, controller: true}
data:
  number: 1
  time: '2026-12-30T23:46:57Z'
  config:
    revision: d96ba888633e-71b7b63ae789
    env:
    - {name: MODELENDPOINT_HARNESS, value: claude-code}
    - {name: MODELENDPOINT_PROTOCOL, value: anthropic}
    - {name: MODELENDPOINT_BASE_URL, value: 'http://upgrade.invalid'}
    - {name: MODELENDPOINT_MODEL, value: good}
    - {name: MODELENDPOINT_CONTEXT_WINDOW, value: '131072'}
    - {name: MODELENDPOINT_MAX_TOKENS, value: '8192'}
    - {name: ANTHROPIC_BASE_URL, value: 'http://upgrade.invalid'}
    - {name: ANTHROPIC_MODEL, value: good}
    - {name: ANTHROPIC_SMALL_FAST_MODEL, value: good}
    - {name: CLAUDE_CODE_SUBAGENT_MODEL, value: good}
    - {name: ANTHROPIC_DEFAULT_HAIKU_MODEL, value: good}
    - {name: ANTHROPIC_DEFAULT_SONNET_MODEL, value: good}
    - {name: ANTHROPIC_DEFAULT_OPUS_MODEL, value: good}
    - {name: ANTHROPIC_DEFAULT_FABLE_MODEL, value: good}
    - name: ANTHROPIC_AUTH_TOKEN
      valueFrom:
        secretKeyRef: {name: llm, key: token}
    - {name: ANTHROPIC_API_KEY, value: ''}
    - {name: ANTHROPIC_CUSTOM_HEADERS, value: ''}
    - {name: CLAUDE_CODE_MAX_CONTEXT_TOKENS, value: '131072'}
    - {name: CLAUDE_CODE_MAX_OUTPUT_TOKENS, value: '8192'}
    - {name: CLAUDE_CODE_EXTRA_BODY, value: ''}
    - {name: CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST, value: '1'}
    - {name: CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC, value: '1'}
    - {name: CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP, value: '1'}
    - {name: CLAUDE_CODE_OAUTH_TOKEN, value: ''}
    - {name: CLAUDE_CODE_USE_BEDROCK, value: ''}
    - {name: CLAUDE_CODE_USE_VERTEX, value: ''}
    - {name: CLAUDE_CODE_USE_FOUNDRY, value: ''}
    digests: {Secret llm/token: daacc42d8fcb}
  route:
    auth:
      mode: bearer
      secretKeyRef: {key: token, name: llm}
    baseURL: http://upgrade.invalid
    harness: claude-code
    limits: {contextWindow: 131072, maxTokens: 8192}
    model: good
    protocol: anthropic
  accepted: false
  depth: quick
  changes: []
revision: 1
---
apiVersion: apps/v1
kind: ControllerRevision
metadata:
  name: codex-9a2965acf019-9c38c9212675
  namespace: owner
  labels: {modelendpoint.dev/history-of: codex}
  ownerReferences:
  - {apiVersion: modelendpoint.dev/v1alpha1, kind: ModelEndpoint, name: codex, uid: c7f81b89-77e7-4723-b5c3-228fd117ccbf, controller: true}
data:
  number: 3
  time: '2026-12-30T23:46:58Z'
  config:
    revision: 9a2965acf019-9c38c9212675
    env:
    - {name: MODELENDPOINT_HARNESS, value: codex}
    - {name: MODELENDPOINT_PROTOCOL, value: openai-responses}
    - {name: MODELENDPOINT_BASE_URL, value: 'http://upgrade.invalid/v1'}
    - {name: MODELENDPOINT_MODEL, value: good}
    - {name: MODELENDPOINT_CONTEXT_WINDOW, value: '131072'}
    - {name: MODELENDPOINT_MAX_TOKENS, value: '8192'}
    - name: MODELENDPOINT_API_KEY
      valueFrom:
        secretKeyRef: {name: codex-pinned-9a2965acf019-9c38c9212675, key: MODELENDPOINT_API_KEY}
    - name: MODELENDPOINT_CODEX_CONFIG
      value: "model = \"good\"\nreview_model = \"good\"\nmodel_provider = \"modelendpoint\"\nmodel_context_window = 131072\ncheck_for_update_on_startup = false\nanalytics.enabled = false\nfeedback.enabled = false\nfeatures.plugins = false\nfeatures.apps = false\nmodel_providers.modelendpoint.name = \"modelendpoint\"\nmodel_providers.modelendpoint.base_url = \"http://upgrade.invalid/v1\"\nmodel_providers.modelendpoint.wire_api = \"responses\"\nmodel_providers.modelendpoint.env_key = \"MODELENDPOINT_API_KEY\"\nmodel_providers.modelendpoint.http_headers.\"X-Team\" = \"agents\"\n"
    pinnedSecret: codex-pinned-9a2965acf019-9c38c9212675
    sources:
      MODELENDPOINT_API_KEY: {name: codex, key: token}
    digests: {Secret codex/token: 7e52ed176197}
  route:
    auth:
      mode: bearer
      secretKeyRef: {key: token, name: codex}
    baseURL: http://upgrade.invalid/v1
    harness: codex
    headers:
      X-Team: {value: agents}
    limits: {contextWindow: 131072, maxTokens: 8192}
    model: good
    pinSecrets: true
    protocol: openai-responses
  accepted: false
  depth: quick
  changes: ['model: first → good']
revision: 3
---
apiVersion: apps/v1
kind: ControllerRevision
metadata:
  name: codex-9c9c12865958-07f74598f40e
  namespace: owner
  labels: {modelendpoint.dev/history-of: codex}
  ownerReferences:
  - {apiVersion: modelendpoint.dev/v1alpha1, kind: ModelEndpoint, name: codex, uid: c7f81b89-77e7-4723-b5c3-228fd117ccbf, controller: true}
data:
  number: 2
  time: '2026-12-30T23:46:58Z'
  config:
    revision: 9c9c12865958-07f74598f40e
    env:
    - {name: MODELENDPOINT_HARNESS, value: codex}
    - {name: MODELENDPOINT_PROTOCOL, value: openai-responses}
    - {name: MODELENDPOINT_BASE_URL, value: 'http://upgrade.invalid/v1'}
    - {name: MODELENDPOINT_MODEL, value: first}
    - {name: MODELENDPOINT_CONTEXT_WINDOW, value: '131072'}
    - {name: MODELENDPOINT_MAX_TOKENS, value: '8192'}
    - name: MODELENDPOINT_API_KEY
      valueFrom:
        secretKeyRef: {name: codex-pinned-9c9c12865958-07f74598f40e, key: MODELENDPOINT_API_KEY}
    - name: MODELENDPOINT_CODEX_CONFIG
      value: "model = \"first\"\nreview_model = \"first\"\nmodel_provider = \"modelendpoint\"\nmodel_context_window = 131072\ncheck_for_update_on_startup = false\nanalytics.enabled = false\nfeedback.enabled = false\nfeatures.plugins = false\nfeatures.apps = false\nmodel_providers.modelendpoint.name = \"modelendpoint\"\nmodel_providers.modelendpoint.base_url = \"http://upgrade.invalid/v1\"\nmodel_providers.modelendpoint.wire_api = \"responses\"\nmodel_providers.modelendpoint.env_key = \"MODELENDPOINT_API_KEY\"\nmodel_providers.modelendpoint.http_headers.\"X-Team\" = \"agents\"\n"
    pinnedSecret: codex-pinned-9c9c12865958-07f74598f40e
    sources:
      MODELENDPOINT_API_KEY: {name: codex, key: token}
    digests: {Secret codex/token: 7e52ed176197}
  route:
    auth:
      mode: bearer
      secretKeyRef: {key: token, name: codex}
    baseURL: http://upgrade.invalid/v1
    harness: codex
    headers:
      X-Team: {value: agents}
    limits: {contextWindow: 131072, maxTokens: 8192}
    model: first
    pinSecrets: true
    protocol: openai-responses
  accepted: false
  depth: quick
  changes: [Secret codex]
revision: 2
---
apiVersion: apps/v1
kind: ControllerRevision
metadata:
  name: codex-9c9c12865958-6240d24cf309
  namespace: owner
  labels: {modelendpoint.dev/history-of: codex}
  ownerReferences:
  - {apiVersion: modelendpoint.dev/v1alpha1, kind: ModelEndpoint, name: codex, uid: c7f81b89-77e7-4723-b5c3-228fd117ccbf, controller: true}
data:
  number: 1
  time: '2026-12-30T23:46:57Z'
  config:
    revision: 9c9c12865958-6240d24cf309
    env:
    - {name: MODELENDPOINT_HARNESS, value: codex}
    - {name: MODELENDPOINT_PROTOCOL, value: openai-responses}
    - {name: MODELENDPOINT_BASE_URL, value: 'http://upgrade.invalid/v1'}
    - {name: MODELENDPOINT_MODEL, value: first}
    - {name: MODELENDPOINT_CONTEXT_WINDOW, value: '131072'}
    - {name: MODELENDPOINT_MAX_TOKENS, value: '8192'}
    - name: MODELENDPOINT_API_KEY
      valueFrom:
        secretKeyRef: {name: codex-pinned-9c9c12865958-6240d24cf309, key: MODELENDPOINT_API_KEY}
    - name: MODELENDPOINT_CODEX_CONFIG
      value: "model = \"first\"\nreview_model = \"first\"\nmodel_provider = \"modelendpoint\"\nmodel_context_window = 131072\ncheck_for_update_on_startup = false\nanalytics.enabled = false\nfeedback.enabled = false\nfeatures.plugins = false\nfeatures.apps = false\nmodel_providers.modelendpoint.name = \"modelendpoint\"\nmodel_providers.modelendpoint.base_url = \"http://upgrade.invalid/v1\"\nmodel_providers.modelendpoint.wire_api = \"responses\"\nmodel_providers.modelendpoint.env_key = \"MODELENDPOINT_API_KEY\"\nmodel_providers.modelendpoint.http_headers.\"X-Team\" = \"agents\"\n"
    pinnedSecret: codex-pinned-9c9c12865958-6240d24cf309
    sources:
      MODELENDPOINT_API_KEY: {name: codex, key: token}
    digests: {Secret codex/token: 711f89631500}
  route:
    auth:
      mode: bearer
      secretKeyRef: {key: token, name: codex}
    baseURL: http://upgrade.invalid/v1
    harness: codex
    headers:
      X-Team: {value: agents}
    limits: {contextWindow: 131072, maxTokens: 8192}
    model: first
    pinSecrets: true
    protocol: openai-responses
  accepted: false
  depth: quick
  changes: []
revision: 1
---
apiVersion: apps/v1
kind: ControllerRevision
metadata:
  name: deep-32ab5f6a25ac-70d7a19f8743
  namespace: owner
  labels: {modelendpoint.dev/history-of: deep}
  ownerReferences:
  - {apiVersion: modelendpoint.dev/v1alpha1, kind: ModelEndpoint, name: deep, uid: 0eac8c7e-781b-4582-b8a9-53f2e8a6c719, controller: true}
data:
  number: 1
  time: '2026-12-30T23:46:57Z'
  config:
    revision: 32ab5f6a25ac-70d7a19f8743
    env:
    - {name: SH_MODEL_CUSTOM, value: '1'}
    - {name: SH_MODEL, value: good}
    - {name: SH_MODEL_API, value: openai-completions}
    - {name: SH_MODEL_BASE_URL, value: 'https://upgrade.invalid/v1'}
    - {name: SH_MODEL_AUTH, value: bearer}
    - {name: SH_MODEL_HEADERS, value: '{}'}
    - {name: SH_MODEL_PROVIDER, value: openai}
    - {name: SH_MODEL_CONTEXT_WINDOW, value: '131072'}
    - {name: SH_MODEL_MAX_TOKENS, value: '8192'}
    - name: OPENAI_API_KEY
      valueFrom:
        secretKeyRef: {name: deep-pinned-32ab5f6a25ac-70d7a19f8743, key: OPENAI_API_KEY}
    - {name: OPENAI_BASE_URL, value: 'https://upgrade.invalid/v1'}
    - {name: NODE_EXTRA_CA_CERTS, value: /etc/modelendpoint/ca/ca.crt}
    caBundle:
      configMapKeyRef: {name: ca, key: ca.crt}
    pinnedSecret: deep-pinned-32ab5f6a25ac-70d7a19f8743
    sources:
      OPENAI_API_KEY: {name: llm, key: token}
    digests: {Secret llm/token: daacc42d8fcb, ConfigMap ca/ca.crt: 6e8bd64a64c3}
  route:
    auth:
      mode: bearer
      secretKeyRef: {key: token, name: llm}
    baseURL: https://upgrade.invalid/v1
    harness: moca
    limits: {contextWindow: 131072, maxTokens: 8192}
    model: good
    pinSecrets: true
    protocol: openai-completions
    tls:
      caBundle:
        configMapKeyRef: {key: ca.crt, name: ca}
  accepted: false
  depth: deep
  changes: []
revision: 1
---
apiVersion: apps/v1
kind: ControllerRevision
metadata:
  name: openai-sdk-b42d20921108-8f41e648dfc8
  namespace: owner
  labels: {modelendpoint.dev/history-of: openai-sdk}
  ownerReferences:
  - {apiVersion: modelendpoint.dev/v1alpha1, kind: ModelEndpoint, name: openai-sdk, uid: ae98845a-1728-4467-a647-c9610adc095b, controller: true}
data:
  number: 1
  time: '2026-12-30T23:46:57Z'
  config:
    revision: b42d20921108-8f41e648dfc8
    env:
    - {name: MODELENDPOINT_HARNESS, value: openai-sdk}
    - {name: MODELENDPOINT_PROTOCOL, value: openai-completions}
    - {name: MODELENDPOINT_BASE_URL, value: 'http://upgrade.invalid/v1'}
    - {name: MODELENDPOINT_MODEL, value: good}
    - {name: MODELENDPOINT_CONTEXT_WINDOW, value: '131072'}
    - {name: MODELENDPOINT_MAX_TOKENS, value: '8192'}
    - {name: OPENAI_BASE_URL, value: 'http://upgrade.invalid/v1'}
    - name: OPENAI_API_KEY
      valueFrom:
        secretKeyRef: {name: llm, key: token}
    - {name: OPENAI_CUSTOM_HEADERS, value: ''}
    digests: {Secret llm/token: daacc42d8fcb}
  route:
    auth:
      mode: bearer
      secretKeyRef: {key: token, name: llm}
    baseURL: http://upgrade.invalid/v1
    harness: openai-sdk
    limits: {contextWindow: 131072, maxTokens: 8192}
    model: good
    protocol: openai-completions
  accepted: false
  depth: quick
  changes: []
revision: 1
---
apiVersion: apps/v1
kind: ControllerRevision
metadata:
  name: opencode-d427e9c30dde-a24c519575d6
  namespace: owner
  labels: {modelendpoint.dev/history-of: opencode}
  ownerReferences:
  - {apiVersion: modelendpoint.dev/v1alpha1, kind: ModelEndpoint, name: opencode, uid: edbbad15-fb81-453a-9bb6-da4e6d7c3b63, controller: true}
data:
  number: 1
  time: '2026-12-30T23:46:57Z'
  config:
    revision: d427e9c30dde-a24c519575d6
    env:
    - {name: MODELENDPOINT_HARNESS, value: opencode}
    - {name: MODELENDPOINT_PROTOCOL, value: openai-completions}
    - {name: MODELENDPOINT_BASE_URL, value: 'http://upgrade.invalid/v1'}
    - {name: MODELENDPOINT_MODEL, value: good}
    - {name: MODELENDPOINT_CONTEXT_WINDOW, value: '131072'}
    - {name: MODELENDPOINT_MAX_TOKENS, value: '8192'}
    - name: MODELENDPOINT_API_KEY
      valueFrom:
        secretKeyRef: {name: llm, key: token}
    - {name: OPENCODE_CONFIG_CONTENT, value: '{"enabled_providers":["modelendpoint"],"instructions":["/proc/self/cwd/AGENTS.md"],"model":"modelendpoint/good","provider":{"modelendpoint":{"env":["MODELENDPOINT_API_KEY"],"models":{"good":{"limit":{"context":131072,"output":8192},"options":{}}},"npm":"@ai-sdk/openai-compatible","options":{"baseURL":"http://upgrade.invalid/v1","headers":{}}}},"share":"disabled","small_model":"modelendpoint/good"}'}
    - {name: OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX, value: '8192'}
    - {name: OPENCODE_DISABLE_PROJECT_CONFIG, value: '1'}
    - {name: OPENCODE_DISABLE_MODELS_FETCH, value: '1'}
    - {name: OPENCODE_DISABLE_AUTOUPDATE, value: '1'}
    - {name: OPENCODE_DISABLE_LSP_DOWNLOAD, value: '1'}
    - {name: npm_config_offline, value: 'true'}
    digests: {Secret llm/token: daacc42d8fcb}
  route:
    auth:
      mode: bearer
      secretKeyRef: {key: token, name: llm}
    baseURL: http://upgrade.invalid/v1
    harness: opencode
    limits: {contextWindow: 131072, maxTokens: 8192}
    model: good
    protocol: openai-completions
  accepted: false
  depth: quick
  changes: []
revision: 1
---
apiVersion: apps/v1
kind: ControllerRevision
metadata:
  name: smallest-0de4f97034ea-abc8c15d2fc1
  namespace: owner
  labels: {modelendpoint.dev/history-of: smallest}
  ownerReferences:
  - {apiVersion: modelendpoint.dev/v1alpha1, kind: ModelEndpoint, name: smallest, uid: 49f31597-f232-4770-a80b-58a1a3e4a9a3, controller: true}
data:
  number: 1
  time: '2026-12-30T23:46:57Z'
  config:
    revision: 0de4f97034ea-abc8c15d2fc1
    env:
    - {name: SH_MODEL_CUSTOM, value: '1'}
    - {name: SH_MODEL, value: first}
    - {name: SH_MODEL_API, value: anthropic}
    - {name: SH_MODEL_BASE_URL, value: 'http://upgrade.invalid'}
    - {name: SH_MODEL_AUTH, value: bearer}
    - {name: SH_MODEL_HEADERS, value: '{}'}
    - {name: SH_MODEL_PROVIDER, value: anthropic}
    - {name: SH_MODEL_CONTEXT_WINDOW, value: '131072'}
    - {name: SH_MODEL_MAX_TOKENS, value: '8192'}
    - {name: ANTHROPIC_BASE_URL, value: 'http://upgrade.invalid'}
    - name: ANTHROPIC_AUTH_TOKEN
      valueFrom:
        secretKeyRef: {name: llm, key: token}
    - {name: ANTHROPIC_OAUTH_TOKEN, value: ''}
    - {name: ANTHROPIC_API_KEY, value: unused}
    digests: {Secret llm/token: daacc42d8fcb}
  route:
    auth:
      mode: bearer
      secretKeyRef: {key: token, name: llm}
    baseURL: http://upgrade.invalid
    harness: moca
    limits: {contextWindow: 131072, maxTokens: 8192}
    model: first
    protocol: anthropic
  accepted: false
  depth: quick
  changes: []
revision: 1
---
apiVersion: apps/v1
kind: ControllerRevision
metadata:
  name: smallest-b0e518b0a7f9-dd955dc2aa2f
  namespace: owner
  labels: {modelendpoint.dev/history-of: smallest}
  ownerReferences:
  - {apiVersion: modelendpoint.dev/v1alpha1, kind: ModelEndpoint, name: smallest, uid: 49f31597-f232-4770-a80b-58a1a3e4a9a3, controller: true}
data:
  number: 2
  time: '2026-12-30T23:46:57Z'
  config:
    revision: b0e518b0a7f9-dd955dc2aa2f
    env:
    - {name: SH_MODEL_CUSTOM, value: '1'}
    - {name: SH_MODEL, value: good}
    - {name: SH_MODEL_API, value: anthropic}
    - {name: SH_MODEL_BASE_URL, value: 'http://upgrade.invalid'}
    - {name: SH_MODEL_AUTH, value: bearer}
    - {name: SH_MODEL_HEADERS, value: '{}'}
    - {name: SH_MODEL_PROVIDER, value: anthropic}
    - {name: SH_MODEL_CONTEXT_WINDOW, value: '131072'}
    - {name: SH_MODEL_MAX_TOKENS, value: '8192'}
    - {name: ANTHROPIC_BASE_URL, value: 'http://upgrade.invalid'}
    - name: ANTHROPIC_AUTH_TOKEN
      valueFrom:
        secretKeyRef: {name: llm, key: token}
    - {name: ANTHROPIC_OAUTH_TOKEN, value: ''}
    - {name: ANTHROPIC_API_KEY, value: unused}
    digests: {Secret llm/token: daacc42d8fcb}
  route:
    auth:
      mode: bearer
      secretKeyRef: {key: token, name: llm}
    baseURL: http://upgrade.invalid
    harness: moca
    limits: {contextWindow: 131072, maxTokens: 8192}
    model: good
    protocol: anthropic
  accepted: false
  depth: quick
  changes: ['model: first → good']
revision: 2
