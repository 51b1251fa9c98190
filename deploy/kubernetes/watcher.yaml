# A node votes only once clients have watched it for max_ttl, and jobs do not live that long. This client takes no lock,
# and is always there. It also gives a restarted node the others' fence floors, and clears dead holders' records.
#
# The nodes keep the count, so a gap in the watch only delays them. Drains therefore need no disruption budget for it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lock-watcher
spec:
  replicas: 2 # Kubernetes takes five minutes to replace a pod whose host has died.
  selector:
    matchLabels: {app.kubernetes.io/name: lock-watcher}
  template:
    metadata:
      labels: {app.kubernetes.io/name: lock-watcher, lock-client: "true"} # The network policy admits the second.
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # A Service named redlock would otherwise add REDLOCK_* variables.
      terminationGracePeriodSeconds: 1 # It holds nothing, and as process 1 it would not die of SIGTERM.
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app.kubernetes.io/name: lock-watcher}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: watcher
          image: your-image
          # Nobody locks this name. The command outlasts any outage of the nodes, and may start before them.
          command: [redlock, watch, lock-watcher]
          envFrom:
            - configMapRef: {name: lock-client}
          resources:
            requests: {cpu: 10m, memory: 128Mi}
            limits: {memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: password, mountPath: /run/secrets/lock-password, readOnly: true}
      volumes:
        - name: password
          secret: {secretName: lock-password}
