"""The example clients, with their own commands and settings, on nodes that have long been watched."""

import re

from manifests import JOB, SERVICE
from processes import GroupTest
from redlock_chaos.common import PATIENCE


class ExamplesTest(GroupTest):
    def setUp(self):
        super().setUp()
        for node in self.nodes:
            node.serve().stamp()

    def test_one_of_two_twin_jobs_runs(self):
        twins = [self.client(JOB).start(), self.client(JOB).start()]
        self.assertEqual([pod.process.wait(PATIENCE) for pod in twins], [0, 0])
        self.assertEqual(len(re.findall(r"reporting with fence \d+", "".join(pod.log() for pod in twins))), 1)

    def test_a_replica_works_through_the_restart_of_a_node_and_the_other_takes_over(self):
        first = self.nodes[0]
        replicas = [self.client(SERVICE).start(), self.client(SERVICE).start()]

        def working():
            return [pod for pod in replicas if "fence" in pod.log()]

        first.wait_for("a replica to work", working)
        self.assertEqual(first.stop(), 0)
        first.serve().wait_for("the replicas to watch it", first.watched)
        self.assertIn("Waiting out the restart guard", first.probe("readiness").stdout)
        self.assertTrue(first.passes("liveness"))
        self.assertEqual(self.states(replicas[0]), ["guarded"] + ["voting"] * 4)

        (leader,) = working()
        self.assertIsNone(leader.process.poll(), leader.log())
        leader.stop()
        first.wait_for("the other replica to take over", lambda: len(working()) == 2)
        fences = {pod: int(re.search(r"fence (\d+)", pod.log())[1]) for pod in replicas}
        self.assertLess(fences[leader], max(fences.values()))
