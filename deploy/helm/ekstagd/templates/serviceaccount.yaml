{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "ekstagd.serviceAccount" . }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "ekstagd.labels" . | nindent 4 }}
  annotations:
    {{- toYaml .Values.serviceAccount.annotations | nindent 4 }}
{{- else if .Values.serviceAccount.annotations }}
{{- fail "serviceAccount.annotations needs serviceAccount.create" }}
{{- end }}
