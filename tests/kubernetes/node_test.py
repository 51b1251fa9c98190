"""A node's own command, settings and liveness probe, on a real process."""

import re
import signal
import socket

from processes import PASSWORD, SECRET, Node, ProcessTest
from redlock_chaos.common import PATIENCE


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
            self.assertIn("does not give its run_id", node.probe("readiness").stdout)

    def test_a_node_that_is_out_of_connections_is_alive(self):
        node = Node(self.stack).serve("--maxclients", "1")
        with socket.create_connection(("127.0.0.1", node.port)):
            node.wait_for("a refusal", lambda: re.search("max number|reset", node.ask("PING", password=None)))
            self.assertTrue(node.passes("liveness"))

    def test_a_frozen_node_is_not_alive(self):
        node = Node(self.stack).serve()
        node.process.send_signal(signal.SIGSTOP)
        self.assertFalse(node.passes("liveness"))
