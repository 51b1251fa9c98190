# The overlay that redlock-chaos puts on docker-compose.yml. Each service runs the `start` script that the harness
# writes in its folder. The network is internal, so no port is published and no packet leaves the machine.

x-container: &container
  entrypoint: [sh, start]
  user: ${CHAOS_USER}
  volumes: ["${CHAOS_FOLDER}:${CHAOS_FOLDER}"]
  healthcheck: {interval: 24h} # The harness asks the nodes itself.

x-service: &service
  <<: *container
  dns: 127.0.0.1 # The name of a killed node is looked up nowhere else.
  dns_opt: ["timeout:1", "attempts:1"] # Such a look-up can go unanswered, and holds up the proxy of that link.

x-tool: &tool
  <<: *service
  image: ${CHAOS_IMAGE}

# A standby shares the network of its node, so that it can take over that node's address.
x-standby: &standby
  <<: *container
  image: ${REDIS_IMAGE}

services:
  redis1: {<<: *service, working_dir: "${CHAOS_FOLDER}/redis1"}
  redis2: {<<: *service, working_dir: "${CHAOS_FOLDER}/redis2"}
  redis3: {<<: *service, working_dir: "${CHAOS_FOLDER}/redis3"}
  redis4: {<<: *service, working_dir: "${CHAOS_FOLDER}/redis4"}
  redis5: {<<: *service, working_dir: "${CHAOS_FOLDER}/redis5"}
  standby1: {<<: *standby, working_dir: "${CHAOS_FOLDER}/standby1", network_mode: "service:redis1"}
  standby2: {<<: *standby, working_dir: "${CHAOS_FOLDER}/standby2", network_mode: "service:redis2"}
  standby3: {<<: *standby, working_dir: "${CHAOS_FOLDER}/standby3", network_mode: "service:redis3"}
  standby4: {<<: *standby, working_dir: "${CHAOS_FOLDER}/standby4", network_mode: "service:redis4"}
  standby5: {<<: *standby, working_dir: "${CHAOS_FOLDER}/standby5", network_mode: "service:redis5"}
  sentinel: {<<: *service, working_dir: "${CHAOS_FOLDER}/sentinel", image: "${REDIS_IMAGE}"}
  links: {<<: *tool, working_dir: "${CHAOS_FOLDER}/links"}
  ledger: {<<: *tool, working_dir: "${CHAOS_FOLDER}/ledger"}
  burst: {<<: *tool, working_dir: "${CHAOS_FOLDER}/burst"}
  worker1: {<<: *tool, working_dir: "${CHAOS_FOLDER}/worker1"}
  worker2: {<<: *tool, working_dir: "${CHAOS_FOLDER}/worker2"}
  worker3: {<<: *tool, working_dir: "${CHAOS_FOLDER}/worker3"}
  worker4: {<<: *tool, working_dir: "${CHAOS_FOLDER}/worker4"}

networks:
  default: {internal: true}
