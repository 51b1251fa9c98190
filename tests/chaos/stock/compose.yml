# The stock service as its owners would run it. So that nothing is pulled, STOCK_IMAGE is empty, and borrows this
# machine's programs. The names and the port are here to show that redlock-chaos leaves them alone.

x-borrowed: &borrowed
  image: ${STOCK_IMAGE}
  volumes: ["/usr:/usr:ro", "${STOCK_CHECKOUT}:${STOCK_CHECKOUT}:ro"]

services:
  stock:
    <<: *borrowed
    command: ${STOCK_COMMAND}
    container_name: stock
    restart: always
    environment:
      PYTHONPATH: ${PYTHONPATH}
      REDLOCK_NODES: production.invalid
      STOCK_DATABASE: redis1:6379
    depends_on:
      redis1: {condition: service_healthy}

  # One of the lock's nodes has this name too.
  redis1:
    <<: *borrowed
    command: [redis-server, --save, "", --protected-mode, "no"]
    ports: ["127.0.0.1:6379:6379"]
    healthcheck: {test: [CMD, redis-cli, ping], interval: 5s}
