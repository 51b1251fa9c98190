"""The wall clocks of nodes and of the ledger's workers, which tests/support/preload/shifted_clock.cpp shifts."""

import time
from collections.abc import Sequence
from pathlib import Path

from ..common import PATIENCE
from ..files import CLOCK_LIBRARY
from .backend import Backend


class Clocks:
    """All start out right. A clock keeps its shift when its service restarts."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        for service in backend.services:
            self._file(service).write_text("0")

    def environment(self, service: str) -> dict[str, str]:
        """What the service must start with, if its clock is to move."""
        return {"LD_PRELOAD": str(self._backend.share(CLOCK_LIBRARY)), "CLOCK_SHIFT_FILE": str(self._file(service))}

    def step(self, services: Sequence[str], seconds: int) -> None:
        drafts = {service: self._file(service).with_suffix(".new") for service in services}
        for service, draft in drafts.items():
            draft.write_text(str(self.shift(service) + seconds))
        for service, draft in drafts.items():
            draft.replace(self._file(service))

    def has_followed(self, service: str, reading: float) -> bool:
        """Whether what the service takes for the time now includes every step."""
        shift = self.shift(service)
        tolerance = min(max(abs(shift) / 2, 2), PATIENCE)  # A small step must not fit inside it.
        return abs(reading - time.time() - shift) < tolerance

    def shift(self, service: str) -> int:
        return int(self._file(service).read_text())

    def _file(self, service: str) -> Path:
        return self._backend.folder(service) / "clock"
