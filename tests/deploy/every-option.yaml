# Values that turn on all that is off by default.
world:
  volume: {persistentVolumeClaim: {claimName: world}}
  subPath: live
  prefix: europe
secrets: {existingSecret: own}
playerTokens: {keysSecret: keys, audience: game, issuer: backend}
tls: {existingSecret: certificate, serverName: play.example.com}
otlp: {endpoint: "http://collector:4317"}
ipFamily: IPv6
imagePullSecrets: [{name: registry}]
gateway:
  service: {type: NodePort, port: 443, annotations: {example.com/note: players}}
  autoscaling: {enabled: true}
  podLabels: {team: server}
  nodeSelector: {pool: edge}
  tolerations: [{key: edge, operator: Exists}]
node:
  autoscaling: {enabled: true}
  disruptionBudget: {maxUnavailable: 25%}
  priorityClassName: games
  topologySpreadConstraints: [{topologyKey: rack, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}]
externalRedis: {existingSecret: redis, tlsSecret: redis-tls, clientCertificate: true, waitForReplicas: 1}
ingress: {enabled: true, host: play.example.com, className: edge, tlsSecret: public}
networkPolicy:
  enabled: true
  adminFrom: [{podSelector: {matchLabels: {app: backend}}}]
  metricsFrom: [{namespaceSelector: {matchLabels: {team: monitoring}}}]
serviceMonitor: {enabled: true, labels: {release: prometheus}}
prometheusRule: {enabled: true, labels: {release: prometheus}, disabled: [ZonedStoreHasNoReplica]}
migrate: true
