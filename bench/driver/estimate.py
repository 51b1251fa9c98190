"""The median of a sample, and how far it can be trusted."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    median: float
    interval: tuple[float, float] | None = None

    @property
    def margin(self) -> float | None:
        """Half the width of the interval, as a share of the median."""
        return (self.interval[1] - self.interval[0]) / 2 / self.median if self.interval and self.median else None


def estimate(values: Sequence[float]) -> Estimate | None:
    """The interval holds the true median with a chance of at least 95%, whatever the distribution of the values.

    Each value is as likely to be below that median as above it, so the binomial distribution says how many values may
    be left out at each end. Fewer than six values give no interval.
    """
    if not values:
        return None
    ordered, count = sorted(values), len(values)
    interval, ways = None, 0
    for left_out in range(count // 2):
        ways += math.comb(count, left_out)
        if 2 * ways / 2**count > 0.05:
            break
        interval = ordered[left_out], ordered[-1 - left_out]
    return Estimate(statistics.median(ordered), interval)
