{{- if (.Values.podMonitor).enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "ekstagd.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- merge (include "ekstagd.labels" . | fromYaml) (.Values.podMonitor.labels | default dict) | toYaml | nindent 4 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "ekstagd.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
{{- end }}
