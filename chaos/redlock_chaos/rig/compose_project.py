"""A Compose project that no other run shares, so that all which has its label can be removed."""

import functools
import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..common import expect, output_of, succeeds


def engine_answers() -> bool:
    return succeeds("docker", "info")


@functools.cache
def compose_program() -> tuple[str, ...]:
    if succeeds("docker", "compose", "version"):
        return "docker", "compose"
    expect(shutil.which("docker-compose"), "Compose is not installed: install it, or use --backend process")
    return ("docker-compose",)


def remove_image(tag: str) -> None:
    if output_of("docker", "images", "--quiet", tag):
        output_of("docker", "rmi", "--force", tag)


class ComposeProject:
    def __init__(self, name: str, files: Sequence[Path], variables: Mapping[str, str] = {}) -> None:
        self._label = f"label=com.docker.compose.project={name}"
        # With these, a plain `docker compose` addresses this project.
        self.variables = {"COMPOSE_PROJECT_NAME": name, "COMPOSE_FILE": os.pathsep.join(map(str, files)), **variables}

    def run(self, *arguments: str) -> None:
        output_of(*compose_program(), *arguments, environment={**os.environ, **self.variables})

    def containers(self, *flags: str) -> dict[str, str]:
        """Their ids, by service. `flags` are those of `docker ps`."""
        template = '{{.Label "com.docker.compose.service"}} {{.ID}}'
        return dict(line.split() for line in self._list(*flags, "--format", template))

    def networks(self) -> list[str]:
        return output_of("docker", "network", "ls", "--filter", self._label, "--format", "{{.Name}}").split()

    def remove(self) -> None:
        # `down` alone would give each container ten seconds to stop, and cannot stop a paused one.
        if containers := self._list("--all", "--quiet"):
            output_of("docker", "rm", "--force", "--volumes", *containers)
        self.run("down", "--volumes")
        if networks := self.networks():  # A check that names a file of its own can make more.
            output_of("docker", "network", "rm", *networks)

    def _list(self, *flags: str) -> list[str]:
        return output_of("docker", "ps", "--filter", self._label, *flags).splitlines()
