"""The applications in services/, under real gunicorn and Celery."""

import contextlib
import http.client
import os
import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import PATIENCE, Server, eventually, output_of


@contextlib.contextmanager
def service(name, *arguments, **variables):
    command = ["setpriv", "--pdeathsig", "TERM", sys.executable, "-B", "-m", *arguments]
    environment = {**os.environ, "LOCK_NAME": name, **variables}
    with subprocess.Popen(command, cwd=Path(__file__).parent / "services", env=environment) as process:
        try:
            yield
        finally:
            process.terminate()
        assert process.wait(PATIENCE) == 0


@contextlib.contextmanager
def gunicorn(name, folder, *arguments):
    """Gives a function that fetches a page."""
    path = folder / "web.sock"

    def get(page):
        with contextlib.closing(http.client.HTTPConnection("localhost")) as connection:
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.connect(str(path))
            connection.request("GET", page)
            response = connection.getresponse()
            assert response.status == 200
            return response.read().decode()

    def listens():
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(path)) == 0

    options = {"PROMETHEUS_MULTIPROC_DIR": str(folder), "HOME": str(folder)}
    with service(name, "gunicorn", "--bind", f"unix:{path}", *arguments, "web:app", **options):
        eventually(listens)
        yield get


def waiting_processes(client, name):
    return {waiter.pid for waiter in client.inspect(name).waiters}


def test_preloaded_workers_lock_and_any_of_them_serves_the_metrics_of_all(client, name, tmp_path):
    arguments = "--preload", "--workers", "2", "--max-requests", "4"
    with ThreadPoolExecutor(4) as pool, gunicorn(name, tmp_path, *arguments) as get:
        with client.lock(name):
            answers = pool.map(get, ["/work"] * 12)
            eventually(lambda: len(waiting_processes(client, name)) == 2)
        fences, pids = zip(*map(str.split, answers), strict=True)
        assert len(set(fences)) == 12
        assert len(set(pids)) > 2, "the workers that replace the first ones must lock too"
        eventually(lambda: re.search(r'^redlock_acquires_total{outcome="acquired"} 12\.0$', get("/metrics"), re.M))


@pytest.mark.parametrize("preload", [["--preload"], []], ids=["preload", "no preload"])
def test_one_gevent_worker_answers_while_its_requests_wait(client, name, tmp_path, preload):
    with ThreadPoolExecutor(20) as pool, gunicorn(name, tmp_path, "--worker-class", "gevent", *preload) as get:
        with client.lock(name):
            answers = pool.map(get, ["/work"] * 20)
            eventually(lambda: get("/waiting") == "20")
        assert len(set(answers)) == 20
        eventually(lambda: "redlock_lease_hold_seconds_count 20.0" in get("/metrics"))


def test_the_children_of_a_prefork_celery_worker_lock(client, name, tmp_path):
    options = "--pool", "prefork", "--concurrency", "2", "--max-tasks-per-child", "2", "--without-mingle"
    with Server(tmp_path) as broker:
        url = f"redis+socket://{broker.socket}"
        source = f"""
            import celery
            app = celery.Celery(broker={url!r}, backend={url!r})
            with client.lock(name):
                results = [app.send_task("work", [number]) for number in range(6)]
                while len(client.inspect(name).waiters) < 2:
                    time.sleep(0.005)
            print(*[field for result in results for field in result.get()])
            del results
        """
        with service(name, "celery", "--quiet", "--app", "tasks", "worker", *options, BROKER=url, C_FORCE_ROOT="1"):
            fields = output_of(source, name)
    numbers, fences, pids = fields[0::3], fields[1::3], fields[2::3]
    assert numbers == list("012345") and len(set(fences)) == 6
    assert len(set(pids)) > 2, "the children that replace the first ones must lock too"
