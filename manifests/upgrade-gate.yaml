# Sniffs a candidate server with an endpoint's own settings, and fails if that does not pass. It needs the endpoint's manifest:
#   kubectl create configmap sniff-gate --from-file=endpoint.yaml
# Replace the image, the candidate's URL and the Secret. In a Helm chart's templates, the annotations make it a test.
apiVersion: batch/v1
kind: Job
metadata:
  name: sniff-gate
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  backoffLimit: 0
  template:
    metadata:
      labels:
        # The network policies for sniffs then hold for it too.
        modelendpoint.dev/role: sniff
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: sniff
          image: modelendpoint:dev
          args:
            - sniff
            - -f
            - /gate/endpoint.yaml
            - --base-url
            - http://vllm-candidate:8000/v1
            - --secret-env
            - API_KEY
          env:
            - name: API_KEY
              valueFrom:
                secretKeyRef: {name: vllm, key: api-key}
          volumeMounts:
            - {name: gate, mountPath: /gate, readOnly: true}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      volumes:
        - name: gate
          configMap: {name: sniff-gate}
