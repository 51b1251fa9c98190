"""The user's service, and all else in its Compose file, as containers beside the nodes."""

import json
import os
import shlex
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..common import GUEST, PATIENCE, Failure, output_of, succeeds, wait_for
from ..rig.compose_backend import ComposeBackend
from ..rig.compose_project import ComposeProject, compose_program, remove_image
from ..rig.stage import Rig
from . import compose_file
from .compose_file import GATE, freezer_of, service_of
from .deployment import Deployment, Variables
from .processes import launch, run_once
from .replica import Replica, describe

STEP_SECONDS = 1800  # For a build, a pull, or a database that is slow to turn healthy.


class ContainerReplica(Replica):
    def __init__(self, name: str, container: str, orders: int, stop_signal: int) -> None:
        super().__init__(name)
        self._container, self._orders, self.stop_signal = container, orders, stop_signal

    def freeze(self) -> None:
        os.write(self._orders, b"STOP\n")

    def thaw(self) -> None:
        os.write(self._orders, b"CONT\n")

    def has_made(self, host: str, pid: int) -> bool:
        return host.partition(".")[0] == self.name

    def _launch(self) -> "subprocess.Popen[bytes]":
        return launch("docker", "start", "--attach", self._container)

    def _send(self, number: int) -> bool:
        was_sent = succeeds("docker", "kill", f"--signal={int(number)}", self._container)
        self.thaw()
        return was_sent


class Containers(Deployment):
    links_host = "redlock-chaos-links"

    def __init__(self, file: Path, service: str) -> None:
        self._name = service
        self._model = compose_file.read(file, service)
        self._project: ComposeProject | None = None
        self._orders: dict[str, int] = {}
        self._images: list[str] = []
        self._joined: list[str] = []  # The networks that the links have joined.

    def open(self, rig: Rig, variables: Mapping[str, Variables]) -> None:
        backend = rig.backend
        assert isinstance(backend, ComposeBackend)
        replicas = [name for name in variables if name != GUEST]
        pipes = {replica: backend.root / f"{replica}.orders" for replica in replicas}
        for replica, pipe in pipes.items():
            os.mkfifo(pipe, 0o600)
            self._orders[replica] = os.open(pipe, os.O_RDWR)

        name, file = f"{backend.name}-service", backend.root / "service.json"
        self._model = compose_file.isolate(self._model, name)
        self._images = [each["image"] for each in self._model["services"].values() if "build" in each]
        model = compose_file.with_replicas(self._model, self._name, variables, pipes, backend.name)
        file.touch(0o600)  # It may hold passwords.
        file.write_text(json.dumps(model))
        self._project, self._links = ComposeProject(name, [file]), backend.container("links")

        if built := [key for key, each in model["services"].items() if "build" in each and self._is_wanted(key)]:
            self._compose("build", "--force-rm", *built)
        self._compose("up", "--detach", *map(freezer_of, replicas))
        self._compose("up", "--no-start", "--no-deps", *map(service_of, replicas))
        self._join_networks()
        self._compose("up", "--detach", GATE)
        self._join_networks()
        self._containers = self._project.containers("--all")
        for service in map(service_of, replicas):
            _connect_to_all(self._containers[service], model["services"][service], model["networks"])

    def replica(self, name: str) -> Replica:
        container = self._containers[service_of(name)]
        named = (_inspect(container)["Config"].get("StopSignal") or "TERM").upper()  # The image can name it too.
        number = int(named) if named.isdigit() else getattr(signal, f"SIG{named.removeprefix('SIG')}", signal.SIGTERM)
        return ContainerReplica(name, container, self._orders[name], number)

    def start_callers(self) -> None:
        assert self._project
        others = [key for key in self._model["services"] if key != self._name and self._is_wanted(key)]
        if missing := [key for key in others if key not in self._containers]:
            needs = [self._model["services"][key].get("depends_on", {}).get(self._name, {}) for key in missing]
            if any(need.get("condition") == "service_healthy" for need in needs):
                wait_for(f"{self._name} to turn healthy", self._replicas_have_started, lambda: None, STEP_SECONDS)
            self._compose("up", "--detach", "--no-deps", *missing)
            self._join_networks()
            self._containers = self._project.containers("--all")

    def check_variables(self) -> Variables:
        assert self._project
        return self._project.variables

    def failures(self) -> list[str]:
        assert self._project
        found = []
        for service, container in self._project.containers("--all").items():
            state = _inspect(container)["State"]
            if service in self._model["services"] and (state["ExitCode"] or _health(state) == "unhealthy"):
                _, log = run_once(f"docker logs --tail 5 {container}", {}, PATIENCE)
                ending = describe(state["ExitCode"]) if state["ExitCode"] else "is unhealthy"
                found.append(f"{service} {ending}: {' | '.join(log.last_words())}")
        return found

    def close(self) -> None:
        for orders in self._orders.values():
            os.close(orders)
        try:
            for network in self._joined:
                succeeds("docker", "network", "disconnect", "--force", network, self._links)
            if self._project:
                self._project.remove()
        finally:
            for image in self._images:
                remove_image(image)

    def _replicas_have_started(self) -> bool:
        """Or have failed to, which the scenario then reports."""
        states = [_inspect(self._containers[service_of(replica)])["State"] for replica in self._orders]
        is_created = any(state["Status"] == "created" and not state["Error"] for state in states)
        return not is_created and not any(state["Running"] and _health(state) == "starting" for state in states)

    def _join_networks(self) -> None:
        """Only the links join the user's networks, so no name of ours can hide one of the user's."""
        assert self._project
        for network in self._project.networks():
            if network not in self._joined:
                self._joined.append(network)
                _connect(self._links, network, [self.links_host])

    def _is_wanted(self, service: str) -> bool:
        """A service with a profile is not part of a plain `up`."""
        return service == self._name or not self._model["services"][service].get("profiles")

    def _compose(self, *arguments: str) -> None:
        """These can take long, so Ctrl-C must end them."""
        status, output = run_once(shlex.join([*compose_program(), *arguments]), self.check_variables(), STEP_SECONDS)
        if status != 0:
            raise Failure(f"Compose could not start your services: {'; '.join(self.failures() or output.last_words())}")


def _inspect(container: str) -> compose_file.Model:
    description: compose_file.Model = json.loads(output_of("docker", "inspect", container))[0]
    return description


def _health(state: compose_file.Model) -> str:
    return str((state.get("Health") or {}).get("Status"))


def _connect_to_all(container: str, service: compose_file.Model, networks: compose_file.Model) -> None:
    """Compose 1.29 gives a new container only one of its networks, and the others only if it starts that itself."""
    connected = _inspect(container)["NetworkSettings"]["Networks"]
    for key, settings in service["networks"].items():
        if networks[key]["name"] not in connected:
            _connect(container, networks[key]["name"], settings["aliases"])


def _connect(container: str, network: str, aliases: Sequence[str]) -> None:
    output_of("docker", "network", "connect", *(f"--alias={alias}" for alias in aliases), network, container)
