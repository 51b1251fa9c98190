# Five independent masters for development:
#
#   docker compose up -d
#   export REDLOCK_NODES=127.0.0.1:7001,127.0.0.1:7002,127.0.0.1:7003,127.0.0.1:7004,127.0.0.1:7005
#   export REDLOCK_MAX_TTL=10s
#   redlock doctor --wait-ready 30s
#
# They keep nothing on disk. A node votes once clients have watched it for `max_ttl`, which the last line does.

x-node: &node
  image: ${REDIS_IMAGE:-redis:7}
  command: [redis-server, --save, "", --protected-mode, "no"]
  healthcheck:
    test: [CMD, redis-cli, ping]
    interval: 2s
    timeout: 5s
    retries: 15

services:
  redis1: {<<: *node, ports: ["127.0.0.1:7001:6379"]}
  redis2: {<<: *node, ports: ["127.0.0.1:7002:6379"]}
  redis3: {<<: *node, ports: ["127.0.0.1:7003:6379"]}
  redis4: {<<: *node, ports: ["127.0.0.1:7004:6379"]}
  redis5: {<<: *node, ports: ["127.0.0.1:7005:6379"]}
