{{- define "zoned.nodeVariables" -}}
{{ include "zoned.serverVariables" . }}
{{ include "zoned.secretVariable" (list "ZONED_CLUSTER_PREVIOUS_SECRET" (include "zoned.secretName" .) "cluster-previous-secret" true) }}
- name: POD_IP
  valueFrom:
    fieldRef: {fieldPath: status.podIP}
{{- include "zoned.variables" (dict
  "ZONED_NAME" "$(POD_NAME)"
  "ZONED_LISTEN" (include "zoned.listen" (list . 7710))
  "ZONED_ADVERTISE" (ternary "[$(POD_IP)]:7710" "$(POD_IP):7710" (eq .Values.ipFamily "IPv6"))
  "ZONED_STOP_MS" (mul .Values.node.drainSeconds 1000)
  "ZONED_LEASE_MS" (int .Values.node.leaseMs)) }}
{{- end }}

{{- $node := list . "node" -}}
# Not a StatefulSet: a node keeps nothing, and only a Deployment starts a pod before it stops one.
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "zoned.metadata" (append $node "node") | nindent 2 }}
spec:
  {{- include "zoned.deploymentSpec" $node | nindent 2 }}
  template:
    metadata:
      {{- include "zoned.podMetadata" $node | nindent 6 }}
    spec:
      {{- include "zoned.serverPod" $node | nindent 6 }}
      containers:
        - name: node
          {{- include "zoned.container" . | nindent 10 }}
          args: [node]
          env:
            {{- include "zoned.env" (list (include "zoned.nodeVariables" .) .Values.node.env) | nindent 12 }}
          ports:
            - {name: node, containerPort: 7710}
            - {name: ops, containerPort: 7703}
          {{- include "zoned.probes" . | nindent 10 }}
          resources:
            {{- toYaml .Values.node.resources | nindent 12 }}
          {{- with include "zoned.volumeMounts" $node }}
          volumeMounts:
            {{- trim . | nindent 12 }}
          {{- end }}
      {{- with include "zoned.volumes" $node }}
      volumes:
        {{- trim . | nindent 8 }}
      {{- end }}
