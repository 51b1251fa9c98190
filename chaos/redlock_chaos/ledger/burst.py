"""Runs worker/burst.cpp, and judges what it reports."""

import json
from dataclasses import dataclass

from ..common import NODES, PATIENCE
from ..files import BURST_PROGRAM
from .stage import Stage

HELD = 1000


@dataclass(frozen=True)
class Outcome:
    lost: int
    seconds: float
    endings: dict[str, int]  # How many calls ended as "granted", or with each error code.

    @property
    def is_good(self) -> bool:
        """A client that refuses every call has not passed."""
        return self.lost == 0 and set(self.endings) - {"overloaded"} == {"granted"}

    def __str__(self) -> str:
        endings = ", ".join(f"{count:,} {ending}" for ending, count in self.endings.items())
        return f"{endings} in {self.seconds:.1f} s; {self.lost:,} of {HELD:,} held leases lost"


def run_burst(stage: Stage, calls: int, permits: int = 0) -> Outcome:
    """Its client is new, and goes straight to the nodes, so that no proxy slows the burst down."""
    backend = stage.backend
    nodes = ",".join(f"{host}:{port}" for host, port in map(backend.address, NODES))
    prefix = f"burst{stage.random.getrandbits(31)}"  # The keys of an earlier burst may still be there.
    (backend.folder("burst") / "output").write_bytes(b"")
    backend.define("burst", [BURST_PROGRAM, prefix, *map(str, (HELD, calls, permits))], stage.settings_with(nodes))
    with stage.fault(NODES, "burst"):
        backend.start("burst")
        outcome = Outcome(**json.loads(backend.wait_for_line("burst", 0, PATIENCE + stage.ttl)))
    backend.kill("burst")
    stage.say(f"  {calls:,} calls for {'permits' if permits else 'locks'}: {outcome}")
    return outcome
