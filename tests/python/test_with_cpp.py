"""Python and the C++ command on the same locks."""

import asyncio
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from math import inf

from support import COMMAND, PATIENCE


def test_holders_never_overlap_and_fences_rise(client, name, tmp_path):
    log = tmp_path / "log"
    turns = 8

    def note(word, fence):
        with log.open("a") as file:
            file.write(f"{word} {fence}\n")

    def in_cpp():
        script = 'echo "in $REDLOCK_FENCE" >>"$0"; sleep 0.002; echo "out $REDLOCK_FENCE" >>"$0"'
        subprocess.run([COMMAND, "run", "-q", name, "--", "sh", "-c", script, log], check=True, timeout=PATIENCE)

    def in_a_thread():
        with client.lock(name, wait=inf, fenced=True) as lease:
            note("in", lease.fence)
            time.sleep(0.002)  # A second holder needs time to show itself.
            note("out", lease.fence)

    async def in_a_task():
        async with client.lock(name, wait=inf, fenced=True) as lease:
            note("in", lease.fence)
            await asyncio.sleep(0.002)
            note("out", lease.fence)

    callers = [in_cpp, in_cpp, in_a_thread, lambda: asyncio.run(in_a_task())] * turns
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda caller: caller(), callers))

    lines = log.read_text().splitlines()
    fences = sorted({int(line.split()[1]) for line in lines})
    assert len(fences) == len(callers)
    assert lines == [f"{word} {fence}" for fence in fences for word in ("in", "out")]


def test_python_adopts_what_the_command_took(client, name):
    handle = subprocess.check_output([COMMAND, "acquire", name], text=True, timeout=PATIENCE)
    with client.adopt(handle) as lease:
        assert lease.name == name
        assert subprocess.run([COMMAND, "run", "-qn", name, "--", "true"], timeout=PATIENCE).returncode == 75
