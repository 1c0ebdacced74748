apiVersion: modelendpoint.dev/v1alpha1
kind: ModelEndpoint
metadata: {name: anthropic-sdk, namespace: owner}
spec:
  auth:
    mode: bearer
    secretKeyRef: {key: token, name: llm}
  baseURL: http://upgrade.invalid
  harness: anthropic-sdk
  limits: {contextWindow: 131072, maxTokens: 8192}
  model: good
  pinSecrets: false
  plainRequests: false
  protocol: anthropic
  sniff: {deepInterval: 0s, depth: quick, interval: 1h, timeout: 5m}
  suspend: false
status:
  activeEndpoint: anthropic-sdk
  conditions:
  - {lastTransitionTime: '2026-12-30T23:46:57Z', message: The route makes structured tool calls., observedGeneration: 1, reason: Verified, status: 'True', type: Ready}
  - {lastTransitionTime: '2026-12-30T23:46:57Z', message: Every pod of a bound workload runs the active config., observedGeneration: 1, reason: RolledOut, status: 'True', type: RolledOut}
  - {lastTransitionTime: '2026-12-30T23:46:57Z', message: The route makes structured tool calls., observedGeneration: 1, reason: Verified, status: 'True', type: Serving}
  - {lastTransitionTime: '2026-12-30T23:46:56Z', message: Every workload holds the active config., observedGeneration: 1, reason: Synced, status: 'True', type: WorkloadsSynced}
  consecutiveFailures: 0
  consecutivePasses: 1
  digests: {Secret llm/token: daacc42d8fcb}
  history: [f137cb664016-2f595c1a5c0a]
  lastPass: {quickSeconds: 0.2, seconds: 0.2, time: '2026-12-30T23:46:57Z'}
  lastSniff:
    checks: []
    depth: quick
    hint: ''
    message: Scripted Verified.
    ready: true
    reason: Verified
    retries: 0
    seconds: 0.2
    usage: {cachedTokens: 0, inputTokens: 7, outputTokens: 3}
  namespaces:
  - name: owner
    route: f137cb664016
    shared: true
    synced: 1
    wave: 0
    waves:
    - {number: 0, rolledOut: 1, updated: 1, workloads: 1}
    workloads: 1
  nextSniffTime: '2026-12-31T00:45:14Z'
  observedGeneration: 1
  revision: f137cb664016-2f595c1a5c0a
  tracks:
  - concluded: true
    failures: 0
    job: anthropic-sdk-sniff-2154a4a265
    passed: true
    passes: 1
    report:
      checks: []
      depth: quick
      hint: ''
      message: Scripted Verified.
      ready: true
      reason: Verified
      retries: 0
      seconds: 0.2
      usage: {cachedTokens: 0, inputTokens: 7, outputTokens: 3}
    request: ''
    revision: f137cb664016-2f595c1a5c0a
    settings: 44136fa355
    since: '2026-12-30T23:46:56Z'
    sniffs: 1
    streakSince: '2026-12-30T23:46:57Z'
    time: '2026-12-30T23:46:57Z'
    verdictTime: '2026-12-30T23:46:57Z'
  verified:
    accepted: false
    digests: {Secret llm/token: daacc42d8fcb}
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
        secretKeyRef: {key: token, name: llm}
    - {name: ANTHROPIC_CUSTOM_HEADERS, value: ''}
    keyId: 9248738ed685
    renderVersion: 2
    revision: f137cb664016-2f595c1a5c0a
    sniff: {}
    time: '2026-12-30T23:46:57Z'
  workloadCount: 1
  workloads:
  - {kind: Deployment, name: anthropic-sdk, reason: Synced, revision: f137cb664016-2f595c1a5c0a}
---
apiVersion: modelendpoint.dev/v1alpha1
kind: ModelEndpoint
metadata: {name: claude-code, namespace: owner}
spec:
  auth:
    mode: bearer
    secretKeyRef: {key: token, name: llm}
  baseURL: http://upgrade.invalid
  harness: claude-code
  limits: {contextWindow: 131072, maxTokens: 8192}
  model: good
  pinSecrets: false
  plainRequests: false
  protocol: anthropic
  sniff: {deepInterval: 0s, depth: quick, interval: 1h, timeout: 5m}
  suspend: false
status:
  activeEndpoint: claude-code
  conditions:
  - {lastTransitionTime: '2026-12-30T23:46:57Z', message: The route makes structured tool calls., observedGeneration: 1, reason: Verified, status: 'True', type: Ready}
  - {lastTransitionTime: '2026-12-30T23:46:57Z', message: Every pod of a bound workload runs the active config., observedGeneration: 1, reason: RolledOut, status: 'True', type: RolledOut}
  - {lastTransitionTime: '2026-12-30T23:46:57Z', message: The route makes structured tool calls., observedGeneration: 1, reason: Verified, status: 'True', type: Serving}
  - {lastTransitionTime: '2026-12-30T23:46:56Z', message: Every workload holds the active config., observedGeneration: 1, reason: Synced, status: 'True', type: WorkloadsSynced}
  consecutiveFailures: 0
  consecutivePasses: 1
  digests: {Secret llm/token: daacc42d8fcb}
  history: [d96ba888633e-71b7b63ae789]
  lastPass: {quickSeconds: 0.2, seconds: 0.2, time: '2026-12-30T23:46:57Z'}
  lastSniff:
    checks: []
    depth: quick
    hint: ''
    message: Scripted Verified.
    ready: true
    reason: Verified
    retries: 0
    seconds: 0.2
    usage: {cachedTokens: 0, inputTokens: 7, outputTokens: 3}
  namespaces:
  - name: owner
    route: d96ba888633e
    shared: true
    synced: 1
    wave: 0
    waves:
    - {number: 0, rolledOut: 1, updated: 1, workloads: 1}
    workloads: 1
  nextSniffTime: '2026-12-31T00:44:02Z'
  observedGeneration: 1
  revision: d96ba888633e-71b7b63ae789
  tracks:
  - concluded: true
    failures: 0
    job: claude-code-sniff-b8f6c26ede
    passed: true
    passes: 1
    report:
      checks: []
      depth: quick
      hint: ''
      message: Scripted Verified.
      ready: true
      reason: Verified
      retries: 0
      seconds: 0.2
      usage: {cachedTokens: 0, inputTokens: 7, outputTokens: 3}
    request: ''
    revision: d96ba888633e-71b7b63ae789
    settings: 44136fa355
    since: '2026-12-30T23:46:56Z'
    sniffs: 1
    streakSince: '2026-12-30T23:46:57Z'
    time: '2026-12-30T23:46:57Z'
    verdictTime: '2026-12-30T23:46:57Z'
  verified:
    accepted: false
    digests: {Secret llm/token: daacc42d8fcb}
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
        secretKeyRef: {key: token, name: llm}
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
    keyId: 9248738ed685
    renderVersion: 2
    revision: d96ba888633e-71b7b63ae789
    sniff: {}
    time: '2026-12-30T23:46:57Z'
  workloadCount: 1
  workloads:
  - {kind: Deployment, name: claude-code, reason: Synced, revision: d96ba888633e-71b7b63ae789}
---
apiVersion: modelendpoint.dev/v1alpha1
kind: ModelEndpoint
metadata: {name: codex, namespace: owner}
spec:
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
  plainRequests: false
  protocol: openai-responses
  share:
    namespaceSelector:
      matchLabels: {llm: owner}
  sniff: {deepInterval: 0s, depth: quick, interval: 1h, timeout: 5m}
  suspend: false
status:
  activeEndpoint: codex
  conditions:
  - {lastTransitionTime: '2026-12-30T23:46:58Z', message: The route makes structured tool calls., observedGeneration: 2, reason: Verified, status: 'True', type: Ready}
  - {lastTransitionTime: '2026-12-30T23:46:58Z', message: Every pod of a bound workload runs the active config., observedGeneration: 2, reason: RolledOut, status: 'True', type: RolledOut}
  - {lastTransitionTime: '2026-12-30T23:46:57Z', message: The route makes structured tool calls., observedGeneration: 2, reason: Verified, status: 'True', type: Serving}
  - {lastTransitionTime: '2026-12-30T23:46:58Z', message: Every workload holds the active config., observedGeneration: 2, reason: Synced, status: 'True', type: WorkloadsSynced}
  consecutiveFailures: 0
  consecutivePasses: 1
  digests: {Secret codex/token: 7e52ed176197}
  history: [9c9c12865958-6240d24cf309, 9c9c12865958-07f74598f40e, 9a2965acf019-9c38c9212675]
  lastPass: {quickSeconds: 0.2, seconds: 0.2, time: '2026-12-30T23:46:58Z'}
  lastSniff:
    checks: []
    depth: quick
    hint: ''
    message: Scripted Verified.
    ready: true
    reason: Verified
    retries: 0
    seconds: 0.2
    usage: {cachedTokens: 0, inputTokens: 7, outputTokens: 3}
  namespaces:
  - name: team
    route: 9a2965acf019
    shared: true
    synced: 3
    wave: 0
    waves:
    - {number: 0, rolledOut: 2, updated: 2, workloads: 2}
    workloads: 3
  nextSniffTime: '2026-12-31T00:45:53Z'
  observedGeneration: 2
  revision: 9a2965acf019-9c38c9212675
  tracks:
  - concluded: true
    failures: 0
    job: codex-sniff-41415e7391
    passed: true
    passes: 1
    report:
      checks: []
      depth: quick
      hint: ''
      message: Scripted Verified.
      ready: true
      reason: Verified
      retries: 0
      seconds: 0.2
      usage: {cachedTokens: 0, inputTokens: 7, outputTokens: 3}
    request: ''
    revision: 9a2965acf019-9c38c9212675
    settings: 44136fa355
    since: '2026-12-30T23:46:58Z'
    sniffs: 1
    streakSince: '2026-12-30T23:46:58Z'
    time: '2026-12-30T23:46:58Z'
    verdictTime: '2026-12-30T23:46:58Z'
  verified:
    accepted: false
    digests: {Secret codex/token: 7e52ed176197}
    env:
    - {name: MODELENDPOINT_HARNESS, value: codex}
    - {name: MODELENDPOINT_PROTOCOL, value: openai-responses}
    - {name: MODELENDPOINT_BASE_URL, value: 'http://upgrade.invalid/v1'}
    - {name: MODELENDPOINT_MODEL, value: good}
    - {name: MODELENDPOINT_CONTEXT_WINDOW, value: '131072'}
    - {name: MODELENDPOINT_MAX_TOKENS, value: '8192'}
    - name: MODELENDPOINT_API_KEY
      valueFrom:
        secretKeyRef: {key: MODELENDPOINT_API_KEY, name: codex-pinned-9a2965acf019-9c38c9212675}
    - name: MODELENDPOINT_CODEX_CONFIG
      value: "model = \"good\"\nreview_model = \"good\"\nmodel_provider = \"modelendpoint\"\nmodel_context_window = 131072\ncheck_for_update_on_startup = false\nanalytics.enabled = false\nfeedback.enabled = false\nfeatures.plugins = false\nfeatures.apps = false\nmodel_providers.modelendpoint.name = \"modelendpoint\"\nmodel_providers.modelendpoint.base_url = \"http://upgrade.invalid/v1\"\nmodel_providers.modelendpoint.wire_api = \"responses\"\nmodel_providers.modelendpoint.env_key = \"MODELENDPOINT_API_KEY\"\nmodel_providers.modelendpoint.http_headers.\"X-Team\" = \"agents\"\n"
    keyId: 9248738ed685
    pinnedSecret: codex-pinned-9a2965acf019-9c38c9212675
    renderVersion: 2
    revision: 9a2965acf019-9c38c9212675
    sniff: {}
    sources:
      MODELENDPOINT_API_KEY: {key: token, name: codex}
    time: '2026-12-30T23:46:58Z'
  workloadCount: 3
  workloads:
  - {kind: CronJob, name: nightly, namespace: team, reason: Synced, revision: 9a2965acf019-9c38c9212675}
  - {kind: Deployment, name: codex, namespace: team, reason: Synced, revision: 9a2965acf019-9c38c9212675}
  - {kind: Job, name: once, namespace: team, reason: Synced, revision: 9a2965acf019-9c38c9212675}
---
apiVersion: modelendpoint.dev/v1alpha1
kind: ModelEndpoint
metadata: {name: deep, namespace: owner}
spec:
  auth:
    mode: bearer
    secretKeyRef: {key: token, name: llm}
  baseURL: https://upgrade.invalid/v1
  harness: moca
  limits: {contextWindow: 131072, maxTokens: 8192}
  model: good
  pinSecrets: true
  plainRequests: false
  protocol: openai-completions
  sniff: {deepInterval: 0s, depth: deep, interval: 1h, timeout: 15m}
  suspend: false
  tls:
    caBundle:
      configMapKeyRef: {key: ca.crt, name: ca}
status:
  activeEndpoint: deep
  conditions:
  - {lastTransitionTime: '2026-12-30T23:46:57Z', message: The route makes structured tool calls., observedGeneration: 1, reason: Verified, status: 'True', type: Ready}
  - {lastTransitionTime: '2026-12-30T23:46:57Z', message: Every pod of a bound workload runs the active config., observedGeneration: 1, reason: RolledOut, status: 'True', type: RolledOut}
  - {lastTransitionTime: '2026-12-30T23:46:57Z', message: The route makes structured tool calls., observedGeneration: 1, reason: Verified, status: 'True', type: Serving}
  - {lastTransitionTime: '2026-12-30T23:46:56Z', message: Every workload holds the active config., observedGeneration: 1, reason: Synced, status: 'True', type: WorkloadsSynced}
  consecutiveFailures: 0
  consecutivePasses: 1
  deepTracks:
  - failures: 0
    passed: true
    report:
      checks: []
      depth: deep
      hint: ''
      message: Scripted Verified.
      ready: true
      reason: Verified
      retries: 0
      seconds: 0.2
      usage: {cachedTokens: 0, inputTokens: 7, outputTokens: 3}
    reportTime: '2026-12-30T23:46:57Z'
    retries: 0
    route: a443e7188d
    settings: 0fdbe4bb7b
    time: '2026-12-30T23:46:57Z'
  digests: {ConfigMap ca/ca.crt: 6e8bd64a64c3, Secret llm/token: daacc42d8fcb}
  history: [32ab5f6a25ac-70d7a19f8743]
  lastDeepSniff:
    checks: []
    depth: deep
    hint: ''
    message: Scripted Verified.
    ready: true
    reason: Verified
    retries: 0
    seconds: 0.2
    usage: {cachedTokens: 0, inputTokens: 7, outputTokens: 3}
  lastDeepSniffTime: '2026-12-30T23:46:57Z'
  lastPass: {quickSeconds: 0, seconds: 0.2, time: '2026-12-30T23:46:57Z'}
  lastSniff:
    checks: []
    depth: deep
    hint: ''
    message: Scripted Verified.
    ready: true
    reason: Verified
    retries: 0
    seconds: 0.2
    usage: {cachedTokens: 0, inputTokens: 7, outputTokens: 3}
  namespaces:
  - name: owner
    route: 32ab5f6a25ac
    shared: true
    synced: 1
    wave: 0
    waves:
    - {number: 0, rolledOut: 1, updated: 1, workloads: 1}
    workloads: 1
  nextSniffTime: '2026-12-31T00:45:42Z'
  observedGeneration: 1
  revision: 32ab5f6a25ac-70d7a19f8743
  tracks:
  - concluded: true
    failures: 0
    job: deep-sniff-508e4468d8
    passed: true
    passes: 1
    report:
      checks: []
      depth: deep
      hint: ''
      message: Scripted Verified.
      ready: true
      reason: Verified
      retries: 0
      seconds: 0.2
      usage: {cachedTokens: 0, inputTokens: 7, outputTokens: 3}
    request: ''
    revision: 32ab5f6a25ac-70d7a19f8743
    settings: 076c07ae15
    since: '2026-12-30T23:46:56Z'
    sniffs: 1
    streakSince: '2026-12-30T23:46:57Z'
    time: '2026-12-30T23:46:57Z'
    verdictTime: '2026-12-30T23:46:57Z'
  verified:
    accepted: false
    caBundle:
      configMapKeyRef: {key: ca.crt, name: ca}
    digests: {ConfigMap ca/ca.crt: 6e8bd64a64c3, Secret llm/token: daacc42d8fcb}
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
        secretKeyRef: {key: OPENAI_API_KEY, name: deep-pinned-32ab5f6a25ac-70d7a19f8743}
    - {name: OPENAI_BASE_URL, value: 'https://upgrade.invalid/v1'}
    - {name: NODE_EXTRA_CA_CERTS, value: /etc/modelendpoint/ca/ca.crt}
    keyId: 9248738ed685
    pinnedSecret: deep-pinned-32ab5f6a25ac-70d7a19f8743
    renderVersion: 2
    revision: 32ab5f6a25ac-70d7a19f8743
    sniff: {depth: deep, timeout: 15m}
    sources:
      OPENAI_API_KEY: {key: token, name: llm}
    time: '2026-12-30T23:46:57Z'
  workloadCount: 1
  workloads:
  - {kind: Deployment, name: deep, reason: Synced, revision: 32ab5f6a25ac-70d7a19f8743}
---
apiVersion: modelendpoint.dev/v1alpha1
kind: ModelEndpoint
metadata: {name: openai-sdk, namespace: owner}
spec:
  auth:
    mode: bearer
    secretKeyRef: {key: token, name: llm}
  baseURL: http://upgrade.invalid/v1
  harness: openai-sdk
  limits: {contextWindow: 131072, maxTokens: 8192}
  model: good
  pinSecrets: false
  plainRequests: false
  protocol: openai-completions
  sniff: {deepInterval: 0s, depth: quick, interval: 1h, timeout: 5m}
  suspend: false
status:
  activeEndpoint: openai-sdk
  conditions:
  - {lastTransitionTime: '2026-12-30T23:46:57Z', message: The route makes structured tool calls., observedGeneration: 1, reason: Verified, status: 'True', type: Ready}
  - {lastTransitionTime: '2026-12-30T23:46:57Z', message: Every pod of a bound workload runs the active config., observedGeneration: 1, reason: RolledOut, status: 'True', type: RolledOut}
  - {lastTransitionTime: '2026-12-30T23:46:57Z', message: The route makes structured tool calls., observedGeneration: 1, reason: Verified, status: 'True', type: Serving}
  - {lastTransitionTime: '2026-12-30T23:46:56Z', message: Every workload holds the active config., observedGeneration: 1, reason: Synced, status: 'True', type: WorkloadsSynced}
  consecutiveFailures: 0
  consecutivePasses: 1
  digests: {Secret llm/token: daacc42d8fcb}
  history: [b42d20921108-8f41e648dfc8]
  lastPass: {quickSeconds: 0.2, seconds: 0.2, time: '2026-12-30T23:46:57Z'}
  lastSniff:
    checks: []
    depth: quick
    hint: ''
    message: Scripted Verified.
    ready: true
    reason: Verified
    retries: 0
    seconds: 0.2
    usage: {cachedTokens: 0, inputTokens: 7, outputTokens: 3}
  namespaces:
  - name: owner
    route: b42d20921108
    shared: true
    synced: 1
    wave: 0
    waves:
    - {number: 0, rolledOut: 1, updated: 1, workloads: 1}
    workloads: 1
  nextSniffTime: '2026-12-31T00:46:55Z'
  observedGeneration: 1
  revision: b42d20921108-8f41e648dfc8
  tracks:
  - concluded: true
    failures: 0
    job: openai-sdk-sniff-f08c4533d5
    passed: true
    passes: 1
    report:
      checks: []
      depth: quick
      hint: ''
      message: Scripted Verified.
      ready: true
      reason: Verified
      retries: 0
      seconds: 0.2
      usage: {cachedTokens: 0, inputTokens: 7, outputTokens: 3}
    request: ''
    revision: b42d20921108-8f41e648dfc8
    settings: 44136fa355
    since: '2026-12-30T23:46:56Z'
    sniffs: 1
    streakSince: '2026-12-30T23:46:57Z'
    time: '2026-12-30T23:46:57Z'
    verdictTime: '2026-12-30T23:46:57Z'
  verified:
    accepted: false
    digests: {Secret llm/token: daacc42d8fcb}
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
        secretKeyRef: {key: token, name: llm}
    - {name: OPENAI_CUSTOM_HEADERS, value: ''}
    keyId: 9248738ed685
    renderVersion: 2
    revision: b42d20921108-8f41e648dfc8
    sniff: {}
    time: '2026-12-30T23:46:57Z'
  workloadCount: 1
  workloads:
  - {kind: Deployment, name: openai-sdk, reason: Synced, revision: b42d20921108-8f41e648dfc8}
---
apiVersion: modelendpoint.dev/v1alpha1
kind: ModelEndpoint
metadata: {name: opencode, namespace: owner}
spec:
  auth:
    mode: bearer
    secretKeyRef: {key: token, name: llm}
  baseURL: http://upgrade.invalid/v1
  harness: opencode
  limits: {contextWindow: 131072, maxTokens: 8192}
  model: good
  pinSecrets: false
  plainRequests: false
  protocol: openai-completions
  sniff: {deepInterval: 0s, depth: quick, interval: 1h, timeout: 5m}
  suspend: false
status:
  activeEndpoint: opencode
  conditions:
  - {lastTransitionTime: '2026-12-30T23:46:57Z', message: The route makes structured tool calls., observedGeneration: 1, reason: Verified, status: 'True', type: Ready}
  - {lastTransitionTime: '2026-12-30T23:46:57Z', message: Every pod of a bound workload runs the active config., observedGeneration: 1, reason: RolledOut, status: 'True', type: RolledOut}
  - {lastTransitionTime: '2026-12-30T23:46:57Z', message: The route makes structured tool calls., observedGeneration: 1, reason: Verified, status: 'True', type: Serving}
  - {lastTransitionTime: '2026-12-30T23:46:56Z', message: Every workload holds the active config., observedGeneration: 1, reason: Synced, status: 'True', type: WorkloadsSynced}
  consecutiveFailures: 0
  consecutivePasses: 1
  digests: {Secret llm/token: daacc42d8fcb}
  history: [d427e9c30dde-a24c519575d6]
  lastPass: {quickSeconds: 0.2, seconds: 0.2, time: '2026-12-30T23:46:57Z'}
  lastSniff:
    checks: []
    depth: quick
    hint: ''
    message: Scripted Verified.
    ready: true
    reason: Verified
    retries: 0
    seconds: 0.2
    usage: {cachedTokens: 0, inputTokens: 7, outputTokens: 3}
  namespaces:
  - name: owner
    route: d427e9c30dde
    shared: true
    synced: 1
    wave: 0
    waves:
    - {number: 0, rolledOut: 1, updated: 1, workloads: 1}
    workloads: 1
  nextSniffTime: '2026-12-31T00:41:56Z'
  observedGeneration: 1
  revision: d427e9c30dde-a24c519575d6
  tracks:
  - concluded: true
    failures: 0
    job: opencode-sniff-8fee35fee9
    passed: true
    passes: 1
    report:
      checks: []
      depth: quick
      hint: ''
      message: Scripted Verified.
      ready: true
      reason: Verified
      retries: 0
      seconds: 0.2
      usage: {cachedTokens: 0, inputTokens: 7, outputTokens: 3}
    request: ''
    revision: d427e9c30dde-a24c519575d6
    settings: 44136fa355
    since: '2026-12-30T23:46:56Z'
    sniffs: 1
    streakSince: '2026-12-30T23:46:57Z'
    time: '2026-12-30T23:46:57Z'
    verdictTime: '2026-12-30T23:46:57Z'
  verified:
    accepted: false
    digests: {Secret llm/token: daacc42d8fcb}
    env:
    - {name: MODELENDPOINT_HARNESS, value: opencode}
    - {name: MODELENDPOINT_PROTOCOL, value: openai-completions}
    - {name: MODELENDPOINT_BASE_URL, value: 'http://upgrade.invalid/v1'}
    - {name: MODELENDPOINT_MODEL, value: good}
    - {name: MODELENDPOINT_CONTEXT_WINDOW, value: '131072'}
    - {name: MODELENDPOINT_MAX_TOKENS, value: '8192'}
    - name: MODELENDPOINT_API_KEY
      valueFrom:
        secretKeyRef: {key: token, name: llm}
    - {name: OPENCODE_CONFIG_CONTENT, value: '{"enabled_providers":["modelendpoint"],"instructions":["/proc/self/cwd/AGENTS.md"],"model":"modelendpoint/good","provider":{"modelendpoint":{"env":["MODELENDPOINT_API_KEY"],"models":{"good":{"limit":{"context":131072,"output":8192},"options":{}}},"npm":"@ai-sdk/openai-compatible","options":{"baseURL":"http://upgrade.invalid/v1","headers":{}}}},"share":"disabled","small_model":"modelendpoint/good"}'}
    - {name: OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX, value: '8192'}
    - {name: OPENCODE_DISABLE_PROJECT_CONFIG, value: '1'}
    - {name: OPENCODE_DISABLE_MODELS_FETCH, value: '1'}
    - {name: OPENCODE_DISABLE_AUTOUPDATE, value: '1'}
    - {name: OPENCODE_DISABLE_LSP_DOWNLOAD, value: '1'}
    - {name: npm_config_offline, value: 'true'}
    keyId: 9248738ed685
    renderVersion: 2
    revision: d427e9c30dde-a24c519575d6
    sniff: {}
    time: '2026-12-30T23:46:57Z'
  workloadCount: 1
  workloads:
  - {kind: Deployment, name: opencode, reason: Synced, revision: d427e9c30dde-a24c519575d6}
---
apiVersion: modelendpoint.dev/v1alpha1
kind: ModelEndpoint
metadata: {name: smallest, namespace: owner}
spec:
  auth:
    mode: bearer
    secretKeyRef: {key: token, name: llm}
  baseURL: http://upgrade.invalid
  harness: moca
  limits: {contextWindow: 131072, maxTokens: 8192}
  model: good
  pinSecrets: false
  plainRequests: false
  protocol: anthropic
  sniff: {deepInterval: 0s, depth: quick, interval: 1h, timeout: 5m}
  suspend: false
status:
  activeEndpoint: smallest
  conditions:
  - {lastTransitionTime: '2026-12-30T23:46:57Z', message: The route makes structured tool calls., observedGeneration: 2, reason: Verified, status: 'True', type: Ready}
  - {lastTransitionTime: '2026-12-30T23:46:57Z', message: Every pod of a bound workload runs the active config., observedGeneration: 2, reason: RolledOut, status: 'True', type: RolledOut}
  - {lastTransitionTime: '2026-12-30T23:46:57Z', message: The route makes structured tool calls., observedGeneration: 2, reason: Verified, status: 'True', type: Serving}
  - {lastTransitionTime: '2026-12-30T23:46:56Z', message: Every workload holds the active config., observedGeneration: 2, reason: Synced, status: 'True', type: WorkloadsSynced}
  consecutiveFailures: 0
  consecutivePasses: 1
  digests: {Secret llm/token: daacc42d8fcb}
  history: [0de4f97034ea-abc8c15d2fc1, b0e518b0a7f9-dd955dc2aa2f]
  lastPass: {quickSeconds: 0.2, seconds: 0.2, time: '2026-12-30T23:46:57Z'}
  lastSniff:
    checks: []
    depth: quick
    hint: ''
    message: Scripted Verified.
    ready: true
    reason: Verified
    retries: 0
    seconds: 0.2
    usage: {cachedTokens: 0, inputTokens: 7, outputTokens: 3}
  namespaces:
  - name: owner
    route: b0e518b0a7f9
    shared: true
    synced: 1
    wave: 0
    waves:
    - {number: 0, rolledOut: 1, updated: 1, workloads: 1}
    workloads: 1
  nextSniffTime: '2026-12-31T00:41:34Z'
  observedGeneration: 2
  revision: b0e518b0a7f9-dd955dc2aa2f
  tracks:
  - concluded: true
    failures: 0
    job: smallest-sniff-63a4edbf87
    passed: true
    passes: 1
    report:
      checks: []
      depth: quick
      hint: ''
      message: Scripted Verified.
      ready: true
      reason: Verified
      retries: 0
      seconds: 0.2
      usage: {cachedTokens: 0, inputTokens: 7, outputTokens: 3}
    request: ''
    revision: b0e518b0a7f9-dd955dc2aa2f
    settings: 44136fa355
    since: '2026-12-30T23:46:57Z'
    sniffs: 1
    streakSince: '2026-12-30T23:46:57Z'
    time: '2026-12-30T23:46:57Z'
    verdictTime: '2026-12-30T23:46:57Z'
  verified:
    accepted: false
    digests: {Secret llm/token: daacc42d8fcb}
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
        secretKeyRef: {key: token, name: llm}
    - {name: ANTHROPIC_OAUTH_TOKEN, value: ''}
    - {name: ANTHROPIC_API_KEY, value: unused}
    keyId: 9248738ed685
    renderVersion: 2
    revision: b0e518b0a7f9-dd955dc2aa2f
    sniff: {}
    time: '2026-12-30T23:46:57Z'
  workloadCount: 1
  workloads:
  - {kind: Deployment, name: smallest, reason: Synced, revision: b0e518b0a7f9-dd955dc2aa2f}
