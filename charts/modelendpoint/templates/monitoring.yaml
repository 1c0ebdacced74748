{{- if .Values.metrics.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "modelendpoint.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (dict) .Values.metrics.serviceMonitor.labels (include "modelendpoint.labels" . | fromYaml) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "modelendpoint.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .Values.metrics.serviceMonitor.interval }}
      # Keeps each endpoint's own namespace on its series.
      honorLabels: true
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "modelendpoint.name" . }}-gateway
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (dict) .Values.metrics.serviceMonitor.labels (include "modelendpoint.labels" . | fromYaml) | toYaml | nindent 4 }}
spec:
  namespaceSelector:
    {{- if .Values.watchNamespaces }}
    matchNames: {{ toJson .Values.watchNamespaces }}
    {{- else }}
    any: true
    {{- end }}
  selector:
    matchLabels:
      modelendpoint.dev/role: gateway
  podMetricsEndpoints:
    # Without honorLabels, so that a pod cannot report under another namespace.
    - port: metrics
      interval: {{ .Values.metrics.serviceMonitor.interval }}
      relabelings:
        # `name`, as on the operator's series. The Prometheus Operator sets `endpoint` to the port's name.
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_label_modelendpoint_dev_gateway_of]
          targetLabel: name
        # One job for every release, by which the dashboard finds the gateways' `up`.
        - action: replace
          replacement: modelendpoint-gateway
          targetLabel: job
{{- end }}
{{- if .Values.metrics.alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "modelendpoint.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (dict) .Values.metrics.alerts.labels (include "modelendpoint.labels" . | fromYaml) | toYaml | nindent 4 }}
spec:
  {{- /* Not `tpl`: the alerts hold Prometheus' own templates. */}}
  {{- .Files.Get "files/alerts.yaml" | replace "$JOB" (include "modelendpoint.name" .) | replace "$NAMESPACE" .Release.Namespace | trim | nindent 2 }}
{{- end }}
{{- /* `helm upgrade --reuse-values` brings no default for a new value, so any of these may be missing. */}}
{{- $dashboard := .Values.metrics.dashboard | default dict }}
{{- if $dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "modelendpoint.name" . }}-dashboard
  namespace: {{ $dashboard.namespace | default .Release.Namespace | quote }}
  labels: {{- mergeOverwrite (include "modelendpoint.labels" . | fromYaml) (dict "grafana_dashboard" "1") ($dashboard.labels | default dict) | toYaml | nindent 4 }}
  {{- with $dashboard.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  modelendpoint.json: | {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
