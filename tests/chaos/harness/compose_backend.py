"""Services as containers of a Compose project that no other run shares."""

import os
import secrets
import shutil
from collections.abc import Sequence
from pathlib import Path

from .backend import Backend
from .common import ROOT, SERVICES, STANDBY_OF, expect, output_of, succeeds
from .image import build_image


def engine_answers() -> bool:
    return succeeds("docker", "info")


def find_compose() -> list[str]:
    if succeeds("docker", "compose", "version"):
        return ["docker", "compose"]
    expect(shutil.which("docker-compose"), "Compose is not installed: install it, or use --backend process")
    return ["docker-compose"]


class ComposeBackend(Backend):
    listen_host = "0.0.0.0"

    def __init__(self, root: Path, redis_image: str | None) -> None:
        super().__init__(root)
        expect(engine_answers(), "no Docker engine answers: start one, or use --backend process")
        self._program = find_compose()
        self._project = f"redlock-chaos-{secrets.token_hex(4)}"  # It also names the image.
        self._redis_image = redis_image or self._project
        self._containers: dict[str, str] = {}
        self.description = f"Compose {output_of(*self._program, 'version', '--short').strip()}"

    def open(self) -> None:
        build_image(self._project, self.root)
        # Compose 1.29 lets a container share another's network only if that one is running, so the standbys come later.
        self._create([service for service in SERVICES if service not in STANDBY_OF.values()])

    def close(self) -> None:
        try:
            # `down` alone would give each container ten seconds to stop, and cannot stop a paused one.
            if containers := self._list("--all"):
                output_of("docker", "rm", "--force", "--volumes", *containers.values())
            self._compose("down", "--volumes")
        finally:
            if output_of("docker", "images", "--quiet", self._project):
                output_of("docker", "rmi", "--force", self._project)

    def share(self, file: Path) -> Path:
        copy = self.root / file.name
        return copy if copy.exists() else Path(shutil.copy(file, copy))

    def freeze(self, *services: str) -> None:
        self._docker("pause", services)

    def thaw(self, *services: str) -> None:
        self._docker("unpause", services)

    def address(self, service: str) -> tuple[str, int]:
        return service, 6379

    def ip(self, service: str) -> str:
        template = "{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}"
        return output_of("docker", "inspect", "--format", template, self._containers[service]).strip()

    def _start(self, services: Sequence[str]) -> None:
        if missing := [service for service in services if service not in self._containers]:
            self._create(missing)
        self._docker("start", services)

    def _kill(self, services: Sequence[str]) -> None:
        self._docker("kill", services)
        self._docker("wait", services)

    def _alive(self) -> set[str]:
        return set(self._list())

    def _create(self, services: Sequence[str]) -> None:
        self._compose("up", "--no-start", "--no-deps", *services)
        self._containers = self._list("--all")

    def _docker(self, verb: str, services: Sequence[str]) -> None:
        # Compose itself takes a second to start, which is too slow for a fault.
        output_of("docker", verb, *(self._containers[service] for service in services))

    def _list(self, *flags: str) -> dict[str, str]:
        """The project's containers, by service."""
        label = f"label=com.docker.compose.project={self._project}"
        template = '{{.Label "com.docker.compose.service"}} {{.ID}}'
        lines = output_of("docker", "ps", *flags, "--filter", label, "--format", template).splitlines()
        return dict(line.split() for line in lines)

    def _compose(self, *arguments: str) -> None:
        environment = {
            **os.environ,
            "REDIS_IMAGE": self._redis_image,
            "CHAOS_IMAGE": self._project,
            "CHAOS_FOLDER": str(self.root),
            "CHAOS_USER": f"{os.getuid()}:{os.getgid()}",
        }
        files = (f"--file={ROOT}/docker-compose.yml", f"--file={ROOT}/tests/chaos/compose.yml")
        output_of(*self._program, f"--project-name={self._project}", *files, *arguments, environment=environment)
