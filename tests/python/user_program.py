"""tests/python/run checks this with mypy, which fails if a marked mistake is not found or an unmarked one is."""

from datetime import timedelta
from typing import assert_type

import libredlock
from libredlock.reports import Leader
from libredlock.testing import FakeNodes


async def main() -> None:
    client = libredlock.Client.from_env(restart_guard=True, expiry="watched")
    with client.lock("order:1", ttl=timedelta(seconds=10), wait=0.5, fenced=True) as lease:
        assert_type(lease.fence, int)
    async with client.semaphore(b"pool", 3) as permit:
        assert_type(await permit.wait_lost_async(1), bool)
    async for leader in client.watch_leader("matcher"):
        assert_type(leader, Leader | None)
    async for partition in client.partitions("symbols", 64, ttl=5).run():
        assert_type(partition.index, int)

    @FakeNodes().open().lock_reentrant("job", cancel_on_loss=True)
    async def job(count: int) -> str:
        return str(count)

    assert_type(await job(1), str)

    await job("one")  # type: ignore[arg-type]
    client.lock("order:1", ttl="10s")  # type: ignore[arg-type]
    client.lock("order:1", timeout=1)  # type: ignore[call-arg]
    client.campaign("matcher", fenced=False)  # type: ignore[call-arg]
    libredlock.Client.from_env(expiry="never")  # type: ignore[arg-type]
    client.stats().held = 0  # type: ignore[misc]
