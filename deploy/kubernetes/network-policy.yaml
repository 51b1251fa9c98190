# Only pods that are labelled as clients reach the nodes. A node reaches nothing, so it cannot follow another server.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: lock-node
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: lock-node}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {lock-client: "true"}
        # In another namespace, that namespace needs the label too.
        - namespaceSelector:
            matchLabels: {lock-client: "true"}
          podSelector:
            matchLabels: {lock-client: "true"}
      ports:
        - {port: redis, protocol: TCP}
