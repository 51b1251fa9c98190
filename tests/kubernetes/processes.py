"""The nodes and their clients as processes, for the tests that need no control plane."""

import contextlib
import json
import re
import secrets
import unittest

from local import reserve_port
from manifests import NODE, NODE_NAMES
from pod import Pod
from redlock_chaos.common import expect

PASSWORD = f"{secrets.token_hex()} #/&$'\\"
SECRET = {"password": PASSWORD + "\n"}
STAMP = "locks:__redlock__:stamp"
DAY = 86_400_000  # Milliseconds.


class Node(Pod):
    def __init__(self, stack, secret=SECRET):
        super().__init__(stack, NODE, secret)
        self.port = reserve_port(stack)
        # None of the manifests' users may do what an accident does.
        with self.file("/etc/lock-node/users.acl").open("a") as users:
            users.write("user tester on >tester ~* +@all\n")

    def start(self, *more):
        return super().start("--bind", "127.0.0.1", "--port", str(self.port), *more)

    def serve(self, *more):
        self.start(*more)
        self.wait_for("Redis to start", lambda: "Ready to accept" in self.log())
        return self

    def wait_until_ready(self):
        self.wait_for("readiness", lambda: self.passes("readiness"))

    def ask(self, *command, user="locker", password=PASSWORD):
        login = ["--user", user, "--pass", password, "--no-auth-warning"] if password else []
        return self.run("redis-cli", "-p", str(self.port), *login, *command).stdout.strip()

    def force(self, *command):
        return self.ask(*command, user="tester", password="tester")

    def info(self, field):
        return re.search(rf"^{field}:(\S+)", self.ask("INFO"), re.MULTILINE)[1]

    def stamp(self, watched=DAY, moves=0):
        """Writes what clients would have, had they watched it for so many milliseconds."""
        expect(self.ask("SET", STAMP, f"1 {self.info('run_id')}:{moves} 1 0 0 0 {watched}") == "OK", "SET failed")
        return self

    def watched(self):
        """In milliseconds."""
        return int(self.ask("GET", STAMP).rpartition(" ")[2] or 0)


class ProcessTest(unittest.TestCase):
    def setUp(self):
        self.stack = self.enterContext(contextlib.ExitStack())


class GroupTest(ProcessTest):
    """It has five nodes, which have not started yet."""

    settings = {}  # They take the place of the ConfigMap's.

    def setUp(self):
        super().setUp()
        self.nodes = [Node(self.stack) for _ in NODE_NAMES]
        for node in self.nodes:
            node.environment |= self.settings

    def client(self, template):
        ports = {name: node.port for name, node in zip(NODE_NAMES, self.nodes, strict=True)}
        pod = Pod(self.stack, template, SECRET, ports)
        pod.environment |= self.settings
        return pod

    def states(self, pod):
        """As a new process in that pod sees the nodes."""
        doctor = pod.run("redlock", "doctor", "--json")
        self.assertEqual(doctor.returncode, 0, doctor.stdout)
        return [node["state"] for node in json.loads(doctor.stdout)["nodes"]]
