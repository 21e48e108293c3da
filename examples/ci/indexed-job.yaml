# Three shards side by side. Set the image to one of yours that has sh, seatrial, and in /project a
# seatrial.yaml with its manifests, samples and built operator. When the Job is complete, run
#   seatrial merge /results/shard-* --out /results/merged
# in a pod that mounts the same claim.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: seatrial-results
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: seatrial
spec:
  completionMode: Indexed
  completions: 3
  parallelism: 3
  backoffLimitPerIndex: 1
  activeDeadlineSeconds: 3600
  template:
    spec:
      restartPolicy: Never
      # The operator under test gets a cluster of its own, and has no business with this one.
      automountServiceAccountToken: false
      enableServiceLinks: false
      containers:
        - name: shard
          image: example.com/my-operator-trial:latest
          workingDir: /project
          env:
            - {name: SHARDS, value: "3"} # as completions
          command: [sh, -c]
          args:
            # Kubernetes counts from 0, and seatrial from 1. The merge is the gate, so a shard has
            # done its job once it has a report, unless the pod's eviction cut it short.
            - |
              index=$((JOB_COMPLETION_INDEX + 1))
              out=/results/shard-$index
              rm -f "$out/report.json"
              seatrial run --shard "$index/$SHARDS" --workers 4 --out "$out"
              test -f "$out/report.json" && ! grep -q '"interrupted": true' "$out/report.json"
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 4Gi}
          # The default profiles deny user namespaces. Without these lines Landlock and seccomp confine
          # the operator, which then has no files at fixed paths such as /var/run/secrets.
          securityContext:
            seccompProfile: {type: Unconfined}
            appArmorProfile: {type: Unconfined}
          volumeMounts:
            - {name: results, mountPath: /results}
      volumes:
        - name: results
          persistentVolumeClaim: {claimName: seatrial-results}
