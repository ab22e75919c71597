{{- define "zoned.name" -}}
{{ .Values.nameOverride | default .Chart.Name }}
{{- end }}

{{/* Short enough that the longest suffix, a StatefulSet's revision label, fits in 63 characters. */}}
{{- define "zoned.fullname" -}}
{{- $name := include "zoned.name" . -}}
{{- $default := ternary .Release.Name (printf "%s-%s" .Release.Name $name) (contains $name .Release.Name) -}}
{{ .Values.fullnameOverride | default $default | trunc 46 | trimSuffix "-" }}
{{- end }}

{{- define "zoned.secretName" -}}
{{ .Values.secrets.existingSecret | default (include "zoned.fullname" .) }}
{{- end }}

{{/* The name that the certificate bears. Nodes advertise addresses that no certificate could list. */}}
{{- define "zoned.tlsName" -}}
{{ .Values.tls.serverName | default (printf "%s-gateway.%s.svc" (include "zoned.fullname" .) .Release.Namespace) }}
{{- end }}

{{- define "zoned.scheme" -}}
{{ if .Values.tls.existingSecret }}https{{ else }}http{{ end }}
{{- end }}

{{/* Not empty if the chart runs Redis. */}}
{{- define "zoned.bundlesRedis" -}}
{{ if not (or .Values.externalRedis.url .Values.externalRedis.existingSecret) }}yes{{ end }}
{{- end }}

{{/* These two take a list of the root context and a component. */}}
{{- define "zoned.selector" -}}
app.kubernetes.io/name: {{ include "zoned.name" (first .) | quote }}
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "zoned.labels" -}}
{{- $root := first . -}}
{{ include "zoned.selector" . }}
app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $root.Release.Service }}
helm.sh/chart: {{ printf "%s-%s" $root.Chart.Name $root.Chart.Version | replace "+" "_" }}
{{- end }}

{{/* Takes a list of the root context, a component and the suffix of the object's name. */}}
{{- define "zoned.metadata" -}}
{{- $root := first . -}}
name: {{ include "zoned.fullname" $root }}{{ with last . }}-{{ . }}{{ end }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "zoned.labels" (initial .) | nindent 2 }}
{{- end }}
