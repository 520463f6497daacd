# Checks one node's GPUs once. Set the image, the node, and the count of GPUs in both places.
#
#   kubectl create --filename job.yaml
apiVersion: batch/v1
kind: Job
metadata:
  name: gpubench-check
spec:
  backoffLimit: 0 # a second try that passes would hide an intermittent fault
  activeDeadlineSeconds: 600
  ttlSecondsAfterFinished: 604800
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      nodeSelector:
        kubernetes.io/hostname: NODE
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: gpubench
          image: gpubench:0.2.0
          args: [check, --level, standard, --expect-gpus, "8"]
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            limits:
              nvidia.com/gpu: 8
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
