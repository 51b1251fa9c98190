# Every client takes these with `envFrom`, so that all agree. The name has no hash, since no node may restart while
# max_ttl changes.
apiVersion: v1
kind: ConfigMap
metadata:
  name: lock-client
data:
  REDLOCK_NODES: >-
    redis://locker:@lock-node-0:6379,
    redis://locker:@lock-node-1:6379,
    redis://locker:@lock-node-2:6379,
    redis://locker:@lock-node-3:6379,
    redis://locker:@lock-node-4:6379
  REDLOCK_KEY_PREFIX: "locks:" # As in node/users.acl. The nodes' readiness probe reads this and the next too.
  REDLOCK_MAX_TTL: 60s
  REDLOCK_PASSWORD_FILE: /run/secrets/lock-password/password
