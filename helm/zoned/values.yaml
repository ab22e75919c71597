# docs/helm.md describes every value.

nameOverride: ""
fullnameOverride: ""

# Built from deploy/Dockerfile. The tag defaults to the chart's appVersion.
image:
  repository: zoned
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The world is the image's /world, unless one of files, configMap and volume is set.
world:
  files: {}
  configMap: {}
  volume: {}
  subPath: ""
  prefix: ""

# Without an existing Secret, `helm install` generates one, which nothing changes afterwards.
secrets:
  existingSecret: ""

playerTokens:
  keysSecret: ""
  audience: ""
  issuer: ""

tls:
  existingSecret: ""
  serverName: ""
  caKey: ca.crt

log:
  filter: info
  format: json

otlp:
  endpoint: ""
  protocol: grpc

ipFamily: IPv4

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile:
    type: RuntimeDefault

securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

gateway:
  replicas: 2
  service:
    type: ClusterIP
    port: 7700
    annotations: {}
  # How long a gateway that is to stop keeps serving while load balancers forget it.
  deregisterSeconds: 5
  env: []
  resources:
    requests: {cpu: 250m, memory: 128Mi}
    limits: {memory: 1Gi}
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 10
    cpuPercent: 70
  disruptionBudget:
    enabled: true
    maxUnavailable: 1
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  topologySpreadConstraints:
    - topologyKey: kubernetes.io/hostname
    - topologyKey: topology.kubernetes.io/zone
  priorityClassName: ""

node:
  replicas: 2
  leaseMs: 3000
  # How long a stopping node has to hand its zones over. Its grace period follows from this.
  drainSeconds: 20
  env: []
  # No CPU limit: a throttled node misses ticks.
  resources:
    requests: {cpu: 500m, memory: 256Mi}
    limits: {memory: 2Gi}
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 10
    cpuPercent: 70
  disruptionBudget:
    enabled: true
    maxUnavailable: 1
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  topologySpreadConstraints:
    - topologyKey: kubernetes.io/hostname
    - topologyKey: topology.kubernetes.io/zone
  priorityClassName: ""

# The bundled Redis. It is left out when externalRedis names another.
redis:
  image:
    repository: redis
    tag: "7.2"
    pullPolicy: IfNotPresent
  storage:
    size: 8Gi
    className: ""
  # Well under the memory limit, since Redis forks to rewrite its log.
  maxMemory: 512mb
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}
  podSecurityContext:
    runAsNonRoot: true
    runAsUser: 999
    runAsGroup: 999
    fsGroup: 999
    seccompProfile:
      type: RuntimeDefault
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""

# Runs `zoned migrate` before an upgrade. docs/upgrading.md has the steps.
migrate: false

externalRedis:
  url: ""
  existingSecret: ""
  tlsSecret: ""
  clientCertificate: false
  waitForReplicas: 0

ingress:
  enabled: false
  className: ""
  host: ""
  tlsSecret: ""
  annotations: {}

networkPolicy:
  enabled: false
  adminFrom: []
  metricsFrom: []

serviceMonitor:
  enabled: false
  interval: 15s
  labels: {}

# The rules of alerts.yaml, apart from those that `disabled` names.
prometheusRule:
  enabled: false
  labels: {}
  disabled: []
