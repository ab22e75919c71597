{{/* Takes a list of the root context and a component. Its caller adds the rules. */}}
{{- define "zoned.networkPolicy" -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "zoned.metadata" (append . (last .)) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "zoned.selector" . | nindent 6 }}
  policyTypes: [Ingress]
{{- end }}

{{- define "zoned.peer" -}}
- podSelector:
    matchLabels:
      {{- include "zoned.selector" . | nindent 6 }}
{{- end }}

{{/* Takes a port's name and its peers. A rule without peers would admit everyone. */}}
{{- define "zoned.admit" -}}
{{- with last . -}}
- ports: [{port: {{ first $ }}}]
  from:
    {{- toYaml . | nindent 4 }}
{{- end }}
{{- end }}

{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
{{- include "zoned.networkPolicy" (list . "gateway") }}
  ingress:
    - ports: [{port: players}]
    {{- include "zoned.admit" (list "admin" $policy.adminFrom) | nindent 4 }}
    {{- include "zoned.admit" (list "ops" $policy.metricsFrom) | nindent 4 }}
---
{{ include "zoned.networkPolicy" (list . "node") }}
  ingress:
    - ports: [{port: node}]
      from:
        {{- include "zoned.peer" (list . "gateway") | nindent 8 }}
    {{- include "zoned.admit" (list "ops" $policy.metricsFrom) | nindent 4 }}
{{- if include "zoned.bundlesRedis" . }}
---
{{ include "zoned.networkPolicy" (list . "redis") }}
  ingress:
    - ports: [{port: redis}]
      from:
        {{- include "zoned.peer" (list . "gateway") | nindent 8 }}
        {{- include "zoned.peer" (list . "node") | nindent 8 }}
{{- end }}
{{- end }}
