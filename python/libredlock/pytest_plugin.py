"""pytest loads this by itself once the package is installed."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from .testing import FakeNodes


@pytest.fixture
def fake_nodes() -> Iterator["FakeNodes"]:
    """Five new libredlock nodes in memory. Their clients are closed after the test."""
    from .testing import FakeNodes  # A build without Lua must fail only the tests that ask for this.

    with FakeNodes() as nodes:
        yield nodes
