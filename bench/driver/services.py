"""ZooKeeper, etcd and PostgreSQL on free loopback ports, with their default durability."""

import contextlib
import json
import shutil
import signal
import socket
import subprocess
import time
import urllib.request
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from .results import BenchError

HOST = "127.0.0.1"
MEMBERS = 3
ZOOKEEPER_JAR = Path("/usr/share/java/zookeeper.jar")
POSTGRES_SCRIPT = Path(__file__).resolve().parents[2] / "tests/support/postgres.sh"

# A member that does not serve yet has none.
Role = Literal["leader", "follower"] | None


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
        self.commands: list[Sequence[str | Path]] = []
        self.processes: list[subprocess.Popen[bytes]] = []
        self.ports: list[int] = []
        folder.mkdir()

    @staticmethod
    def installed() -> bool:
        raise NotImplementedError

    def start(self) -> None:
        raise NotImplementedError

    def role(self, port: int) -> Role:
        raise NotImplementedError

    def spawn(self, command: Sequence[str | Path]) -> None:
        self.commands.append(command)
        self.processes.append(self.launch(command))

    def launch(self, command: Sequence[str | Path]) -> subprocess.Popen[bytes]:
        with (self.folder / "log").open("ab") as log:
            guarded = ["setpriv", "--pdeathsig=TERM", *command]
            process = subprocess.Popen(guarded, stdout=log, stderr=log, cwd=self.folder, start_new_session=True)
        self.stack.callback(process.wait)
        self.stack.callback(process.terminate)
        return process

    def locate(self) -> str:
        """The addresses and the pids for redlock_bench, once every member serves.

        The leader comes first, which spares each request a hop. A member that a workload has killed is started again.
        """
        for member, process in enumerate(self.processes):
            if process.poll() == -signal.SIGKILL:
                self.processes[member] = self.launch(self.commands[member])
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline and all(process.poll() is None for process in self.processes):
            with contextlib.suppress(OSError):
                roles = [self.role(port) for port in self.ports]
                if "leader" in roles and None not in roles:
                    members = sorted(range(len(roles)), key=lambda member: roles[member] != "leader")
                    addresses = ",".join(f"{HOST}:{self.ports[member]}" for member in members)
                    return addresses + "/" + ",".join(str(self.processes[member].pid) for member in members)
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

    def role(self, port: int) -> Role:
        with socket.create_connection((HOST, port), timeout=5) as connection, connection.makefile("rb") as reply:
            connection.sendall(b"srvr")
            status = reply.read()
        return "leader" if b"Mode: leader" in status else "follower" if b"Mode: follower" in status else None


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

    def role(self, port: int) -> Role:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{HOST}:{port}/v3/maintenance/status", data=b"{}", timeout=5) as reply:
            status = json.load(reply)
        if "leader" not in status:
            return None
        return "leader" if status["leader"] == status["header"]["member_id"] else "follower"


class Postgres(Service):
    @staticmethod
    def installed() -> bool:
        return postgres_programs() is not None

    def start(self) -> None:
        self.ports = free_ports(1)
        self.spawn(["sh", POSTGRES_SCRIPT, self.folder, "-h", HOST, "-p", str(self.ports[0]), "--fsync=on", "--jit=on"])

    def role(self, port: int) -> Role:
        probe = [f"{postgres_programs()}/pg_isready", "--quiet", f"--host={HOST}", f"--port={port}"]
        return "leader" if subprocess.run(probe, check=False).returncode == 0 else None


SERVICES: dict[str, type[Service]] = {"zookeeper": ZooKeeper, "etcd": Etcd, "postgres": Postgres}
