# Each node has a Service of its own. That address outlives the pod, so no client waits for a DNS cache to expire.
#
# A pod turns ready only once clients have watched it, so they must reach one that is not ready.
#
# No name starts with "redlock", since Kubernetes would turn it into REDLOCK_* variables in the namespace's other pods.
apiVersion: v1
kind: Service
metadata:
  name: lock-node-0
spec:
  selector: {statefulset.kubernetes.io/pod-name: lock-node-0}
  publishNotReadyAddresses: true
  ports: [{name: redis, port: 6379, targetPort: redis}]
---
apiVersion: v1
kind: Service
metadata:
  name: lock-node-1
spec:
  selector: {statefulset.kubernetes.io/pod-name: lock-node-1}
  publishNotReadyAddresses: true
  ports: [{name: redis, port: 6379, targetPort: redis}]
---
apiVersion: v1
kind: Service
metadata:
  name: lock-node-2
spec:
  selector: {statefulset.kubernetes.io/pod-name: lock-node-2}
  publishNotReadyAddresses: true
  ports: [{name: redis, port: 6379, targetPort: redis}]
---
apiVersion: v1
kind: Service
metadata:
  name: lock-node-3
spec:
  selector: {statefulset.kubernetes.io/pod-name: lock-node-3}
  publishNotReadyAddresses: true
  ports: [{name: redis, port: 6379, targetPort: redis}]
---
apiVersion: v1
kind: Service
metadata:
  name: lock-node-4
spec:
  selector: {statefulset.kubernetes.io/pod-name: lock-node-4}
  publishNotReadyAddresses: true
  ports: [{name: redis, port: 6379, targetPort: redis}]
