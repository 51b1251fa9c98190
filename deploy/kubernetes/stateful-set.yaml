apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: lock-node
spec:
  replicas: 5
  serviceName: lock-node # No such Service is needed, since each pod has its own.
  podManagementPolicy: Parallel # The first start takes one guard, not five. A roll-out still takes one pod at a time.
  updateStrategy: {type: RollingUpdate}
  selector:
    matchLabels: {app.kubernetes.io/name: lock-node}
  template:
    metadata:
      labels: {app.kubernetes.io/name: lock-node}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app.kubernetes.io/name: lock-node}
      # A pod stays Pending rather than put a quorum in one of three zones. Tainted hosts count on purpose: otherwise a
      # drain or a zone's outage would move its pods to the other two, where they would stay.
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          labelSelector:
            matchLabels: {app.kubernetes.io/name: lock-node}
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: redis
          image: redis:7
          command: [sh, /etc/lock-node/start.sh, /run/secrets/lock-password]
          workingDir: /run/lock-node
          env:
            - name: REDLOCK_KEY_PREFIX
              valueFrom:
                configMapKeyRef: {name: lock-client, key: REDLOCK_KEY_PREFIX}
            - name: REDLOCK_MAX_TTL
              valueFrom:
                configMapKeyRef: {name: lock-client, key: REDLOCK_MAX_TTL}
          ports: [{name: redis, containerPort: 6379}]
          # Readiness waits out the guard. minReadySeconds would hold back a roll-out, but not a drain.
          readinessProbe:
            exec:
              command: [sh, /etc/lock-node/ready.sh]
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 2
          # A restart costs a guard, so only a minute of silence brings one.
          livenessProbe:
            exec:
              command: [sh, /etc/lock-node/alive.sh]
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            # There is no CPU limit, since a throttled node answers late.
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/lock-node, readOnly: true}
            - {name: password, mountPath: /run/secrets/lock-password, readOnly: true}
            - {name: run, mountPath: /run/lock-node}
      volumes:
        - name: settings
          configMap: {name: lock-node}
        - name: password
          secret: {secretName: lock-password}
        - name: run
          emptyDir: {medium: Memory, sizeLimit: 1Mi}
