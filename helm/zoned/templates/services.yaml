apiVersion: v1
kind: Service
metadata:
  {{- include "zoned.metadata" (list . "gateway" "gateway") | nindent 2 }}
  {{- with .Values.gateway.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.gateway.service.type }}
  selector:
    {{- include "zoned.selector" (list . "gateway") | nindent 4 }}
  ports:
    - {name: players, port: {{ .Values.gateway.service.port }}, targetPort: players}
---
# A Service of its own, so that opening the players' port to the world does not open this one.
apiVersion: v1
kind: Service
metadata:
  {{- include "zoned.metadata" (list . "gateway" "admin") | nindent 2 }}
spec:
  selector:
    {{- include "zoned.selector" (list . "gateway") | nindent 4 }}
  ports:
    - {name: admin, port: 7701, targetPort: admin}
