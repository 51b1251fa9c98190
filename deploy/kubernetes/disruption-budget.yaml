# A drain evicts the next node only once the last one is ready, and so votes again. One more may fail meanwhile.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: lock-node
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: lock-node}
