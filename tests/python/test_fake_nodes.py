"""Nodes in memory, on virtual time."""

import asyncio
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from math import inf

import libredlock
import pytest
import trio
from libredlock.testing import FakeNodes
from support import PATIENCE, ROOT, eventually, output_of, program


def test_it_has_the_methods_of_the_cpp_class():
    in_cpp = set(re.findall(r"^  (?:\S+ )+([a-z_]+)\(", (ROOT / "include/redlock/testing.hpp").read_text(), re.M))
    own = {name for name in vars(FakeNodes) if not name.startswith("_")}
    assert own - {"close"} == in_cpp - {"advance_to_next_timer"}


def test_a_wait_takes_only_virtual_time(fake_nodes):
    client = fake_nodes.open()
    fake_nodes.hold("cart", timedelta(minutes=3))
    with pytest.raises(libredlock.Busy):
        client.lock("cart", wait=60).acquire()
    assert fake_nodes.elapsed() == 60
    with client.lock("cart", wait=inf) as lease:
        assert 180 <= (granted := fake_nodes.elapsed()) <= 181
        assert not lease.wait_lost(3600)
        assert fake_nodes.elapsed() == pytest.approx(granted + 3600, abs=1e-6)
        assert fake_nodes.is_held("cart")
    assert not fake_nodes.is_held("cart")


@pytest.mark.parametrize("run", [lambda main: asyncio.run(main()), trio.run])
def test_so_does_the_wait_of_a_lone_task(fake_nodes, run):
    async def main():
        async with fake_nodes.open().lock("cart", wait=600):
            pass

    fake_nodes.hold("cart")
    with pytest.raises(libredlock.Busy):
        run(main)
    assert fake_nodes.elapsed() == 600


def test_another_task_gets_its_chance_to_release_or_to_advance(fake_nodes):
    async def main():
        client = fake_nodes.open()
        async with client.lock("cart"):
            short, long = [asyncio.create_task(client.lock("cart", wait=wait).acquire_async()) for wait in (600, 3600)]
            await asyncio.sleep(0.03)
            assert not short.done()
            fake_nodes.advance(600)
            with pytest.raises(libredlock.Busy):
                await short
            with pytest.raises(libredlock.Busy):  # The clock also moves by itself.
                await client.lock("cart", wait=0.05).acquire_async()
        await (await long).release_async()

    asyncio.run(main())


def test_another_thread_gets_its_chance_too(fake_nodes):
    client = fake_nodes.open()
    fake_nodes.hold("cart")
    with ThreadPoolExecutor() as pool:
        waiter = pool.submit(client.lock("cart", wait=3600).acquire)
        eventually(lambda: client.stats().waiting and fake_nodes.elapsed() > 0.02)
        fake_nodes.release("cart")
        waiter.result(PATIENCE).release()


def test_a_loss_is_complete_when_the_method_returns(fake_nodes):
    events = []
    client = fake_nodes.open(on_event=events.append)
    for _ in range(50):
        with pytest.raises(libredlock.Lost), client.lock("cart") as lease:
            fake_nodes.force_loss("cart")
            assert not lease.valid and not fake_nodes.is_held("cart")
            assert ("lost", lease.token) in [(event.kind, event.token) for event in events]


def test_a_hook_may_call_the_nodes(fake_nodes):
    seen = []
    with fake_nodes.open(on_event=lambda event: event.names and seen.append(fake_nodes.is_held("cart"))).lock("cart"):
        fake_nodes.advance(0)
        assert seen == [True]


def test_an_outage_loses_a_lease_and_ends(fake_nodes):
    client = fake_nodes.open()
    with pytest.raises(libredlock.Lost), client.lock("cart", ttl=10) as lease:
        fake_nodes.take_down(0), fake_nodes.take_down(1)
        fake_nodes.advance(60)
        assert lease.valid
        fake_nodes.take_down(2)
        assert lease.wait_lost()
        assert 60 < fake_nodes.elapsed() < 70
    with pytest.raises(libredlock.Unavailable):
        client.lock("other").acquire()
    fake_nodes.bring_up(2)
    client.lock("other").acquire().release()


def test_closing_the_nodes_closes_their_clients():
    with FakeNodes(1) as nodes:
        client = nodes.open(max_ttl=5)
        assert len(client.stats().nodes) == 1
    with pytest.raises(libredlock.Closed):
        client.lock("cart").acquire()


@pytest.mark.parametrize(
    ("words", "call"),
    [
        ("count is 0", lambda _: FakeNodes(0)),
        ("count is negative", lambda _: FakeNodes(-1)),
        ("no node 5", lambda nodes: nodes.take_down(5)),
        ("node is negative", lambda nodes: nodes.bring_up(-1)),
        ("empty", lambda nodes: nodes.hold("")),
        ("span", lambda nodes: nodes.hold("cart", 0)),
        ("span", lambda nodes: nodes.advance(-1)),
        ("max_ttl", lambda nodes: nodes.open(max_ttl=0)),
    ],
)
def test_a_bad_argument_names_its_cause(fake_nodes, words, call):
    with pytest.raises(libredlock.InvalidArgument, match=words):
        call(fake_nodes)


IMPORT = "from libredlock.testing import FakeNodes"


def test_ctrl_c_ends_a_wait_that_has_no_end(name):
    source = """
        (nodes := FakeNodes()).hold(name)
        signal.signal(signal.SIGALRM, lambda *_: nodes.elapsed() > 10 and print("waiting"))
        signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
        nodes.open().lock(name, wait=inf).acquire()
    """
    with program(source, name, IMPORT) as process:
        assert process.stdout.readline() == "waiting\n"
        process.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in process.communicate(timeout=PATIENCE)[1]


def test_a_forked_child_is_told_to_make_its_own(name):
    source = """
        own = (nodes := FakeNodes()).open()
        if os.fork() == 0:
            for call in own.lock(name).acquire, nodes.elapsed, FakeNodes().open().stats:
                try:
                    print(bool(call()))
                except libredlock.Closed as error:
                    print(str(error).split()[1])
            sys.exit()
        print(os.wait()[1])
    """
    assert output_of(source, name, IMPORT) == ["FakeNodes", "FakeNodes", "True", "0"]
