# One replica works, and the other waits to take over. A service that links the library needs the same label,
# variables and Secret.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: matcher
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: matcher}
  template:
    metadata:
      labels: {app.kubernetes.io/name: matcher, lock-client: "true"} # The network policy admits the second.
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # A Service named redlock would otherwise add REDLOCK_* variables.
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: matcher
          image: your-image
          command: [redlock, run, --ttl, 10s, matcher, --]
          args: [sh, -c, 'echo "matching with fence $REDLOCK_FENCE"; exec sleep infinity']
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
