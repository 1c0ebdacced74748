{{- /* Workloads get what status holds, and tenants believe a SharedEndpoint, so no user role may write either. */}}
{{- if .Values.rbac.aggregate }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "modelendpoint.clusterName" . }}-view
  labels: {{- include "modelendpoint.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - {apiGroups: [modelendpoint.dev], resources: [modelendpoints, sharedendpoints], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "modelendpoint.clusterName" . }}-edit
  labels: {{- include "modelendpoint.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [modelendpoint.dev]
    resources: [modelendpoints]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
{{- end }}
