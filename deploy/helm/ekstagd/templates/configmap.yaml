{{- if not (kindIs "string" .Values.config) }}
{{- fail "config must be text (write \"config: |\"), because Helm retypes values such as 1.10 and no" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "ekstagd.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "ekstagd.labels" . | nindent 4 }}
data:
  ekstagd.yaml: {{ required "config is required: --set-file config=ekstagd.yaml" .Values.config | quote }}
