# Runs `gpubench health` every minute on each GPU node, and keeps a file fresh for node_exporter's
# textfile collector. Set the image, the node label and the collector's folder.
#
#   kubectl apply --filename daemonset.yaml
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: gpubench-health
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: gpubench-health}
  template:
    metadata:
      labels: {app.kubernetes.io/name: gpubench-health}
    spec:
      automountServiceAccountToken: false
      runtimeClassName: nvidia # remove it where NVIDIA's runtime is the default one
      nodeSelector:
        nvidia.com/gpu.present: "true"
      tolerations:
        - operator: Exists # a node that is cordoned for a fault is still watched
      containers:
        - name: gpubench
          image: gpubench:0.2.0
          # A failed verdict is news for Prometheus, and no reason to end the pod.
          command:
            - sh
            - -c
            - |
              trap exit TERM
              while true; do
                gpubench health --timeout 30s --quiet --format line \
                  --output "$TEXTFILE_FOLDER/gpubench-health.prom"
                sleep "$INTERVAL_SECONDS" &
                wait
              done
          env:
            - {name: TEXTFILE_FOLDER, value: /textfile}
            - {name: INTERVAL_SECONDS, value: "60"}
            # This shows it every GPU. Asking for nvidia.com/gpu would keep them from jobs.
            - {name: NVIDIA_VISIBLE_DEVICES, value: all}
          resources:
            requests: {cpu: 10m, memory: 128Mi}
          securityContext:
            runAsUser: 0 # to write in the node's folder
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL], add: [DAC_OVERRIDE]}
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: textfile, mountPath: /textfile}
      volumes:
        - name: textfile
          hostPath: {path: /var/lib/prometheus/node-exporter, type: DirectoryOrCreate}
