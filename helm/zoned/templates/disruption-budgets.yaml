{{- range $component := list "gateway" "node" }}
{{- $budget := (get $.Values $component).disruptionBudget }}
{{- if $budget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "zoned.metadata" (list $ $component $component) | nindent 2 }}
spec:
  maxUnavailable: {{ $budget.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "zoned.selector" (list $ $component) | nindent 6 }}
{{- end }}
{{- end }}
