"""The containers' own commands, settings and probes, on real processes."""

import contextlib
import json
import re
import secrets
import signal
import socket
import unittest

from harness.common import PATIENCE, expect, now, wait_for
from local import reserve_port
from manifests import JOB, NODE, NODE_NAMES, SERVICE
from pod import Pod

PASSWORD = f"{secrets.token_hex()} #/&$'\\"
SECRET = {"password": PASSWORD + "\n"}


class Node(Pod):
    def __init__(self, stack, secret=SECRET):
        super().__init__(stack, NODE, secret)
        self.port = reserve_port(stack)

    def start(self, *more):
        super().start("--bind", "127.0.0.1", "--port", str(self.port), *more)

    def serve(self, *more):
        self.start(*more)
        self.wait_for("Redis to start", lambda: "Ready to accept" in self.log())
        return self

    def wait_for(self, what, probe, limit=PATIENCE):
        return wait_for(what, probe, lambda: expect(self.process.poll() is None, self.log()), limit)

    def ask(self, *command, password=PASSWORD):
        login = ["--user", "locker", "--pass", password, "--no-auth-warning"] if password else []
        return self.run("redis-cli", "-p", str(self.port), *login, *command).stdout.strip()


class ProcessTest(unittest.TestCase):
    def setUp(self):
        self.stack = self.enterContext(contextlib.ExitStack())


class NodeTest(ProcessTest):
    def test_only_the_passwords_of_the_secret_open_it(self):
        node = Node(self.stack, {**SECRET, "next": "\ufeff second \r\n\r\n"}).serve()
        for password in (PASSWORD, "second"):
            self.assertEqual(node.ask("SET", "locks:a", "1", password=password), "OK")
        self.assertIn("NOAUTH", node.ask("GET", "locks:a", password=None))
        self.assertIn("WRONGPASS", node.ask("GET", "locks:a", password="wrong"))
        for user in ("default", "probe"):
            self.assertIn("WRONGPASS", node.ask("AUTH", user, PASSWORD, password=None))
        self.assertIn("NOPERM", node.ask("FLUSHALL"))
        self.assertNotIn(PASSWORD, node.log() + (node.folder / "users.acl").read_text())

    def test_it_does_not_start_without_a_usable_password(self):
        for secret in ({}, {"password": " \n"}, {**SECRET, "next": "two\nlines"}):
            node = Node(self.stack, secret)
            node.start()
            self.assertNotEqual(node.process.wait(PATIENCE), 0)
            self.assertNotIn("Redis", node.log())

    def test_a_full_node_evicts_nothing_and_is_alive_within_its_limit(self):
        node = Node(self.stack).serve()
        limit = int(node.container["resources"]["limits"]["memory"].removesuffix("Mi"))
        fill = "redis.call('SET', KEYS[1], string.rep('x', 2 ^ 22))"
        self.assertTrue(any("OOM" in node.ask("EVAL", fill, "1", f"locks:{n}") for n in range(limit // 4)))
        info = dict(re.findall(r"(\w+):(\S+)", node.ask("INFO")))
        self.assertEqual((info["maxmemory_policy"], info["evicted_keys"]), ("noeviction", "0"))
        self.assertLess(int(info["used_memory_rss"]), limit * 2**20)
        self.assertTrue(node.passes("liveness"))

    def test_a_busy_node_is_alive(self):
        node = Node(self.stack).serve()
        with socket.create_connection(("127.0.0.1", node.port)) as client:
            login = f"*3\r\n$4\r\nAUTH\r\n$6\r\nlocker\r\n${len(PASSWORD)}\r\n{PASSWORD}\r\n"
            client.sendall(f'{login}EVAL "while true do end" 0\r\n'.encode())
            node.wait_for("the script to hold it up", lambda: "BUSY" in node.ask("GET", "locks:a"))
            self.assertTrue(node.passes("liveness"))
            self.assertIn("does not give its uptime", node.probe("readiness").stdout)

    def test_a_node_that_is_out_of_connections_is_alive(self):
        node = Node(self.stack).serve("--maxclients", "1")
        with socket.create_connection(("127.0.0.1", node.port)):
            node.wait_for("a refusal", lambda: re.search("max number|reset", node.ask("PING", password=None)))
            self.assertTrue(node.passes("liveness"))

    def test_a_frozen_node_is_not_alive(self):
        node = Node(self.stack).serve()
        node.process.send_signal(signal.SIGSTOP)
        self.assertFalse(node.passes("liveness"))

    def test_the_gate_follows_max_ttl(self):
        node = Node(self.stack).serve()
        gates = {"60s": 76, "60": 76, "1m": 76, "90500ms": 107, "10m": 622, "1h": 3652}
        answers = {text: f"up for {gate} s" for text, gate in gates.items()}
        answers |= dict.fromkeys(("", "1.5m", "1m30s", "060s", "s"), "must be a whole number")
        for text, answer in answers.items():
            node.environment["REDLOCK_MAX_TTL"] = text
            result = node.probe("readiness")
            self.assertIn(answer, result.stdout, text)
            self.assertEqual(result.returncode, 1)


class ExamplesTest(ProcessTest):
    """It takes as long as the real gate, so it is one test."""

    def client(self, template):
        pod = Pod(self.stack, template, SECRET, {name: node.port for name, node in self.nodes.items()})
        pod.start()
        return pod

    def test_from_the_first_start_to_a_restart(self):
        started = now()
        self.nodes = {name: Node(self.stack).serve() for name in NODE_NAMES}
        first = self.nodes[NODE_NAMES[0]]
        replicas = [self.client(SERVICE), self.client(SERVICE)]

        def working():
            return [pod for pod in replicas if "fence" in pod.log()]

        first.wait_for("a replica to work", working, 2 * PATIENCE)
        self.assertGreater(now() - started, 60)
        self.assertFalse(first.passes("readiness"), "it was ready as soon as the guard ended, with no margin")
        for node in self.nodes.values():
            node.wait_for("readiness", lambda node=node: node.passes("readiness"))
        self.expect_states(replicas[0], ["voting"] * 5)

        first.process.terminate()
        self.assertEqual(first.process.wait(PATIENCE), 0)
        first.serve()
        self.assertIn("Waiting out the restart guard", first.probe("readiness").stdout)
        self.assertTrue(first.passes("liveness"))
        self.expect_states(replicas[0], ["guarded"] + ["voting"] * 4)

        twins = [self.client(JOB), self.client(JOB)]
        self.assertEqual([pod.process.wait(PATIENCE) for pod in twins], [0, 0])
        self.assertRegex("".join(pod.log() for pod in twins), r"\Areporting with fence \d+\n\Z")

        (leader,) = working()
        self.assertIsNone(leader.process.poll(), leader.log())
        leader.process.terminate()
        first.wait_for("the other replica to take over", lambda: len(working()) == 2)
        fences = {pod: int(re.search(r"fence (\d+)", pod.log())[1]) for pod in replicas}
        self.assertLess(fences[leader], max(fences.values()))

    def expect_states(self, pod, states):
        doctor = pod.run("redlock", "doctor", "--json")
        self.assertEqual(doctor.returncode, 0, doctor.stdout)
        self.assertEqual([node["state"] for node in json.loads(doctor.stdout)["nodes"]], states)
