"""What the readiness probe makes of a stamp. No client runs, so the tests write it."""

import socket

from processes import DAY, STAMP, Node, ProcessTest


class ReadinessTest(ProcessTest):
    def setUp(self):
        super().setUp()
        self.node = Node(self.stack).serve()

    def expect_ready(self):
        result = self.node.run(*self.node.container["readinessProbe"]["exec"]["command"])
        self.assertEqual((result.returncode, result.stdout), (0, ""))

    def expect_unready(self, message):
        result = self.node.run(*self.node.container["readinessProbe"]["exec"]["command"])
        self.assertRegex(result.stdout, message)
        self.assertEqual(result.returncode, 1)

    def test_the_gate_follows_max_ttl(self):
        for text, gate in {"60s": 71, "60": 71, "1m": 71, "90500ms": 102, "10m": 617, "1h": 3647}.items():
            self.node.environment["REDLOCK_MAX_TTL"] = text
            self.node.stamp(gate * 1000 - 1)
            self.expect_unready(f"watched for {gate - 1} s of {gate} s")
            self.node.stamp(gate * 1000)
            self.expect_ready()

    def test_a_max_ttl_that_it_cannot_read_is_refused(self):
        self.node.stamp()
        for text in ("", "1.5m", "1m30s", "060s", "s"):
            self.node.environment["REDLOCK_MAX_TTL"] = text
            self.expect_unready("must be a whole number")

    def test_a_node_that_nobody_watches_stays_unready_however_long_it_has_been_up(self):
        self.node.environment["REDLOCK_MAX_TTL"] = "1s"
        self.node.wait_for("more uptime than the gate of 12 s", lambda: int(self.node.info("uptime_in_seconds")) > 13)
        self.expect_unready("Nobody is watching this node: it has no stamp.*lock-watcher")

    def test_it_says_whether_a_client_is_there_to_go_on_watching(self):
        self.node.stamp(5000)
        self.expect_unready("Nobody is watching this node: .* 5 s of 71 s, and no client is connected")
        with socket.create_connection(("127.0.0.1", self.node.port)):
            self.expect_unready("Waiting out the restart guard: .* 5 s of 71 s")

    def test_the_stamp_of_an_earlier_server_is_void(self):
        stamp = self.node.stamp().ask("GET", STAMP)
        self.node.stop()
        self.node.serve().ask("SET", STAMP, stamp)
        self.expect_unready("its stamp is void")

    def test_each_command_that_can_bring_old_data_back_voids_the_stamp(self):
        self.node.stamp()
        for moves, command in enumerate(("SWAPDB 1 2", "REPLICAOF NO ONE", "SLAVEOF NO ONE", "SWAPDB 1 2"), 1):
            self.assertEqual(self.node.force(*command.split()), "OK")
            self.expect_unready("its stamp is void")
            self.node.stamp(moves=moves)
            self.expect_ready()

    def test_a_later_format_may_add_fields_and_damage_opens_nothing(self):
        start = f"1 {self.node.info('run_id')}:0 1 0 0 0"
        self.node.ask("SET", STAMP, f"{start} {DAY} 0 more")
        self.expect_ready()
        for stamp in ("*", start, f"{start} -1", f"{start} 1e9", f"x{start} {DAY}"):
            self.node.ask("SET", STAMP, stamp)
            self.expect_unready("The stamp cannot be read")

    def test_a_prefix_that_the_acl_lacks_is_named_as_the_cause(self):
        self.node.stamp().environment["REDLOCK_KEY_PREFIX"] = "other:"
        self.expect_unready("NOPERM")

    def test_a_server_that_has_ended_is_unready(self):
        self.node.stamp().stop()
        self.expect_unready("Redis does not answer")

    def test_its_user_can_only_read_the_stamp(self):
        login = {"user": "probe", "password": (self.node.folder / "probe-password").read_text().strip()}
        self.assertIn(str(DAY), self.node.stamp().ask("GET", STAMP, **login))
        for command in (("GET", "locks:a"), ("SET", STAMP, "1"), ("DEL", STAMP)):
            self.assertIn("NOPERM", self.node.ask(*command, **login))
