"""Bad input, and the options of a client."""

import copy
import os
import pickle
from datetime import timedelta
from fractions import Fraction
from math import inf, nan

import libredlock
import pytest
from libredlock import _arguments, _options
from libredlock._native import lib
from support import PATIENCE, Server


@pytest.mark.parametrize(
    ("given", "milliseconds"),
    [(0, 0), (1e-12, 1), (0.0011, 2), (1.1, 1100), (4.03, 4030), (Fraction(1, 2), 500), (timedelta(microseconds=1), 1)],
)
def test_a_span_is_rounded_up(given, milliseconds):
    assert _arguments.span("ttl", given) == milliseconds


@pytest.mark.parametrize(
    "value", [nan, -1e-9, -inf, inf, 1e300, pytest.param(10**400, id="huge"), timedelta.max, timedelta(-1), 0, 61]
)
def test_a_bad_ttl_is_a_value_error(client, name, value):
    with pytest.raises(ValueError, match="ttl") as caught:
        client.lock(name, ttl=value).acquire()
    assert isinstance(caught.value, libredlock.InvalidArgument)


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (TypeError, "ttl has the type bool", lambda client: client.lock("a", ttl=True)),
        (TypeError, "wait has the type str", lambda client: client.lock("a", wait="1")),
        (TypeError, "fenced has the type str", lambda client: client.lock("a", fenced="no")),
        (TypeError, "'timeout' is not an option", lambda client: client.lock("a", timeout=1)),
        (TypeError, "'auto_renew' is not an option", lambda client: client.campaign("a", auto_renew=False)),
        (TypeError, "name has the type int", lambda client: client.lock(7)),
        (TypeError, "list of names", lambda client: client.lock_all("abc")),
        (TypeError, "list of names", lambda client: client.lock_all(b"abc")),
        (TypeError, "permits has the type float", lambda client: client.semaphore("a", 2.0)),
        (TypeError, "Cancel", lambda client: client.watch_leader("a", cancel=True)),
        (TypeError, "pickled", copy.copy),
        (TypeError, "nodes has the type NoneType", lambda _: libredlock.Client(None)),
        (ValueError, "node", lambda _: libredlock.Client([])),
        (ValueError, "classic", lambda _: libredlock.Client.from_env(expiry="never")),
        (ValueError, "drift_factor", lambda _: libredlock.Client.from_env(drift_factor=nan)),
        (ValueError, "empty", lambda client: client.lock("").acquire()),
        (ValueError, "empty", lambda client: list(client.watch_leader(""))),
        (ValueError, "0 names", lambda client: client.lock_all([]).acquire()),
        (ValueError, "surrogate", lambda client: client.lock("\ud800")),
        (ValueError, "permits", lambda client: client.semaphore("a", 2**32 + 1)),
        (ValueError, "zero byte", lambda client: client.adopt("a\0b")),
        (ValueError, "fence", lambda client: client.lock_shared("a", fenced=True).acquire()),
    ],
)
def test_bad_input_names_its_cause(client, error, words, call):
    with pytest.raises(error, match=words):
        call(client)


@pytest.mark.parametrize(
    "nodes",
    [
        {"host": "127.0.0.1", "port": 6379, "password": "secret"},
        [{"host": "127.0.0.1", "port": 6379, "password": "secret"}],
        [("127.0.0.1", 6379)],
        ("127.0.0.1", 6379),
        {object()},
    ],
)
def test_nodes_in_the_form_of_another_library_get_the_right_form(nodes):
    for make in libredlock.Client, libredlock.Client.from_env:
        with pytest.raises(TypeError, match=r'such as \["10.0.0.1:6379", "rediss://') as caught:
            make(nodes)
        assert "secret" not in str(caught.value)


def test_every_c_option_is_a_typed_keyword():
    def setters(prefix):
        return {name.removeprefix(prefix) for name in dir(lib) if name.startswith(prefix)}

    client_options = setters("redlock_options_set_") - {"nodes", "on_log"}
    assert client_options == set(_options.CLIENT) == set(libredlock.ClientOptions.__annotations__)
    assert setters("redlock_lock_options_set_") == set(_options.LOCK) - {"cancel_on_loss"}
    assert set(_options.LOCK) == set(libredlock.LockOptions.__annotations__)


def test_options_reach_the_library(client, name):
    options = dict(key_prefix=name, max_ttl=5, expiry=" Classic", drift_factor=0.5, allow_eviction=False)
    own = libredlock.Client(os.environ["REDLOCK_NODES"], restart_guard=False, **options)
    with own, own.lock("a", wait=PATIENCE, ttl=None, stop_margin=0, outage_wait=inf, max_hold=inf) as lease:
        assert lease.remaining <= 2.5
        assert client.inspect(name + "a").holders[0].token == lease.token
        with pytest.raises(TypeError, match="detach"):
            pickle.dumps(lease)


def test_arguments_override_the_environment(tmp_path_factory, name):
    server = Server(tmp_path_factory.mktemp("node"))
    with server, libredlock.Client.from_env([server.address], restart_guard=True) as own:
        with pytest.raises(libredlock.Unavailable):
            own.lock(name).acquire()
        assert [node.state for node in own.stats().nodes] == ["guarded"]


def test_a_password_works_and_is_never_shown(tmp_path_factory, caplog):
    folder = tmp_path_factory.mktemp("node")
    (folder / "password").write_text("right-secret\n")
    with Server(folder, "--requirepass", "right-secret") as server:
        with libredlock.Client.from_env(server.address, password_file=folder / "password") as own:
            own.wait_ready(PATIENCE)
        with libredlock.Client.from_env(f"unix://:wrong-secret@{server.socket}") as own:
            with pytest.raises(libredlock.Misconfigured) as refused:
                own.wait_ready(PATIENCE)
            with pytest.raises(ValueError) as unread:
                libredlock.Client(f"unix://:wrong-secret@{server.socket}\0")
            shown = [own, own.stats(), own.diagnose(), refused.value, refused.value.nodes, unread.value, caplog.text]
    assert "secret" not in repr(shown)
