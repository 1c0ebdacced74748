apiVersion: apps/v1
kind: Deployment
metadata:
  name: anthropic-sdk
  namespace: owner
  labels: {app: anthropic-sdk, modelendpoint.dev/bound: 'true', modelendpoint.dev/endpoint: anthropic-sdk}
  annotations: {deployment.kubernetes.io/revision: '1'}
spec:
  replicas: 0
  selector:
    matchLabels: {app: anthropic-sdk}
  template:
    metadata:
      labels: {app: anthropic-sdk}
      annotations: {modelendpoint.dev/projection: '{"containers":["harness"],"empty":[],"env":[{"name":"MODELENDPOINT_HARNESS","value":"anthropic-sdk"},{"name":"MODELENDPOINT_PROTOCOL","value":"anthropic"},{"name":"MODELENDPOINT_BASE_URL","value":"http://upgrade.invalid"},{"name":"MODELENDPOINT_MODEL","value":"good"},{"name":"MODELENDPOINT_CONTEXT_WINDOW","value":"131072"},{"name":"MODELENDPOINT_MAX_TOKENS","value":"8192"},{"name":"ANTHROPIC_BASE_URL","value":"http://upgrade.invalid"},{"name":"ANTHROPIC_API_KEY"},{"name":"ANTHROPIC_AUTH_TOKEN","valueFrom":{"secretKeyRef":{"key":"token","name":"llm"}}},{"name":"ANTHROPIC_CUSTOM_HEADERS"}],"revision":"f137cb664016-2f595c1a5c0a","version":1}', modelendpoint.dev/revision: f137cb664016-2f595c1a5c0a}
    spec:
      containers:
      - name: harness
        image: harness:1
        env:
        - {name: LOG_LEVEL, value: info}
        - {name: MODELENDPOINT_HARNESS, value: anthropic-sdk}
        - {name: MODELENDPOINT_PROTOCOL, value: anthropic}
        - {name: MODELENDPOINT_BASE_URL, value: 'http://upgrade.invalid'}
        - {name: MODELENDPOINT_MODEL, value: good}
        - {name: MODELENDPOINT_CONTEXT_WINDOW, value: '131072'}
        - {name: MODELENDPOINT_MAX_TOKENS, value: '8192'}
        - {name: ANTHROPIC_BASE_URL, value: 'http://upgrade.invalid'}
        - {name: ANTHROPIC_API_KEY}
        - name: ANTHROPIC_AUTH_TOKEN
          valueFrom:
            secretKeyRef: {name: llm, key: token}
        - {name: ANTHROPIC_CUSTOM_HEADERS}
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
        imagePullPolicy: IfNotPresent
      restartPolicy: Always
      terminationGracePeriodSeconds: 30
      dnsPolicy: ClusterFirst
      securityContext: {}
      schedulerName: default-scheduler
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}
  revisionHistoryLimit: 10
  progressDeadlineSeconds: 600
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: claude-code
  namespace: owner
  labels: {app: claude-code, modelendpoint.dev/bound: 'true', modelendpoint.dev/endpoint: claude-code}
  annotations: {deployment.kubernetes.io/revision: '1'}
spec:
  replicas: 0
  selector:
    matchLabels: {app: claude-code}
  template:
    metadata:
      labels: {app: claude-code}
      annotations: {modelendpoint.dev/projection: '{"containers":["harness"],"empty":[],"env":[{"name":"MODELENDPOINT_HARNESS","value":"claude-code"},{"name":"MODELENDPOINT_PROTOCOL","value":"anthropic"},{"name":"MODELENDPOINT_BASE_URL","value":"http://upgrade.invalid"},{"name":"MODELENDPOINT_MODEL","value":"good"},{"name":"MODELENDPOINT_CONTEXT_WINDOW","value":"131072"},{"name":"MODELENDPOINT_MAX_TOKENS","value":"8192"},{"name":"ANTHROPIC_BASE_URL","value":"http://upgrade.invalid"},{"name":"ANTHROPIC_MODEL","value":"good"},{"name":"ANTHROPIC_SMALL_FAST_MODEL","value":"good"},{"name":"CLAUDE_CODE_SUBAGENT_MODEL","value":"good"},{"name":"ANTHROPIC_DEFAULT_HAIKU_MODEL","value":"good"},{"name":"ANTHROPIC_DEFAULT_SONNET_MODEL","value":"good"},{"name":"ANTHROPIC_DEFAULT_OPUS_MODEL","value":"good"},{"name":"ANTHROPIC_DEFAULT_FABLE_MODEL","value":"good"},{"name":"ANTHROPIC_AUTH_TOKEN","valueFrom":{"secretKeyRef":{"key":"token","name":"llm"}}},{"name":"ANTHROPIC_API_KEY"},{"name":"ANTHROPIC_CUSTOM_HEADERS"},{"name":"CLAUDE_CODE_MAX_CONTEXT_TOKENS","value":"131072"},{"name":"CLAUDE_CODE_MAX_OUTPUT_TOKENS","value":"8192"},{"name":"CLAUDE_CODE_EXTRA_BODY"},{"name":"CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST","value":"1"},{"name":"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC","value":"1"},{"name":"CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP","value":"1"},{"name":"CLAUDE_CODE_OAUTH_TOKEN"},{"name":"CLAUDE_CODE_USE_BEDROCK"},{"name":"CLAUDE_CODE_USE_VERTEX"},{"name":"CLAUDE_CODE_USE_FOUNDRY"}],"revision":"d96ba888633e-71b7b63ae789","version":1}', modelendpoint.dev/revision: d96ba888633e-71b7b63ae789}
    spec:
      containers:
      - name: harness
        image: harness:1
        env:
        - {name: LOG_LEVEL, value: info}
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
        - {name: ANTHROPIC_API_KEY}
        - {name: ANTHROPIC_CUSTOM_HEADERS}
        - {name: CLAUDE_CODE_MAX_CONTEXT_TOKENS, value: '131072'}
        - {name: CLAUDE_CODE_MAX_OUTPUT_TOKENS, value: '8192'}
        - {name: CLAUDE_CODE_EXTRA_BODY}
        - {name: CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST, value: '1'}
        - {name: CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC, value: '1'}
        - {name: CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP, value: '1'}
        - {name: CLAUDE_CODE_OAUTH_TOKEN}
        - {name: CLAUDE_CODE_USE_BEDROCK}
        - {name: CLAUDE_CODE_USE_VERTEX}
        - {name: CLAUDE_CODE_USE_FOUNDRY}
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
        imagePullPolicy: IfNotPresent
      restartPolicy: Always
      terminationGracePeriodSeconds: 30
      dnsPolicy: ClusterFirst
      securityContext: {}
      schedulerName: default-scheduler
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}
  revisionHistoryLimit: 10
  progressDeadlineSeconds: 600
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: deep
  namespace: owner
  labels: {app: deep, modelendpoint.dev/bound: 'true', modelendpoint.dev/endpoint: deep}
  annotations: {deployment.kubernetes.io/revision: '1'}
spec:
  replicas: 0
  selector:
    matchLabels: {app: deep}
  template:
    metadata:
      labels: {app: deep}
      annotations: {modelendpoint.dev/projection: '{"caBundle":{"configMapKeyRef":{"key":"ca.crt","name":"ca"}},"containers":["harness"],"empty":[],"env":[{"name":"SH_MODEL_CUSTOM","value":"1"},{"name":"SH_MODEL","value":"good"},{"name":"SH_MODEL_API","value":"openai-completions"},{"name":"SH_MODEL_BASE_URL","value":"https://upgrade.invalid/v1"},{"name":"SH_MODEL_AUTH","value":"bearer"},{"name":"SH_MODEL_HEADERS","value":"{}"},{"name":"SH_MODEL_PROVIDER","value":"openai"},{"name":"SH_MODEL_CONTEXT_WINDOW","value":"131072"},{"name":"SH_MODEL_MAX_TOKENS","value":"8192"},{"name":"OPENAI_API_KEY","valueFrom":{"secretKeyRef":{"key":"OPENAI_API_KEY","name":"deep-pinned-32ab5f6a25ac-70d7a19f8743"}}},{"name":"OPENAI_BASE_URL","value":"https://upgrade.invalid/v1"},{"name":"NODE_EXTRA_CA_CERTS","value":"/etc/modelendpoint/ca/ca.crt"}],"pinnedSecret":"deep-pinned-32ab5f6a25ac-70d7a19f8743","revision":"32ab5f6a25ac-70d7a19f8743","version":1}', modelendpoint.dev/revision: 32ab5f6a25ac-70d7a19f8743}
    spec:
      volumes:
      - name: modelendpoint-ca
        secret:
          secretName: deep-pinned-32ab5f6a25ac-70d7a19f8743
          items:
          - {key: ca.crt, path: ca.crt}
          defaultMode: 420
      containers:
      - name: harness
        image: harness:1
        env:
        - {name: LOG_LEVEL, value: info}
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
        resources: {}
        volumeMounts:
        - {name: modelendpoint-ca, readOnly: true, mountPath: /etc/modelendpoint/ca}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
        imagePullPolicy: IfNotPresent
      restartPolicy: Always
      terminationGracePeriodSeconds: 30
      dnsPolicy: ClusterFirst
      securityContext: {}
      schedulerName: default-scheduler
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}
  revisionHistoryLimit: 10
  progressDeadlineSeconds: 600
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: openai-sdk
  namespace: owner
  labels: {app: openai-sdk, modelendpoint.dev/bound: 'true', modelendpoint.dev/endpoint: openai-sdk}
  annotations: {deployment.kubernetes.io/revision: '1'}
spec:
  replicas: 0
  selector:
    matchLabels: {app: openai-sdk}
  template:
    metadata:
      labels: {app: openai-sdk}
      annotations: {modelendpoint.dev/projection: '{"containers":["harness"],"empty":[],"env":[{"name":"MODELENDPOINT_HARNESS","value":"openai-sdk"},{"name":"MODELENDPOINT_PROTOCOL","value":"openai-completions"},{"name":"MODELENDPOINT_BASE_URL","value":"http://upgrade.invalid/v1"},{"name":"MODELENDPOINT_MODEL","value":"good"},{"name":"MODELENDPOINT_CONTEXT_WINDOW","value":"131072"},{"name":"MODELENDPOINT_MAX_TOKENS","value":"8192"},{"name":"OPENAI_BASE_URL","value":"http://upgrade.invalid/v1"},{"name":"OPENAI_API_KEY","valueFrom":{"secretKeyRef":{"key":"token","name":"llm"}}},{"name":"OPENAI_CUSTOM_HEADERS"}],"revision":"b42d20921108-8f41e648dfc8","version":1}', modelendpoint.dev/revision: b42d20921108-8f41e648dfc8}
    spec:
      containers:
      - name: harness
        image: harness:1
        env:
        - {name: LOG_LEVEL, value: info}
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
        - {name: OPENAI_CUSTOM_HEADERS}
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
        imagePullPolicy: IfNotPresent
      restartPolicy: Always
      terminationGracePeriodSeconds: 30
      dnsPolicy: ClusterFirst
      securityContext: {}
      schedulerName: default-scheduler
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}
  revisionHistoryLimit: 10
  progressDeadlineSeconds: 600
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: opencode
  namespace: owner
  labels: {app: opencode, modelendpoint.dev/bound: 'true', modelendpoint.dev/endpoint: opencode}
  annotations: {deployment.kubernetes.io/revision: '1'}
spec:
  replicas: 0
  selector:
    matchLabels: {app: opencode}
  template:
    metadata:
      labels: {app: opencode}
      annotations: {modelendpoint.dev/projection: '{"containers":["harness"],"empty":[],"env":[{"name":"MODELENDPOINT_HARNESS","value":"opencode"},{"name":"MODELENDPOINT_PROTOCOL","value":"openai-completions"},{"name":"MODELENDPOINT_BASE_URL","value":"http://upgrade.invalid/v1"},{"name":"MODELENDPOINT_MODEL","value":"good"},{"name":"MODELENDPOINT_CONTEXT_WINDOW","value":"131072"},{"name":"MODELENDPOINT_MAX_TOKENS","value":"8192"},{"name":"MODELENDPOINT_API_KEY","valueFrom":{"secretKeyRef":{"key":"token","name":"llm"}}},{"name":"OPENCODE_CONFIG_CONTENT","value":"{\"enabled_providers\":[\"modelendpoint\"],\"instructions\":[\"/proc/self/cwd/AGENTS.md\"],\"model\":\"modelendpoint/good\",\"provider\":{\"modelendpoint\":{\"env\":[\"MODELENDPOINT_API_KEY\"],\"models\":{\"good\":{\"limit\":{\"context\":131072,\"output\":8192},\"options\":{}}},\"npm\":\"@ai-sdk/openai-compatible\",\"options\":{\"baseURL\":\"http://upgrade.invalid/v1\",\"headers\":{}}}},\"share\":\"disabled\",\"small_model\":\"modelendpoint/good\"}"},{"name":"OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX","value":"8192"},{"name":"OPENCODE_DISABLE_PROJECT_CONFIG","value":"1"},{"name":"OPENCODE_DISABLE_MODELS_FETCH","value":"1"},{"name":"OPENCODE_DISABLE_AUTOUPDATE","value":"1"},{"name":"OPENCODE_DISABLE_LSP_DOWNLOAD","value":"1"},{"name":"npm_config_offline","value":"true"}],"revision":"d427e9c30dde-a24c519575d6","version":1}', modelendpoint.dev/revision: d427e9c30dde-a24c519575d6}
    spec:
      containers:
      - name: harness
        image: harness:1
        env:
        - {name: LOG_LEVEL, value: info}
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
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
        imagePullPolicy: IfNotPresent
      restartPolicy: Always
      terminationGracePeriodSeconds: 30
      dnsPolicy: ClusterFirst
      securityContext: {}
      schedulerName: default-scheduler
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}
  revisionHistoryLimit: 10
  progressDeadlineSeconds: 600
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: smallest
  namespace: owner
  labels: {app: smallest, modelendpoint.dev/bound: 'true', modelendpoint.dev/endpoint: smallest}
  annotations: {deployment.kubernetes.io/revision: '1'}
spec:
  replicas: 0
  selector:
    matchLabels: {app: smallest}
  template:
    metadata:
      labels: {app: smallest}
      annotations: {modelendpoint.dev/projection: '{"containers":["harness"],"empty":[],"env":[{"name":"SH_MODEL_CUSTOM","value":"1"},{"name":"SH_MODEL","value":"good"},{"name":"SH_MODEL_API","value":"anthropic"},{"name":"SH_MODEL_BASE_URL","value":"http://upgrade.invalid"},{"name":"SH_MODEL_AUTH","value":"bearer"},{"name":"SH_MODEL_HEADERS","value":"{}"},{"name":"SH_MODEL_PROVIDER","value":"anthropic"},{"name":"SH_MODEL_CONTEXT_WINDOW","value":"131072"},{"name":"SH_MODEL_MAX_TOKENS","value":"8192"},{"name":"ANTHROPIC_BASE_URL","value":"http://upgrade.invalid"},{"name":"ANTHROPIC_AUTH_TOKEN","valueFrom":{"secretKeyRef":{"key":"token","name":"llm"}}},{"name":"ANTHROPIC_OAUTH_TOKEN"},{"name":"ANTHROPIC_API_KEY","value":"unused"}],"revision":"b0e518b0a7f9-dd955dc2aa2f","version":1}', modelendpoint.dev/revision: b0e518b0a7f9-dd955dc2aa2f}
    spec:
      containers:
      - name: harness
        image: harness:1
        env:
        - {name: LOG_LEVEL, value: info}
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
        - {name: ANTHROPIC_OAUTH_TOKEN}
        - {name: ANTHROPIC_API_KEY, value: unused}
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
        imagePullPolicy: IfNotPresent
      restartPolicy: Always
      terminationGracePeriodSeconds: 30
      dnsPolicy: ClusterFirst
      securityContext: {}
      schedulerName: default-scheduler
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}
  revisionHistoryLimit: 10
  progressDeadlineSeconds: 600
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: codex
  namespace: team
  labels: {app: codex, modelendpoint.dev/bound: 'true', modelendpoint.dev/endpoint: codex, modelendpoint.dev/endpoint-namespace: owner}
  annotations: {deployment.kubernetes.io/revision: '3'}
  managedFields:
  - manager: modelendpoint
    operation: Update
    apiVersion: apps/v1
    time: '2026-12-30T23:46:58Z'
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:template:
          f:metadata:
            f:annotations:
              f:modelendpoint.dev/file-managed_config.toml: {}
              f:modelendpoint.dev/projection: {}
              f:modelendpoint.dev/revision: {}
          f:spec:
            f:containers:
              k:{"name":"harness"}:
                f:env:
                  k:{"name":"MODELENDPOINT_API_KEY"}:
                    f:valueFrom:
                      f:secretKeyRef: {}
                  k:{"name":"MODELENDPOINT_CODEX_CONFIG"}:
                    f:value: {}
                  k:{"name":"MODELENDPOINT_MODEL"}:
                    f:value: {}
spec:
  replicas: 0
  selector:
    matchLabels: {app: codex}
  template:
    metadata:
      labels: {app: codex}
      annotations:
        modelendpoint.dev/file-managed_config.toml: "model = \"good\"\nreview_model = \"good\"\nmodel_provider = \"modelendpoint\"\nmodel_context_window = 131072\ncheck_for_update_on_startup = false\nanalytics.enabled = false\nfeedback.enabled = false\nfeatures.plugins = false\nfeatures.apps = false\nmodel_providers.modelendpoint.name = \"modelendpoint\"\nmodel_providers.modelendpoint.base_url = \"http://upgrade.invalid/v1\"\nmodel_providers.modelendpoint.wire_api = \"responses\"\nmodel_providers.modelendpoint.env_key = \"MODELENDPOINT_API_KEY\"\nmodel_providers.modelendpoint.http_headers.\"X-Team\" = \"agents\"\n"
        modelendpoint.dev/projection: '{"containers":["harness"],"empty":[],"env":[{"name":"MODELENDPOINT_HARNESS","value":"codex"},{"name":"MODELENDPOINT_PROTOCOL","value":"openai-responses"},{"name":"MODELENDPOINT_BASE_URL","value":"http://upgrade.invalid/v1"},{"name":"MODELENDPOINT_MODEL","value":"good"},{"name":"MODELENDPOINT_CONTEXT_WINDOW","value":"131072"},{"name":"MODELENDPOINT_MAX_TOKENS","value":"8192"},{"name":"MODELENDPOINT_API_KEY","valueFrom":{"secretKeyRef":{"key":"MODELENDPOINT_API_KEY","name":"codex-pinned-9a2965acf019-9c38c9212675"}}},{"name":"MODELENDPOINT_CODEX_CONFIG","value":"model = \"good\"\nreview_model = \"good\"\nmodel_provider = \"modelendpoint\"\nmodel_context_window = 131072\ncheck_for_update_on_startup = false\nanalytics.enabled = false\nfeedback.enabled = false\nfeatures.plugins = false\nfeatures.apps = false\nmodel_providers.modelendpoint.name = \"modelendpoint\"\nmodel_providers.modelendpoint.base_url = \"http://upgrade.invalid/v1\"\nmodel_providers.modelendpoint.wire_api = \"responses\"\nmodel_providers.modelendpoint.env_key = \"MODELENDPOINT_API_KEY\"\nmodel_providers.modelendpoint.http_headers.\"X-Team\" = \"agents\"\n"}],"pinnedSecret":"codex-pinned-9a2965acf019-9c38c9212675","revision":"9a2965acf019-9c38c9212675","version":1}'
        modelendpoint.dev/revision: 9a2965acf019-9c38c9212675
    spec:
      volumes:
      - name: modelendpoint-file-0
        projected:
          sources:
          - downwardAPI:
              items:
              - path: managed_config.toml
                fieldRef: {apiVersion: v1, fieldPath: 'metadata.annotations[''modelendpoint.dev/file-managed_config.toml'']'}
          defaultMode: 292
      containers:
      - name: harness
        image: harness:1
        env:
        - {name: LOG_LEVEL, value: info}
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
        resources: {}
        volumeMounts:
        - {name: modelendpoint-file-0, readOnly: true, mountPath: /etc/codex}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
        imagePullPolicy: IfNotPresent
      restartPolicy: Always
      terminationGracePeriodSeconds: 30
      dnsPolicy: ClusterFirst
      securityContext: {}
      schedulerName: default-scheduler
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}
  revisionHistoryLimit: 10
  progressDeadlineSeconds: 600
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: nightly
  namespace: team
  labels: {app: nightly, modelendpoint.dev/bound: 'true', modelendpoint.dev/endpoint: codex, modelendpoint.dev/endpoint-namespace: owner}
  managedFields:
  - manager: modelendpoint
    operation: Update
    apiVersion: batch/v1
    time: '2026-12-30T23:46:58Z'
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:jobTemplate:
          f:spec:
            f:template:
              f:metadata:
                f:annotations:
                  f:modelendpoint.dev/file-managed_config.toml: {}
                  f:modelendpoint.dev/projection: {}
                  f:modelendpoint.dev/revision: {}
              f:spec:
                f:containers:
                  k:{"name":"harness"}:
                    f:env:
                      k:{"name":"MODELENDPOINT_API_KEY"}:
                        f:valueFrom:
                          f:secretKeyRef: {}
                      k:{"name":"MODELENDPOINT_CODEX_CONFIG"}:
                        f:value: {}
                      k:{"name":"MODELENDPOINT_MODEL"}:
                        f:value: {}
spec:
  schedule: '@yearly'
  concurrencyPolicy: Allow
  suspend: true
  jobTemplate:
    metadata: {}
    spec:
      template:
        metadata:
          labels: {app: nightly}
          annotations:
            modelendpoint.dev/file-managed_config.toml: "model = \"good\"\nreview_model = \"good\"\nmodel_provider = \"modelendpoint\"\nmodel_context_window = 131072\ncheck_for_update_on_startup = false\nanalytics.enabled = false\nfeedback.enabled = false\nfeatures.plugins = false\nfeatures.apps = false\nmodel_providers.modelendpoint.name = \"modelendpoint\"\nmodel_providers.modelendpoint.base_url = \"http://upgrade.invalid/v1\"\nmodel_providers.modelendpoint.wire_api = \"responses\"\nmodel_providers.modelendpoint.env_key = \"MODELENDPOINT_API_KEY\"\nmodel_providers.modelendpoint.http_headers.\"X-Team\" = \"agents\"\n"
            modelendpoint.dev/projection: '{"containers":["harness"],"empty":[],"env":[{"name":"MODELENDPOINT_HARNESS","value":"codex"},{"name":"MODELENDPOINT_PROTOCOL","value":"openai-responses"},{"name":"MODELENDPOINT_BASE_URL","value":"http://upgrade.invalid/v1"},{"name":"MODELENDPOINT_MODEL","value":"good"},{"name":"MODELENDPOINT_CONTEXT_WINDOW","value":"131072"},{"name":"MODELENDPOINT_MAX_TOKENS","value":"8192"},{"name":"MODELENDPOINT_API_KEY","valueFrom":{"secretKeyRef":{"key":"MODELENDPOINT_API_KEY","name":"codex-pinned-9a2965acf019-9c38c9212675"}}},{"name":"MODELENDPOINT_CODEX_CONFIG","value":"model = \"good\"\nreview_model = \"good\"\nmodel_provider = \"modelendpoint\"\nmodel_context_window = 131072\ncheck_for_update_on_startup = false\nanalytics.enabled = false\nfeedback.enabled = false\nfeatures.plugins = false\nfeatures.apps = false\nmodel_providers.modelendpoint.name = \"modelendpoint\"\nmodel_providers.modelendpoint.base_url = \"http://upgrade.invalid/v1\"\nmodel_providers.modelendpoint.wire_api = \"responses\"\nmodel_providers.modelendpoint.env_key = \"MODELENDPOINT_API_KEY\"\nmodel_providers.modelendpoint.http_headers.\"X-Team\" = \"agents\"\n"}],"pinnedSecret":"codex-pinned-9a2965acf019-9c38c9212675","revision":"9a2965acf019-9c38c9212675","version":1}'
            modelendpoint.dev/revision: 9a2965acf019-9c38c9212675
        spec:
          volumes:
          - name: modelendpoint-file-0
            projected:
              sources:
              - downwardAPI:
                  items:
                  - path: managed_config.toml
                    fieldRef: {apiVersion: v1, fieldPath: 'metadata.annotations[''modelendpoint.dev/file-managed_config.toml'']'}
              defaultMode: 292
          containers:
          - name: harness
            image: harness:1
            env:
            - {name: LOG_LEVEL, value: info}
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
            resources: {}
            volumeMounts:
            - {name: modelendpoint-file-0, readOnly: true, mountPath: /etc/codex}
            terminationMessagePath: /dev/termination-log
            terminationMessagePolicy: File
            imagePullPolicy: IfNotPresent
          restartPolicy: Never
          terminationGracePeriodSeconds: 30
          dnsPolicy: ClusterFirst
          securityContext: {}
          schedulerName: default-scheduler
  successfulJobsHistoryLimit: 3
  failedJobsHistoryLimit: 1
---
apiVersion: batch/v1
kind: Job
metadata:
  name: once
  namespace: team
  labels: {app: once, modelendpoint.dev/bound: at-creation, modelendpoint.dev/endpoint: codex, modelendpoint.dev/endpoint-namespace: owner}
spec:
  parallelism: 1
  completions: 1
  backoffLimit: 6
  selector:
    matchLabels: {batch.kubernetes.io/controller-uid: 16cba4d2-b2f2-4bfc-b36c-7f48fb3b52df}
  manualSelector: false
  template:
    metadata:
      labels: {app: once, batch.kubernetes.io/controller-uid: 16cba4d2-b2f2-4bfc-b36c-7f48fb3b52df, batch.kubernetes.io/job-name: once, controller-uid: 16cba4d2-b2f2-4bfc-b36c-7f48fb3b52df, job-name: once}
      annotations:
        modelendpoint.dev/file-managed_config.toml: "model = \"good\"\nreview_model = \"good\"\nmodel_provider = \"modelendpoint\"\nmodel_context_window = 131072\ncheck_for_update_on_startup = false\nanalytics.enabled = false\nfeedback.enabled = false\nfeatures.plugins = false\nfeatures.apps = false\nmodel_providers.modelendpoint.name = \"modelendpoint\"\nmodel_providers.modelendpoint.base_url = \"http://upgrade.invalid/v1\"\nmodel_providers.modelendpoint.wire_api = \"responses\"\nmodel_providers.modelendpoint.env_key = \"MODELENDPOINT_API_KEY\"\nmodel_providers.modelendpoint.http_headers.\"X-Team\" = \"agents\"\n"
        modelendpoint.dev/projection: '{"containers":["harness"],"empty":[],"env":[{"name":"MODELENDPOINT_HARNESS","value":"codex"},{"name":"MODELENDPOINT_PROTOCOL","value":"openai-responses"},{"name":"MODELENDPOINT_BASE_URL","value":"http://upgrade.invalid/v1"},{"name":"MODELENDPOINT_MODEL","value":"good"},{"name":"MODELENDPOINT_CONTEXT_WINDOW","value":"131072"},{"name":"MODELENDPOINT_MAX_TOKENS","value":"8192"},{"name":"MODELENDPOINT_API_KEY","valueFrom":{"secretKeyRef":{"key":"MODELENDPOINT_API_KEY","name":"codex-pinned-9a2965acf019-9c38c9212675"}}},{"name":"MODELENDPOINT_CODEX_CONFIG","value":"model = \"good\"\nreview_model = \"good\"\nmodel_provider = \"modelendpoint\"\nmodel_context_window = 131072\ncheck_for_update_on_startup = false\nanalytics.enabled = false\nfeedback.enabled = false\nfeatures.plugins = false\nfeatures.apps = false\nmodel_providers.modelendpoint.name = \"modelendpoint\"\nmodel_providers.modelendpoint.base_url = \"http://upgrade.invalid/v1\"\nmodel_providers.modelendpoint.wire_api = \"responses\"\nmodel_providers.modelendpoint.env_key = \"MODELENDPOINT_API_KEY\"\nmodel_providers.modelendpoint.http_headers.\"X-Team\" = \"agents\"\n"}],"pinnedSecret":"codex-pinned-9a2965acf019-9c38c9212675","revision":"9a2965acf019-9c38c9212675","version":1}'
        modelendpoint.dev/revision: 9a2965acf019-9c38c9212675
    spec:
      volumes:
      - name: modelendpoint-file-0
        projected:
          sources:
          - downwardAPI:
              items:
              - path: managed_config.toml
                fieldRef: {apiVersion: v1, fieldPath: 'metadata.annotations[''modelendpoint.dev/file-managed_config.toml'']'}
          defaultMode: 292
      containers:
      - name: harness
        image: harness:1
        env:
        - {name: LOG_LEVEL, value: info}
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
        resources: {}
        volumeMounts:
        - {name: modelendpoint-file-0, readOnly: true, mountPath: /etc/codex}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
        imagePullPolicy: IfNotPresent
      restartPolicy: Never
      terminationGracePeriodSeconds: 30
      dnsPolicy: ClusterFirst
      securityContext: {}
      schedulerName: default-scheduler
  completionMode: NonIndexed
  suspend: true
  podReplacementPolicy: TerminatingOrFailed
