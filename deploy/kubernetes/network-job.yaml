# Tests the paths between nodes. Set the image, which needs NCCL, the count of nodes in three places
# and that of GPUs in two. Add the RDMA resources and NCCL_* settings of your training jobs.
#
#   kubectl create secret generic gpubench-network --from-literal=token="$(openssl rand -hex 16)"
#   kubectl create --filename network-job.yaml
#   kubectl logs --selector batch.kubernetes.io/job-name=gpubench-network --tail=-1
apiVersion: v1
kind: Service
metadata:
  name: gpubench-network
spec:
  clusterIP: None # it only gives rank 0 a name
  publishNotReadyAddresses: true
  selector:
    app: gpubench-network
---
apiVersion: batch/v1
kind: Job
metadata:
  name: gpubench-network
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 0 # a pod that fails is not run again, and does not end the others
  activeDeadlineSeconds: 1200
  ttlSecondsAfterFinished: 604800
  template:
    metadata:
      labels:
        app: gpubench-network
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      subdomain: gpubench-network
      hostNetwork: true # for the node's NICs, and so that the report has the node's name
      dnsPolicy: ClusterFirstWithHostNet
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app: gpubench-network}
      containers:
        - name: gpubench
          image: gpubench:0.2.0
          args:
            - network
            - --nodes=4
            - --expect-gpus=8
            - --rendezvous=gpubench-network-0.gpubench-network:20000
            - --wait=5m # some nodes have the image already, and others must pull it
          env:
            - name: GPUBENCH_TOKEN
              valueFrom:
                secretKeyRef: {name: gpubench-network, key: token}
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            limits:
              nvidia.com/gpu: 8
          volumeMounts:
            - {name: shared-memory, mountPath: /dev/shm}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
      volumes:
        - name: shared-memory # NCCL needs more than a container's 64 MiB
          emptyDir: {medium: Memory}
