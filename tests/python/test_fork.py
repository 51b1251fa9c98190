"""A client that was opened before a fork, each time in a process of its own."""

import pytest
from support import output_of

OUTCOME = """
        def outcome(call):
            try:
                call()
            except libredlock.Error as error:
                return type(error).__name__
"""

# uWSGI forks from C, so Python's hooks do not run.
FORKS = ["os.fork()", "ctypes.PyDLL(None).fork()"]


@pytest.mark.parametrize("fork", FORKS)
def test_a_child_reconnects_and_leaves_its_parents_lock_alone(name, fork):
    source = f"""{OUTCOME}
        import ctypes
        with client.lock(name) as lease:
            lease.wait_lost(0)
            libredlock._hooks.flush()
            if {fork} == 0:
                print(lease.valid, lease.wait_lost(), outcome(lease.release), outcome(client.lock(name).acquire))
                with client.lock(name + "own"):
                    print(client.inspect(name + "own").holders[0].pid == os.getpid(), client.stats().acquired)
                client.close()
                os._exit(0)
            print(os.wait()[1], lease.valid, client.inspect(name).state)
    """
    assert output_of(source, name) == ["False", "True", "Closed", "Busy", "True", "1", "0", "True", "held"]


def test_a_child_keeps_the_options_and_the_hook_and_so_does_its_own_child(name):
    source = """
        events = []
        own = libredlock.Client.from_env(key_prefix=name, on_event=events.append)
        lock = own.lock("job", payload="made before the fork")
        os.environ["REDLOCK_NODES"] = "no longer read"
        for generation in range(2):
            if os.fork():
                sys.exit(os.wait()[1])
            with lock as lease:
                while not client.inspect(name + "job").holders:
                    time.sleep(0.005)
                print(own.inspect("job").holders[0].payload.split()[0].decode())
                while lease.token not in [event.token for event in events]:
                    time.sleep(0.005)
    """
    assert output_of(source, name) == ["made", "made"]


def test_a_child_connects_only_if_it_calls_and_then_once(name):
    source = """
        def io_threads():
            names = []
            for thread in os.listdir("/proc/self/task"):
                with contextlib.suppress(OSError), open(f"/proc/self/task/{thread}/comm") as file:
                    names.append(file.read())
            return names.count("redlock-io\\n")

        def work(index):
            start.wait()
            client.lock(f"{name}{index}").acquire().release()

        import contextlib
        if os.fork() == 0:
            print(io_threads())
            start = threading.Barrier(8)
            threads = [threading.Thread(target=work, args=[index]) for index in range(8)]
            [thread.start() for thread in threads], [thread.join() for thread in threads]
            while io_threads() != 1:
                time.sleep(0.005)
            print(client.stats().acquired)
            sys.exit()
        print(os.wait()[1])
    """
    assert output_of(source, name) == ["0", "8", "0"]


@pytest.mark.parametrize("before, after", [("client.close()", ""), ("", "client.close()")])
def test_a_client_that_is_closed_stays_closed(name, before, after):
    source = f"""{OUTCOME}
        {before}
        if os.fork() == 0:
            {after}
            print(outcome(client.lock(name).acquire))
            sys.exit()
        print(os.wait()[1], outcome(lambda: client.lock(name).acquire().release()))
    """
    assert output_of(source, name) == ["Closed", "0", "Closed" if before else "None"]


def test_a_child_does_not_reenter_its_parents_lock(name):
    source = f"""{OUTCOME}
        with client.lock_reentrant(name):
            if os.fork() == 0:
                print(outcome(client.lock_reentrant(name).__enter__))
                sys.exit()
            print(os.wait()[1], client.inspect(name).state)
    """
    assert output_of(source, name) == ["Busy", "0", "held"]


def test_a_child_does_not_take_its_parents_result(name):
    source = """
        async def take():
            return await client.lock(name + "own").acquire_async()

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
            with client.lock(name, wait=inf):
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
