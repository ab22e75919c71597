{{- if .Values.serviceMonitor.enabled }}
{{- $metrics := list . "metrics" -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "zoned.metadata" (append $metrics "metrics") | nindent 2 }}
spec:
  clusterIP: None
  # A pod that is draining is not ready, and still worth watching.
  publishNotReadyAddresses: true
  # Of the release's pods, only gateways and nodes have the port.
  selector:
    {{- omit (include "zoned.selector" $metrics | fromYaml) "app.kubernetes.io/component" | toYaml | nindent 4 }}
  ports:
    - {name: ops, port: 7703, targetPort: ops}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "zoned.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- toYaml (merge (include "zoned.labels" $metrics | fromYaml) .Values.serviceMonitor.labels) | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "zoned.selector" $metrics | nindent 6 }}
  endpoints:
    - port: ops
      interval: {{ .Values.serviceMonitor.interval }}
      scheme: {{ include "zoned.scheme" . }}
      {{- with .Values.tls.existingSecret }}
      tlsConfig:
        serverName: {{ include "zoned.tlsName" $ }}
        {{- if $.Values.tls.caKey }}
        ca:
          secret: {name: {{ quote . }}, key: {{ quote $.Values.tls.caKey }}}
        {{- end }}
      {{- end }}
{{- end }}
