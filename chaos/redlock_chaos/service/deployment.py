"""Where the user's service runs."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

from ..rig.stage import Rig
from .processes import ProcessReplica
from .replica import Replica

Variables = Mapping[str, str]


class Deployment(ABC):
    links_host = ""  # The name under which the service finds its links, if not that of this machine.

    @abstractmethod
    def open(self, rig: Rig, variables: Mapping[str, Variables]) -> None:
        """`variables` are those of each replica, and under GUEST those of everything else."""

    @abstractmethod
    def replica(self, name: str) -> Replica:
        """A new one that has not started."""

    def start_callers(self) -> None:  # noqa: B027
        """Starts what needs the replicas, once they have been started."""

    def check_variables(self) -> Variables:
        """What --check needs to reach the service's data."""
        return {}

    def failures(self) -> list[str]:
        """What has become of anything else that it started and that has failed, such as a load generator."""
        return []

    def close(self) -> None:  # noqa: B027
        """Also after an `open` that failed."""


class Command(Deployment):
    """A shell command on this machine."""

    def __init__(self, command: str) -> None:
        self._command = command

    def open(self, rig: Rig, variables: Mapping[str, Variables]) -> None:
        self._variables = variables

    def replica(self, name: str) -> Replica:
        return ProcessReplica(name, self._command, self._variables[name])
