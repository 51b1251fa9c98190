"""Services as containers."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from ..common import expect, output_of
from ..files import COMPOSE_FILES
from .backend import Backend
from .compose_project import ComposeProject, compose_program, engine_answers, remove_image
from .image import build_image


class ComposeBackend(Backend):
    listen_host = "0.0.0.0"

    def __init__(self, root: Path, extras: Sequence[str], redis_image: str | None) -> None:
        super().__init__(root, extras)
        expect(engine_answers(), "no Docker engine answers: start one, or use --backend process")
        self.name = f"redlock-chaos-{secrets.token_hex(4)}"  # Of the project and of its image.
        self._redis_image = redis_image
        variables = {
            "REDIS_IMAGE": redis_image or self.name,
            "CHAOS_IMAGE": self.name,
            "CHAOS_FOLDER": str(root),
            "CHAOS_USER": f"{os.getuid()}:{os.getgid()}",
        }
        self._project = ComposeProject(self.name, COMPOSE_FILES, variables)
        self._containers: dict[str, str] = {}
        self.description = f"Compose {output_of(*compose_program(), 'version', '--short').strip()}"

    def open(self, needs: Callable[[], Iterable[Path]]) -> None:
        build_image(self.name, self.root, needs(), with_redis=not self._redis_image)
        # Compose 1.29 lets a container share another's network only if that one is running, so the standbys come later.
        self._create(self.services)

    def close(self) -> None:
        try:
            self._project.remove()
        finally:
            remove_image(self.name)

    def share(self, file: Path) -> Path:
        copy = self.root / file.name
        return copy if copy.exists() else Path(shutil.copy(file, copy))

    def freeze(self, *services: str) -> None:
        self._docker("pause", services)

    def thaw(self, *services: str) -> None:
        self._docker("unpause", services)

    def address(self, service: str) -> tuple[str, int]:
        # The links also join the networks of the user's containers, where a short name may be one of theirs.
        return f"{service}.{self.name}_default", 6379

    def container(self, service: str) -> str:
        return self._containers[service]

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
        return set(self._project.containers())

    def _create(self, services: Sequence[str]) -> None:
        self._project.run("up", "--no-start", "--no-deps", *services)
        self._containers = self._project.containers("--all")

    def _docker(self, verb: str, services: Sequence[str]) -> None:
        # Compose itself takes a second to start, which is too slow for a fault.
        output_of("docker", verb, *(self._containers[service] for service in services))
