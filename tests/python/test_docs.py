"""The manual's Python runs."""

import asyncio
import re

import libredlock
import pytest
from support import ROOT


def test_the_examples_run():
    fences = []

    async def match_orders(fence):
        fences.append(fence)
        scope["client"].close()

    scope = {"settle": fences.append, "match_orders": match_orders}
    for block in re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/python.md").read_text(), re.MULTILINE | re.DOTALL):
        exec(block, scope)
    with pytest.raises(libredlock.Lost):
        asyncio.run(scope["lead"]())
    assert [fence > 0 for fence in fences] == [True, True]
