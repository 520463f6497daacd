# A pod whose work starts only on GPUs that have just passed. Copy the init container into your
# own pod and give it the same count of GPUs as the work, so that the work inherits those checked.
apiVersion: v1
kind: Pod
metadata:
  name: checked-work
spec:
  restartPolicy: Never
  initContainers:
    - name: gpubench
      image: gpubench:0.2.0
      args: [check, --quiet]
      terminationMessagePolicy: FallbackToLogsOnError # the verdict shows in kubectl describe
      resources:
        limits:
          nvidia.com/gpu: 1
  containers:
    - name: work
      image: gpubench:0.2.0
      args: [gaussian, --size, "8192"]
      resources:
        limits:
          nvidia.com/gpu: 1
