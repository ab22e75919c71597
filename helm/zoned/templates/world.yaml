{{- with .Values.world.files -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "zoned.metadata" (list $ "world" "world") | nindent 2 }}
data:
  {{- range $path, $text := . }}
  {{ include "zoned.worldKey" $path }}: {{ toJson $text }}
  {{- end }}
{{- end }}
