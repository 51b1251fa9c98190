"""gevent and eventlet, each time in a process of its own."""

import signal

import pytest
from support import PATIENCE, eventually, has_waiter, output_of, paused, program

QUIET = "import warnings; warnings.simplefilter('ignore');"  # Both warn of patching late, and eventlet of itself.
GEVENT = f"{QUIET} import gevent as green, gevent.monkey; join = lambda it: it.get(); patch = gevent.monkey.patch_all"
EVENTLET = f"{QUIET} import eventlet as green; join = lambda it: it.wait(); patch = green.monkey_patch"

libraries = pytest.mark.parametrize("library", [GEVENT, EVENTLET], ids=["gevent", "eventlet"])


@libraries
@pytest.mark.parametrize(("early", "late"), [("; patch()", ""), ("", "patch()"), ("", "")])
def test_a_waiter_lets_other_greenlets_run(name, library, early, late):
    source = f"""
        {late}
        lock, fences = client.lock(name, wait=inf, fenced=True), []

        @lock
        def work():
            green.sleep(0)
            fences.append(lock.lease.fence)

        with lock as lease:
            descriptors = len(os.listdir("/proc/self/fd"))
            workers = [green.spawn(work) for _ in range(200)]
            while client.stats().waiting < 200:
                lease.wait_lost(0.005)
            print(len(os.listdir("/proc/self/fd")) < descriptors + 20)
        [join(worker) for worker in workers]
        print(len(fences), fences == sorted(set(fences)))
        {late and "os._exit(0)  # Python complains when any thread ends that is older than the patches."}
    """
    assert output_of(source, name, library + early) == ["True", "200", "True"]


@libraries
def test_a_timeout_or_a_kill_ends_a_wait_and_hooks_run_in_the_hub(client, name, library):
    source = """
        import queue
        events = queue.Queue()
        own = libredlock.Client.from_env(on_event=events.put)
        waiter = green.spawn(own.lock(name, wait=inf).acquire)
        while not own.inspect(name).waiters:
            pass
        waiter.kill()
        with green.Timeout(0.05, False):
            own.lock(name, wait=inf).acquire()
        for _ in range(2):
            print(type(next(event for event in iter(events.get, None) if event.names).error).__name__)
        print(own.stats().waiting)
    """
    with client.lock(name):
        assert output_of(source, name, library + "; patch()") == ["Cancelled", "Cancelled", "0"]


@libraries
def test_each_greenlet_is_a_caller_of_its_own(name, library):
    source = """
        def enter():
            try:
                with client.lock_reentrant(name):
                    return "entered"
            except libredlock.Busy:
                return "busy"

        @client.lock_reentrant(name)
        def hold():
            print(enter(), join(green.spawn(enter)))

        hold(), join(green.spawn(hold))
    """
    assert output_of(source, name, library) == ["entered", "busy"] * 2


@libraries
def test_a_close_that_waits_for_the_nodes_lets_others_run(servers, name, library):
    source = """
        client.wait_ready(inf)
        lease = client.lock(name).acquire()
        print("held"), sys.stdin.readline()
        releasing = green.spawn(lease.__exit__, None, None, None)
        while lease.valid:
            green.sleep(0)
        closing = green.spawn(client.close)
        green.sleep(0), green.sleep(0)
        print("closed" if closing.dead else "closing")
        join(closing)
    """
    with program(source, name, library + "; patch()") as process:
        assert process.stdout.readline() == "held\n"
        with paused(servers):
            print(file=process.stdin, flush=True)
            assert process.stdout.readline() == "closing\n"
        assert process.wait(PATIENCE) == 0


@libraries
def test_ctrl_c_ends_a_wait(client, name, library):
    with client.lock(name), program("client.lock(name, wait=inf).acquire()", name, library + "; patch()") as process:
        eventually(lambda: has_waiter(client, name))
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=PATIENCE)[1].endswith("KeyboardInterrupt\n")


@libraries
def test_a_greenlet_that_waits_during_a_fork_is_served_only_in_the_parent(name, library):
    source = """
        def wait():
            try:
                with client.lock(name, wait=inf):
                    return "granted"
            except libredlock.Closed:
                return "closed"

        with client.lock(name):
            waiter = green.spawn(wait)
            while not client.inspect(name).waiters:
                pass
            if (child := os.fork()) == 0:
                with client.lock(name + "own"):
                    print(join(waiter))
                os._exit(0)
            print(os.waitpid(child, 0)[1])
        print(join(waiter))
    """
    assert output_of(source, name, library + "; patch()") == ["closed", "0", "granted"]


@pytest.mark.parametrize(
    ("library", "fork", "first_call"),
    [
        (GEVENT, "ctypes.PyDLL(None).fork() or green.reinit()", "take(0)"),
        (GEVENT, "os.fork()", "green.get_hub().threadpool.apply(take, [0])"),
        (GEVENT, "os.fork()", "[join(each) for each in [green.spawn(take, index) for index in range(50)]]"),
        (EVENTLET, "os.fork()", "importlib.import_module('eventlet.tpool').execute(take, 0)"),
    ],
    ids=["after a fork from C", "from gevent's pool", "from many greenlets", "from eventlet's pool"],
)
def test_a_childs_first_call_connects_once_and_its_events_arrive(name, library, fork, first_call):
    source = f"""
        import ctypes, importlib
        def take(index):
            own.lock(f"{{name}}{{index}}").acquire().release()

        def count(options):
            opened.append(options)
            return copy(options)

        events, opened, copy = [], [], libredlock._options.copy_for_client
        own = libredlock.Client.from_env(on_event=events.append)
        own.wait_ready(inf)
        libredlock._options.copy_for_client = count
        if child := {fork}:
            sys.exit(ctypes.CDLL(None).waitpid(child, None, 0) and 0)
        {first_call}
        take("last")
        while name + "last" not in [event.name for event in events]:
            green.sleep(0.005)
        print(len(opened) == 1)
        os._exit(0)
    """
    assert output_of(source, name, library + "; patch()") == ["True"]


def test_gevents_hub_ends_when_the_work_is_done(name):
    source = """
        green.spawn(lambda: client.lock(name).acquire().release())
        print(green.wait(), client.stats().released)
    """
    assert output_of(source, name, GEVENT + "; patch()") == ["True", "1"]


@libraries
def test_fake_nodes_give_a_greenlet_its_turn(name, library):
    source = """
        from libredlock.testing import FakeNodes
        with FakeNodes() as nodes:
            own = nodes.open()
            nodes.hold(name)
            waiter = green.spawn(own.lock(name, wait=3600).acquire)
            while not own.stats().waiting:
                green.sleep(0)
            nodes.release(name)
            join(waiter).release()
            print(nodes.elapsed() < 60)
    """
    assert output_of(source, name, library + "; patch()") == ["True"]
