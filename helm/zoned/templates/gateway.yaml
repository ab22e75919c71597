{{- define "zoned.gatewayVariables" -}}
{{- $secret := include "zoned.secretName" . -}}
{{- $tokens := .Values.playerTokens -}}
{{ include "zoned.serverVariables" . }}
{{ include "zoned.secretVariable" (list "ZONED_JWT_SECRET" $secret "jwt-secret" (not (empty $tokens.keysSecret))) }}
{{ include "zoned.secretVariable" (list "ZONED_JWT_PREVIOUS_SECRET" $secret "jwt-previous-secret" true) }}
{{ include "zoned.secretVariable" (list "ZONED_ADMIN_TOKEN" $secret "admin-token" false) }}
{{ include "zoned.secretVariable" (list "ZONED_ADMIN_PREVIOUS_TOKEN" $secret "admin-previous-token" true) }}
{{- include "zoned.variables" (dict
  "ZONED_LISTEN" (include "zoned.listen" (list . 7700))
  "ZONED_ADMIN_LISTEN" (include "zoned.listen" (list . 7701))
  "ZONED_JWT_KEYS" (and $tokens.keysSecret "/etc/zoned/player-tokens/keys")
  "ZONED_JWT_AUDIENCE" $tokens.audience
  "ZONED_JWT_ISSUER" $tokens.issuer
  "ZONED_NODE_TLS_NAME" (and .Values.tls.existingSecret (include "zoned.tlsName" .))) }}
{{- include "zoned.trust" . }}
# For `kubectl exec … -- zoned admin`.
- name: ZONED_URL
  value: {{ include "zoned.scheme" . }}://{{ if eq .Values.ipFamily "IPv6" }}[::1]{{ else }}127.0.0.1{{ end }}:7701
{{- end }}

{{- $gateway := list . "gateway" -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "zoned.metadata" (append $gateway "gateway") | nindent 2 }}
spec:
  {{- include "zoned.deploymentSpec" $gateway | nindent 2 }}
  template:
    metadata:
      {{- include "zoned.podMetadata" $gateway | nindent 6 }}
    spec:
      {{- include "zoned.serverPod" $gateway | nindent 6 }}
      containers:
        - name: gateway
          {{- include "zoned.container" . | nindent 10 }}
          args: [gateway]
          env:
            {{- include "zoned.env" (list (include "zoned.gatewayVariables" .) .Values.gateway.env) | nindent 12 }}
          ports:
            - {name: players, containerPort: 7700}
            - {name: admin, containerPort: 7701}
            - {name: ops, containerPort: 7703}
          {{- include "zoned.probes" . | nindent 10 }}
          {{- with .Values.gateway.deregisterSeconds }}
          lifecycle:
            preStop:
              sleep: {seconds: {{ . }}}
          {{- end }}
          resources:
            {{- toYaml .Values.gateway.resources | nindent 12 }}
          {{- with include "zoned.volumeMounts" $gateway }}
          volumeMounts:
            {{- trim . | nindent 12 }}
          {{- end }}
      {{- with include "zoned.volumes" $gateway }}
      volumes:
        {{- trim . | nindent 8 }}
      {{- end }}
