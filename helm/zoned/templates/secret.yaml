{{- if not .Values.secrets.existingSecret }}
{{- $data := (lookup "v1" "Secret" .Release.Namespace (include "zoned.secretName" .)).data | default dict }}
{{- range list "jwt-secret" "admin-token" "cluster-secret" "redis-password" }}
{{- if not (hasKey $data .) }}{{ $_ := set $data . (randAlphaNum 48 | b64enc) }}{{ end }}
{{- end -}}
apiVersion: v1
kind: Secret
metadata:
  {{- include "zoned.metadata" (list . "secrets" "") | nindent 2 }}
  annotations:
    # The studio's backend holds copies, so these outlast an uninstall, as Redis's volume does.
    helm.sh/resource-policy: keep
data:
  {{- toYaml $data | nindent 2 }}
{{- end }}
