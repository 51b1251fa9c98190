# Kubernetes can start a job twice, and so can two clusters that share the nodes. The lock lets one of them run.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: report
spec:
  schedule: "0 3 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0 # A second try would find the lock still held, and pass for a success.
      template:
        metadata:
          labels: {app.kubernetes.io/name: report, lock-client: "true"} # The network policy admits the second.
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false # A Service named redlock would otherwise add REDLOCK_* variables.
          securityContext:
            runAsNonRoot: true
            runAsUser: 65534
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: report
              image: your-image
              # The wait lets a new pod's network come up. It is shorter than the hold, so a twin gives up, with status 0.
              command: [redlock, run, --wait, 10s, --hold-at-least, 1m, --conflict-exit-code, "0", report, --]
              args: [sh, -c, 'echo "reporting with fence $REDLOCK_FENCE"']
              envFrom:
                - configMapRef: {name: lock-client}
              resources:
                requests: {cpu: 100m, memory: 64Mi}
                limits: {memory: 64Mi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: password, mountPath: /run/secrets/lock-password, readOnly: true}
          volumes:
            - name: password
              secret: {secretName: lock-password}
