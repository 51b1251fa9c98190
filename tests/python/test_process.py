"""Ctrl-C and exit, each in a process of its own."""

import signal

import libredlock
import pytest
from libredlock import _queue
from support import PATIENCE, eventually, has_waiter, is_clear, output_of, program


@pytest.mark.parametrize("wait", ["lock.acquire()", "asyncio.run(lock.acquire_async())"])
def test_ctrl_c_ends_a_wait(client, name, wait):
    with client.lock(name), program(f"lock = client.lock(name, wait=inf); {wait}", name) as process:
        eventually(lambda: has_waiter(client, name))
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=PATIENCE)[1].endswith("KeyboardInterrupt\n")
        assert not has_waiter(client, name)
    eventually(lambda: is_clear(client, name))


@pytest.mark.parametrize("is_taken", [False, True])
def test_an_interrupt_that_races_with_the_grant_leaves_no_key(client, name, monkeypatch, is_taken):
    take = _queue.Queue.take

    def interrupted(queue, result, timeout):
        take(queue, result, timeout) if is_taken else eventually(lambda: client.stats().held)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt) as caught:
        patch.setattr("libredlock._call.Queue", type("Interrupted", (_queue.Queue,), {"take": interrupted}))
        client.lock(name).acquire()
    eventually(lambda: is_clear(client, name))
    assert caught.traceback, "the frames must outlive the check, as they do in a handler"


def test_a_signal_handler_may_lock_and_cancel(client, name):
    source = """
        stop = libredlock.Cancel()
        def handle(*_):
            with client.lock(name + "other"):
                stop.fire()
        signal.signal(signal.SIGTERM, handle)
        try:
            client.campaign(name, cancel=stop).acquire()
        except libredlock.Cancelled:
            print("cancelled")
    """
    with client.lock(name), program(source, name) as process:
        eventually(lambda: has_waiter(client, name))
        process.terminate()
        assert process.communicate(timeout=PATIENCE) == ("cancelled\n", "")


def test_ctrl_c_during_the_exit_releases_no_lease(client, name):
    source = """
        from libredlock._connection import Connection
        close = Connection.close_now
        def interrupted(self):
            close(self)
            raise KeyboardInterrupt
        Connection.close_now = interrupted
        leases = [libredlock.Client.from_env().lock(f"{name}{i}").acquire() for i in range(2)]
    """
    with program(source, name) as process:
        assert "KeyboardInterrupt" in process.communicate(timeout=PATIENCE)[1]
    assert [client.inspect(f"{name}{i}").state for i in range(2)] == ["held", "held"]


@pytest.mark.parametrize(
    "step", ["lease.release()", "lease.__enter__()", "libredlock.Lease(lease._grant, None, False)"]
)
def test_a_daemon_thread_that_the_exit_overtakes_ends_in_silence(name, step):
    source = f"""
        def work():
            lease.wait_lost()
            print("overtaken")
            {step}
            print("went on")

        lease = client.lock(name).acquire()
        (thread := threading.Thread(target=work, daemon=True)).start()
        finish = libredlock._hooks.finish
        libredlock._hooks.finish = lambda: (thread.join(), finish())
    """
    assert output_of(source, name) == ["overtaken"]


def test_exit_with_leases_held_and_calls_pending(client, name):
    source = """
        def hold():
            with client.lock(name + "thread"):
                is_holding.set()
                threading.Event().wait()

        def generator():
            with client.lock(name + "generator"):
                yield

        lease = client.lock(name).acquire()
        is_holding = threading.Event()
        next(suspended := generator())
        for work in [
            hold,
            lease.wait_lost,
            client.lock(name, wait=inf).acquire,
            lambda: list(client.watch_leader(name)),
            lambda: asyncio.run(client.campaign(name).acquire_async()),
        ]:
            threading.Thread(target=work, daemon=True).start()
        is_holding.wait()  # The exit would release a grant that the thread had not taken yet.
        while client.stats().waiting != 2:
            time.sleep(0.005)
    """
    assert output_of(source, name) == []
    assert not has_waiter(client, name)
    for held in name, name + "thread", name + "generator":
        with pytest.raises(libredlock.Busy):
            client.lock(held).acquire()
