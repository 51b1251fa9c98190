"""Prints what the fence kit adds to one client's transfers. Short slices take turns, so that noise hits all alike."""

import argparse
import random
import statistics
import time
import uuid

import stores

STORES = {"postgres": stores.postgres, "mariadb": stores.mariadb, "redis": stores.redis_script}
WAYS = [stores.PLAIN, stores.BARE, stores.ENTER, stores.ENTER_ONCE, stores.ENTER_TWO]
SLICE = 20


def time_slice(transfer: stores.Transfer, way: str) -> float:
    """The mean time of a transfer, in microseconds."""
    orders = []
    first_fence = time.time_ns() // 1000
    for number in range(SLICE):
        payer, payee = random.sample(range(stores.ACCOUNTS), 2)
        orders.append(stores.Order(uuid.uuid4().hex, payer, payee, first_fence + number))
    start = time.perf_counter()
    for order in orders:
        transfer(way, order)
    return (time.perf_counter() - start) / SLICE * 1e6


def measure(transfer: stores.Transfer, seconds: float) -> list[dict[str, float]]:
    """Each round has one slice of each way, in a random order."""
    rounds: list[dict[str, float]] = []
    end = time.monotonic() + seconds
    while time.monotonic() < end or len(rounds) < 4:
        rounds.append({way: time_slice(transfer, way) for way in random.sample(WAYS, len(WAYS))})
    return rounds


def added(rounds: list[dict[str, float]], way: str) -> str:
    micros = statistics.median(times[way] - times[stores.PLAIN] for times in rounds)
    low, median, high = statistics.quantiles(times[way] / times[stores.PLAIN] - 1 for times in rounds)
    return f"{micros:+.0f} µs, {median:+.0%} ({low:.0%} to {high:.0%})"


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench-kit")
    parser.add_argument("--seconds", type=float, default=10, help="for each row")
    parser.add_argument("stores", nargs="*")
    arguments = parser.parse_args()
    if unknown := set(arguments.stores) - set(STORES):
        parser.error(f"unknown store {unknown.pop()}. Choose from: {', '.join(STORES)}")

    print(f"Medians of rounds of {SLICE} transfers each way, with the quartiles in brackets.\n")
    print("| Store | Commit | Rounds |", " | ".join(way.capitalize() for way in WAYS), "|")
    print("|---|---|--:|" + "--:|" * len(WAYS))
    for store in arguments.stores or STORES:
        for durable in (True, False):
            with STORES[store](durable) as transfer:
                measure(transfer, arguments.seconds / 5)  # Warms the caches, and gives the names their rows.
                rounds = measure(transfer, arguments.seconds)
            plain = statistics.median(times[stores.PLAIN] for times in rounds)
            cells = [store, "durable" if durable else "no fsync", str(len(rounds)), f"{plain:.0f} µs"]
            print("|", " | ".join(cells + [added(rounds, way) for way in WAYS[1:]]), "|", flush=True)


if __name__ == "__main__":
    main()
