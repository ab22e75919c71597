{{- if .Values.migrate -}}
{{- $node := list . "node" -}}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "zoned.metadata" (list . "migration" "migration") | nindent 2 }}
  annotations:
    helm.sh/hook: pre-upgrade
    # After the ConfigMap of world.files.
    helm.sh/hook-weight: "1"
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  # A refusal fails the upgrade at once. Upgrading again goes on where a migration was cut off.
  backoffLimit: 0
  template:
    metadata:
      # The network policy in force is still the last revision's, and lets only these reach Redis.
      {{- include "zoned.podMetadata" $node | nindent 6 }}
    spec:
      restartPolicy: Never
      {{- include "zoned.pod" . | nindent 6 }}
      {{- with include "zoned.scheduling" (pick .Values.node "nodeSelector" "tolerations") }}
      {{- trim . | nindent 6 }}
      {{- end }}
      containers:
        - name: migrate
          {{- include "zoned.container" . | nindent 10 }}
          args: [migrate]
          env:
            {{- include "zoned.env" (list (include "zoned.serverVariables" .) .Values.node.env) | nindent 12 }}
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
{{- end }}
