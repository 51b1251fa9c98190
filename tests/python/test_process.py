"""Ctrl-C, fork and exit, each in a process of its own."""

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

    def interrupted(queue, result):
        take(queue, result) if is_taken else eventually(lambda: client.stats().held)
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


def test_a_child_leaves_its_parents_lock_alone(name):
    source = """
        def outcome(call):
            try:
                call()
            except libredlock.Error as error:
                return type(error).__name__

        with client.lock(name) as lease:
            lease.wait_lost(0)
            if os.fork() == 0:
                own = libredlock.Client.from_env()
                print(lease.valid, lease.wait_lost(), outcome(client.lock("any").acquire))
                print(outcome(own.lock(name).acquire), outcome(lambda: own.lock(name + "own").acquire().release()))
                sys.exit()
            print(os.wait()[1], lease.valid, client.inspect(name).state)
    """
    assert output_of(source, name) == ["False", "True", "Closed", "Busy", "None", "0", "True", "held"]


def test_a_child_does_not_take_its_parents_result(name):
    source = """
        async def take():
            return await libredlock.Client.from_env().lock(name + "own").acquire_async()

        loop = asyncio.new_event_loop()
        waiting = client.lock(name).acquire_async()
        async def start():
            waiting.send(None)
        loop.run_until_complete(start())
        while not client.stats().held:
            time.sleep(0.005)
        if os.fork() == 0:
            print((own := asyncio.run(take())).valid)
            waiting.close()
            sys.exit()
        print(os.wait()[1], client.inspect(name).state)
        loop.run_until_complete(asyncio.sleep(0.001))
        try:
            waiting.send(None)
        except StopIteration as result:
            print((lease := result.value).valid)
    """
    assert output_of(source, name) == ["True", "0", "held", "True"]


def test_multiprocessing_forks_while_threads_lock(name):
    source = """
        import multiprocessing

        def churn(key):
            while True:
                with client.lock(key, wait=inf):
                    pass

        def work():
            with libredlock.Client.from_env() as own, own.lock(name, wait=inf):
                pass

        for i in range(2):
            threading.Thread(target=churn, args=[f"{name}{i}"], daemon=True).start()
        children = [multiprocessing.get_context("fork").Process(target=work) for _ in range(8)]
        for child in children:
            child.start()
        for child in children:
            child.join()
            print(child.exitcode)
    """
    assert output_of(source, name) == ["0"] * 8


def test_ctrl_c_during_the_exit_releases_no_lease(client, name):
    source = """
        close = libredlock.Client.close
        def interrupted(self):
            close(self)
            raise KeyboardInterrupt
        libredlock.Client.close = interrupted
        leases = [libredlock.Client.from_env().lock(f"{name}{i}").acquire() for i in range(2)]
    """
    with program(source, name) as process:
        assert "KeyboardInterrupt" in process.communicate(timeout=PATIENCE)[1]
    assert [client.inspect(f"{name}{i}").state for i in range(2)] == ["held", "held"]


@pytest.mark.parametrize("step", ["lease.release()", "lease.__enter__()", "libredlock.Lease(lease._grant, client)"])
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
                threading.Event().wait()

        def generator():
            with client.lock(name + "generator"):
                yield

        lease = client.lock(name).acquire()
        next(suspended := generator())
        for work in [
            hold,
            lease.wait_lost,
            client.lock(name, wait=inf).acquire,
            lambda: list(client.watch_leader(name)),
            lambda: asyncio.run(client.campaign(name).acquire_async()),
        ]:
            threading.Thread(target=work, daemon=True).start()
        while (client.stats().held, client.stats().waiting) != (3, 2):
            time.sleep(0.005)
    """
    assert output_of(source, name) == []
    assert not has_waiter(client, name)
    for held in name, name + "thread", name + "generator":
        with pytest.raises(libredlock.Busy):
            client.lock(held).acquire()
