{{/* Values that contradict each other, which the schema could refuse but not explain. */}}
{{- $world := .Values.world }}
{{- if gt (list $world.files $world.configMap $world.volume | compact | len) 1 }}
{{- fail "set only one of world.files, world.configMap and world.volume" }}
{{- end }}

{{- $external := .Values.externalRedis }}
{{- if and $external.url $external.existingSecret }}
{{- fail "set only one of externalRedis.url and externalRedis.existingSecret" }}
{{- end }}
{{- if regexMatch "://[^/]*:[^/]*@" $external.url }}
{{- fail "externalRedis.url holds a password; put the URL in externalRedis.existingSecret" }}
{{- end }}
{{- if and (include "zoned.bundlesRedis" .) (or $external.tlsSecret $external.waitForReplicas) }}
{{- fail "externalRedis.tlsSecret and waitForReplicas need externalRedis.url or existingSecret" }}
{{- end }}
{{- if and $external.clientCertificate (not $external.tlsSecret) }}
{{- fail "externalRedis.clientCertificate needs externalRedis.tlsSecret" }}
{{- end }}

{{- if and .Values.tls.serverName (not .Values.tls.existingSecret) }}
{{- fail "tls.serverName needs tls.existingSecret" }}
{{- end }}
