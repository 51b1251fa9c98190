"""The manual's Python runs."""

import asyncio
import re

import libredlock
import pytest
import redis
from support import ROOT


def run_examples(**scope):
    for block in re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/python.md").read_text(), re.MULTILINE | re.DOTALL):
        exec(block, scope)
    return scope


def test_the_lock_and_the_leader_run():
    fences = []

    async def match_orders(fence):
        fences.append(fence)
        scope["client"].close()
        await asyncio.Event().wait()

    scope = run_examples(settle=fences.append, match_orders=match_orders)
    with pytest.raises(libredlock.Lost):
        asyncio.run(scope["lead"]())
    assert [fence > 0 for fence in fences] == [True, True]


def test_the_decorators_the_metrics_the_move_and_the_unit_test_run(servers, fake_nodes):
    fences = []
    scope = run_examples(settle=fences.append)
    with scope["client"], redis.Redis(unix_socket_path=str(servers[0].socket)) as old_server:
        scope["deduct"]()
        scope["charge"](old_server)
        assert len(fences) == 3 and all(fences)
        assert scope["count"](3) == 3
        assert scope["registry"].get_sample_value("redlock_acquires_total", {"outcome": "acquired"}) == 4
    scope["test_gives_up_after_a_minute"](fake_nodes)


def test_the_worker_serves_every_partition_and_hands_them_on():
    served, shutdown = set(), libredlock.Cancel()

    async def match_symbol(index, _fence):
        served.add(index)
        if len(served) == 64:
            shutdown.fire()

    scope = run_examples(settle=lambda _: None, match_symbol=match_symbol)
    with scope["client"] as client:
        asyncio.run(scope["work"](shutdown))
        assert not any(client.partitions("symbols", 64).owners())
