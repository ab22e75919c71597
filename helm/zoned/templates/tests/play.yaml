apiVersion: v1
kind: Pod
metadata:
  {{- include "zoned.metadata" (list . "test" "test") | nindent 2 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  restartPolicy: Never
  {{- include "zoned.pod" . | nindent 2 }}
  {{- with include "zoned.scheduling" (pick .Values.gateway "nodeSelector" "tolerations") }}
  {{- trim . | nindent 2 }}
  {{- end }}
  containers:
    - name: play
      {{- include "zoned.container" . | nindent 6 }}
      args: [bots, --count=2, --seconds=5, --interact-ms=500, --name-prefix=helm-test]
      env:
        {{- include "zoned.secretVariable" (list "ZONED_JWT_SECRET" (include "zoned.secretName" .) "jwt-secret" false) | nindent 8 }}
        {{- include "zoned.variables" (dict
          "ZONED_URL" (printf "%s://%s-gateway:%v" (include "zoned.scheme" .) (include "zoned.fullname" .) .Values.gateway.service.port)
          "ZONED_JWT_AUDIENCE" .Values.playerTokens.audience
          "ZONED_JWT_ISSUER" .Values.playerTokens.issuer) | trim | nindent 8 }}
        {{- with include "zoned.trust" . }}
        {{- trim . | nindent 8 }}
        {{- end }}
      resources:
        requests: {cpu: 50m, memory: 64Mi}
        limits: {memory: 256Mi}
  {{- if and .Values.tls.existingSecret .Values.tls.caKey }}
      volumeMounts:
        - {name: tls, mountPath: /etc/zoned/tls, readOnly: true}
  volumes:
    - name: tls
      secret:
        secretName: {{ quote .Values.tls.existingSecret }}
        items:
          - {key: {{ quote .Values.tls.caKey }}, path: {{ quote .Values.tls.caKey }}}
  {{- end }}
