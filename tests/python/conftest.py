import contextlib
import os
import uuid

import libredlock
import pytest
from support import PATIENCE, Server


@pytest.fixture(scope="session", autouse=True)
def servers(tmp_path_factory):
    with contextlib.ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        started = [stack.enter_context(Server(tmp_path_factory.mktemp("node"))) for _ in range(3)]
        for variable in [*os.environ]:
            if variable.startswith("REDLOCK_"):
                patch.delenv(variable)
        patch.setenv("REDLOCK_NODES", ",".join(server.address for server in started))
        patch.setenv("REDLOCK_RESTART_GUARD", "0")
        patch.setenv("REDLOCK_NODE_TIMEOUT", "10s")  # A busy machine must not look like an outage.
        yield started


def ready_client():
    with libredlock.Client.from_env() as client:
        client.wait_ready(PATIENCE)
        yield client


client = pytest.fixture(ready_client, name="client")
other = pytest.fixture(ready_client, name="other")


@pytest.fixture
def name():
    return uuid.uuid4().hex
