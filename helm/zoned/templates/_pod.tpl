{{/* What every pod that runs the zoned image has in its spec. */}}
{{- define "zoned.pod" -}}
{{ include "zoned.isolation" . }}
securityContext:
  {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- end }}

{{- define "zoned.isolation" -}}
automountServiceAccountToken: false
# Service links would set variables that start with ZONED_.
enableServiceLinks: false
{{- with .Values.imagePullSecrets }}
imagePullSecrets:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "zoned.container" -}}
image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  {{- toYaml .Values.securityContext | nindent 2 }}
{{- end }}

{{/* Takes a component's values. */}}
{{- define "zoned.scheduling" -}}
{{- range $key, $value := pick . "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- if $value }}
{{ toYaml (dict $key $value) }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes a dict of variables, and leaves out the empty ones. */}}
{{- define "zoned.variables" -}}
{{- range $name, $value := . }}
{{- if $value }}
- name: {{ $name }}
  value: {{ $value | quote }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes a list of a variable, a Secret, its key, and whether the key may be missing. */}}
{{- define "zoned.secretVariable" -}}
- name: {{ index . 0 }}
  valueFrom:
    secretKeyRef: {name: {{ index . 1 | quote }}, key: {{ index . 2 }}, optional: {{ index . 3 }}}
{{- end }}

{{/* Takes a list of the root context and a port. */}}
{{- define "zoned.listen" -}}
{{ if eq (first .).Values.ipFamily "IPv6" }}[::]{{ else }}0.0.0.0{{ end }}:{{ last . }}
{{- end }}

{{/* How a process checks the cluster's certificate, whether it dials a node or a gateway. */}}
{{- define "zoned.trust" -}}
{{- if .Values.tls.existingSecret }}
{{- include "zoned.variables" (dict
  "ZONED_TLS_NAME" (include "zoned.tlsName" .)
  "ZONED_TLS_CA" (and .Values.tls.caKey (print "/etc/zoned/tls/" .Values.tls.caKey))) }}
{{- end }}
{{- end }}
