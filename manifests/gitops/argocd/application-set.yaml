# One harness and one endpoint in each team's namespace. Each has its own Secret, sniffs and verdict.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: harnesses
  namespace: argocd
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - list:
        elements:
          - {namespace: team-a, model: YOUR-MODEL}
          - {namespace: team-b, model: YOUR-OTHER-MODEL}
  template:
    metadata:
      name: "harness-{{ .namespace }}"
      annotations:
        # Without it, the env that the operator adds keeps a Knative Service or a ScaledJob OutOfSync.
        argocd.argoproj.io/compare-options: ServerSideDiff=true
    spec:
      project: default
      source:
        repoURL: YOUR-REPOSITORY
        targetRevision: HEAD
        # A kustomization of both the harness and ../model. Sync waves order them.
        path: agents
        kustomize:
          namespace: "{{ .namespace }}"
          patches:
            - target: {kind: ModelEndpoint, name: harness-model}
              patch: |
                - {op: replace, path: /spec/model, value: "{{ .model }}"}
      destination:
        server: https://kubernetes.default.svc
        namespace: "{{ .namespace }}"
      syncPolicy:
        automated: {prune: true, selfHeal: true}
        syncOptions: [CreateNamespace=true]
        # A refused route fails the sync. This carries on once the route is fixed.
        retry:
          limit: 10
          # Each try takes the latest commit, which may hold the fix.
          refresh: true
          backoff: {duration: 30s, factor: 2, maxDuration: 10m}
