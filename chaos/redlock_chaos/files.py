"""The files that chaos/CMakeLists.txt puts beside this package, in a build and in an installation alike."""

from pathlib import Path

HOME = Path(__file__).parents[1]  # In a build the package is a link, which must not be followed.

COMMAND_PROGRAM = HOME / "redlock"
PROXY_PROGRAM = HOME / "fault_proxy"
WORKER_PROGRAM = HOME / "chaos_worker"
BURST_PROGRAM = HOME / "chaos_burst"
CLOCK_LIBRARY = HOME / "libshifted_clock.so"

REDIS_SCRIPT = HOME / "redis.sh"
POSTGRES_SCRIPT = HOME / "postgres.sh"
READY_SCRIPT = HOME / "ready.sh"
KIT_SCHEMA = HOME / "postgres.sql"
LEDGER_SCHEMA = HOME / "schema.sql"
COMPOSE_FILES = (HOME / "docker-compose.yml", HOME / "compose.yml")
