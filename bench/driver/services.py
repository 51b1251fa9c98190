"""ZooKeeper, etcd and PostgreSQL on free loopback ports, with their default durability."""

import contextlib
import json
import shutil
import socket
import subprocess
import time
import urllib.request
from collections.abc import Sequence
from pathlib import Path

from .results import BenchError

HOST = "127.0.0.1"
MEMBERS = 3
ZOOKEEPER_JAR = Path("/usr/share/java/zookeeper.jar")
POSTGRES_SCRIPT = Path(__file__).resolve().parents[2] / "tests/support/postgres.sh"


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


def postgres_programs() -> Path | None:
    return max((program.parent for program in Path("/usr/lib/postgresql").glob("*/bin/initdb")), default=None)


class Service:
    """One group of servers. `stack` ends them, and so does the death of this process."""

    def __init__(self, stack: contextlib.ExitStack, folder: Path) -> None:
        self.stack = stack
        self.folder = folder
        self.processes: list[subprocess.Popen[bytes]] = []
        self.ports: list[int] = []
        folder.mkdir()

    @staticmethod
    def installed() -> bool:
        raise NotImplementedError

    def start(self) -> None:
        raise NotImplementedError

    def leads(self, port: int) -> bool:
        raise NotImplementedError

    def spawn(self, command: Sequence[str | Path]) -> None:
        with (self.folder / "log").open("ab") as log:
            guarded = ["setpriv", "--pdeathsig=TERM", *command]
            process = subprocess.Popen(guarded, stdout=log, stderr=log, cwd=self.folder, start_new_session=True)
        self.stack.callback(process.wait)
        self.stack.callback(process.terminate)
        self.processes.append(process)

    def flags(self) -> list[str]:
        """Points redlock_bench at the leader, which spares each request a hop. Waits until there is one."""
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline and all(process.poll() is None for process in self.processes):
            for port in self.ports:
                with contextlib.suppress(OSError):
                    if self.leads(port):
                        pids = ",".join(str(process.pid) for process in self.processes)
                        return [f"--servers={HOST}:{port}", f"--pids={pids}"]
            time.sleep(0.2)
        raise BenchError("its servers are not running:\n" + (self.folder / "log").read_text()[-2000:])


class ZooKeeper(Service):
    @staticmethod
    def installed() -> bool:
        return ZOOKEEPER_JAR.exists() and shutil.which("java") is not None

    def start(self) -> None:
        ports = free_ports(3 * MEMBERS)
        self.ports, quorum, election = ports[0::3], ports[1::3], ports[2::3]
        ensemble = [f"server.{n + 1}={HOST}:{quorum[n]}:{election[n]}" for n in range(MEMBERS)]
        for member, port in enumerate(self.ports, start=1):
            data = self.folder / str(member)
            data.mkdir()
            (data / "myid").write_text(str(member))
            settings = ["tickTime=2000", "initLimit=30", "syncLimit=10", "admin.enableServer=false"]
            settings += [f"dataDir={data}", f"clientPortAddress={HOST}", f"clientPort={port}", *ensemble]
            (data / "zoo.cfg").write_text("\n".join(settings))
            main = "org.apache.zookeeper.server.quorum.QuorumPeerMain"
            self.spawn(["java", "-Xms512m", "-Xmx512m", "-cp", ZOOKEEPER_JAR, main, data / "zoo.cfg"])

    def leads(self, port: int) -> bool:
        with socket.create_connection((HOST, port), timeout=5) as connection, connection.makefile("rb") as reply:
            connection.sendall(b"srvr")
            return b"Mode: leader" in reply.read()


class Etcd(Service):
    @staticmethod
    def installed() -> bool:
        return shutil.which("etcd") is not None

    def start(self) -> None:
        ports = free_ports(2 * MEMBERS)
        self.ports, peers = ports[:MEMBERS], [f"http://{HOST}:{port}" for port in ports[MEMBERS:]]
        cluster = ",".join(f"member{n}={peer}" for n, peer in enumerate(peers))
        for n, (port, peer) in enumerate(zip(self.ports, peers, strict=True)):
            command = ["etcd", f"--name=member{n}", f"--initial-cluster={cluster}"]
            command += [f"--listen-client-urls=http://{HOST}:{port}", f"--advertise-client-urls=http://{HOST}:{port}"]
            self.spawn([*command, f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}"])

    def leads(self, port: int) -> bool:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{HOST}:{port}/v3/maintenance/status", data=b"{}", timeout=5) as reply:
            status = json.load(reply)
        return bool(status.get("leader") == status["header"]["member_id"])


class Postgres(Service):
    @staticmethod
    def installed() -> bool:
        return postgres_programs() is not None

    def start(self) -> None:
        self.ports = free_ports(1)
        self.spawn(["sh", POSTGRES_SCRIPT, self.folder, "-h", HOST, "-p", str(self.ports[0]), "--fsync=on", "--jit=on"])

    def leads(self, port: int) -> bool:
        probe = [f"{postgres_programs()}/pg_isready", "--quiet", f"--host={HOST}", f"--port={port}"]
        return subprocess.run(probe, check=False).returncode == 0


SERVICES: dict[str, type[Service]] = {"zookeeper": ZooKeeper, "etcd": Etcd, "postgres": Postgres}
