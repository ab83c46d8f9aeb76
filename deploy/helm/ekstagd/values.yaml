image:
  repository: ""  # required: where you pushed the image
  tag: ""         # default: the chart's appVersion
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Required: the text of ekstagd.yaml, as a "|" block or from "--set-file config=FILE".
# It is not a map because Helm would retype tag values: 1.10 would become 1.1, and no would become false.
config: ""

dryRun: false  # report drift, and never write
logFormat: json
env: []        # more variables, as in a container's spec

# For /metrics and the liveness probe. In an IPv6 cluster the host is "[::]".
listen:
  host: 0.0.0.0
  port: 9464

serviceAccount:
  create: true
  name: ""         # default: the name of the other objects
  annotations: {}  # for IRSA, eks.amazonaws.com/role-arn

podMonitor:
  enabled: false  # needs the Prometheus Operator
  labels: {}

resources:
  requests: {cpu: 10m, memory: 32Mi}
  limits: {memory: 256Mi}

podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
