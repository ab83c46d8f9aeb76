{{- $repository := required "image.repository is required: where you pushed the image" .Values.image.repository }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "ekstagd.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "ekstagd.labels" . | nindent 4 }}
spec:
  replicas: 1
  # An old and a new pod with different settings would undo each other's work.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      {{- include "ekstagd.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "ekstagd.labels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      annotations:
        {{- toYaml .Values.podAnnotations | nindent 8 }}
    spec:
      serviceAccountName: {{ include "ekstagd.serviceAccount" . }}
      # ekstagd never calls Kubernetes. IRSA and Pod Identity mount tokens of their own.
      automountServiceAccountToken: false
      # Those of a Service named ekstagd would be EKSTAGD_* variables.
      enableServiceLinks: false
      containers:
        - name: ekstagd
          image: {{ print $repository ":" (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - run
            - --config=/etc/ekstagd/ekstagd.yaml
            - --listen={{ .Values.listen.host }}:{{ .Values.listen.port }}
            - --log-format={{ .Values.logFormat }}
            {{- if .Values.dryRun }}
            - --dry-run
            {{- end }}
          env:
            {{- toYaml .Values.env | nindent 12 }}
          ports:
            - {name: metrics, containerPort: {{ .Values.listen.port }}}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 20
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            # The whole directory: a subPath mount is never updated.
            - {name: config, mountPath: /etc/ekstagd, readOnly: true}
      volumes:
        - name: config
          configMap:
            name: {{ include "ekstagd.name" . }}
      {{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $key }}
      {{- dict $key . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
