"""Runs the stock service under redlock-chaos, each time on a database of its own."""

import contextlib
import io
import os
import secrets
import shlex
import socket
import subprocess
import sys
import tarfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = Path(os.environ.get("REDLOCK_TEST_BUILD", ROOT / "build/release"))
PYTHON = shlex.join([sys.executable, "-B", str(HERE / "stock/stock.py")])
PROGRAMS = {"python": PYTHON, "c++": shlex.quote(str(BUILD / "tests/chaos/chaos_stock"))}
VARIABLES = {"PYTHONPATH": str(ROOT / "build/release/python")}


@contextlib.contextmanager
def as_processes(language, bug):
    """Gives the arguments of redlock-chaos, and its variables."""
    with socket.socket() as reserved:
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        command = ["setpriv", "--pdeathsig", "KILL", "redis-server", "--bind", "127.0.0.1", "--port", str(port)]
        with subprocess.Popen([*command, "--save", ""], stdout=subprocess.PIPE, text=True) as database:
            try:
                next(line for line in database.stdout if "Ready to accept" in line)
                yield (
                    ["--service", f"{PROGRAMS[language]} {bug}", "--check", f"{PYTHON} check"],
                    {**VARIABLES, "STOCK_DATABASE": f"127.0.0.1:{port}"},
                )
            finally:
                database.kill()


@contextlib.contextmanager
def on_compose(language, bug, image):
    check = f"{compose_program()} run --rm --no-deps -T stock {PYTHON} check"
    yield (
        ["--compose", str(HERE / "stock/compose.yml"), "--service", "stock", "--check", check],
        {
            **VARIABLES,
            "STOCK_IMAGE": image,
            "STOCK_CHECKOUT": str(ROOT),
            "STOCK_COMMAND": f"{PROGRAMS[language]} {bug}",
        },
    )


def compose_program():
    has_plugin = subprocess.run(["docker", "compose", "version"], capture_output=True).returncode == 0
    return "docker compose" if has_plugin else "docker-compose"


@contextlib.contextmanager
def empty_image():
    """It has only the links that lead into /usr."""
    tag, contents = f"redlock-test-{secrets.token_hex(4)}", io.BytesIO()
    with tarfile.open(fileobj=contents, mode="w") as archive:
        for name in ("bin", "lib", "lib64"):
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, f"usr/{name}"
            archive.addfile(link)
    subprocess.run(["docker", "import", "-", tag], input=contents.getvalue(), check=True, stdout=subprocess.DEVNULL)
    try:
        yield tag
    finally:
        subprocess.run(["docker", "rmi", tag], check=True, stdout=subprocess.DEVNULL)
