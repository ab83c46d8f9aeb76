{{- define "ekstagd.name" -}}
{{ ternary .Release.Name (print .Release.Name "-ekstagd") (contains "ekstagd" .Release.Name) }}
{{- end }}

{{- define "ekstagd.serviceAccount" -}}
{{ .Values.serviceAccount.name | default (include "ekstagd.name" .) }}
{{- end }}

{{- define "ekstagd.selector" -}}
app.kubernetes.io/name: ekstagd
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{- define "ekstagd.labels" -}}
{{ include "ekstagd.selector" . }}
app.kubernetes.io/version: {{ quote .Chart.AppVersion }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}
