{{- if include "zoned.bundlesRedis" . }}
{{- $redis := list . "redis" -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "zoned.metadata" (append $redis "redis") | nindent 2 }}
spec:
  selector:
    {{- include "zoned.selector" $redis | nindent 4 }}
  ports:
    - {name: redis, port: 6379, targetPort: redis}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "zoned.metadata" (append $redis "redis") | nindent 2 }}
spec:
  serviceName: {{ include "zoned.fullname" . }}-redis
  replicas: 1
  selector:
    matchLabels:
      {{- include "zoned.selector" $redis | nindent 6 }}
  template:
    metadata:
      # No version among them, so that an upgrade of zoned does not restart Redis.
      labels:
        {{- toYaml (merge (include "zoned.selector" $redis | fromYaml) .Values.redis.podLabels) | nindent 8 }}
      {{- with .Values.redis.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "zoned.isolation" . | nindent 6 }}
      securityContext:
        {{- toYaml .Values.redis.podSecurityContext | nindent 8 }}
      {{- with include "zoned.scheduling" .Values.redis }}
      {{- trim . | nindent 6 }}
      {{- end }}
      containers:
        - name: redis
          image: "{{ .Values.redis.image.repository }}:{{ .Values.redis.image.tag }}"
          imagePullPolicy: {{ .Values.redis.image.pullPolicy }}
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          command: [redis-server]
          args: [
            --dir, /data, --appendonly, "yes", --appendfsync, always, --save, "",
            --maxmemory, {{ quote .Values.redis.maxMemory }}, --maxmemory-policy, noeviction,
            --requirepass, $(REDISCLI_AUTH)]
          env:
            {{- include "zoned.secretVariable" (list "REDISCLI_AUTH" (include "zoned.secretName" .) "redis-password" false) | nindent 12 }}
          ports:
            - {name: redis, containerPort: 6379}
          # Redis listens while it loads its log, and answers PING only once it has.
          livenessProbe:
            tcpSocket: {port: redis}
            periodSeconds: 10
            failureThreshold: 6
          readinessProbe:
            exec:
              command: [redis-cli, -e, ping]
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 5
          resources:
            {{- toYaml .Values.redis.resources | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.redis.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ .Values.redis.storage.size }}
{{- end }}
