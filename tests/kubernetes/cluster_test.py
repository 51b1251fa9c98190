"""The manifests on a real control plane. The hosts are only objects, and the tests report for their kubelets."""

import contextlib
import copy
import json
import secrets
import unittest

from control_plane import ControlPlane
from manifests import BASE, EXAMPLES, JOB, NODE, NODE_NAMES, SERVICE, WATCHER, the
from redlock_chaos.common import Failure


def selector(labels):
    return "--selector=" + ",".join(f"{name}={value}" for name, value in labels.items())


class ClusterTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.plane = ControlPlane(cls.enterClassContext(contextlib.ExitStack()))

    def setUp(self):
        self.namespace = f"test-{secrets.token_hex(4)}"
        self.zones = {}  # By host.
        labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
        self.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.namespace, "labels": labels}})
        self.plane.wait_for("the namespace's service account", lambda: self.get("serviceaccounts"))
        self.addCleanup(self.kubectl, "delete", "nodes", "--all")

    def kubectl(self, *arguments, given=None):
        return self.plane.kubectl(f"--namespace={self.namespace}", *arguments, given=given)

    def apply(self, *objects):
        everything = {"apiVersion": "v1", "kind": "List", "items": objects}
        self.kubectl("apply", "--server-side", "--validate=strict", "--filename=-", given=everything)

    def get(self, kind, *flags):
        items = json.loads(self.kubectl("get", kind, "--output=json", *flags))["items"]
        return {item["metadata"]["name"]: item for item in items}

    def wait_for_status(self, kind, **wanted):
        def has_it():
            (only,) = self.get(kind).values()
            return all(only["status"].get(name, 0) == value for name, value in wanted.items())

        self.plane.wait_for(f"{kind} with {wanted}", has_it)

    def add_hosts(self, zones, taints=()):
        for zone in zones:
            name = f"host-{len(self.zones)}"
            self.zones[name] = zone
            labels = {"kubernetes.io/hostname": name, "topology.kubernetes.io/zone": zone}
            room = {"allocatable": {"cpu": "64", "memory": "256Gi", "pods": "110"}}
            host = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}, "status": room}
            self.kubectl("create", "--filename=-", given=host | {"spec": {"taints": taints}})

    def pods_of(self, template):
        return self.get("pods", selector(template["metadata"]["labels"]))

    def hosts(self, template=NODE):
        """Of the pods that have one."""
        specs = {name: pod["spec"] for name, pod in self.pods_of(template).items()}
        return {name: spec["nodeName"] for name, spec in specs.items() if "nodeName" in spec}

    def leaving(self):
        return [name for name, pod in self.get("pods").items() if "deletionTimestamp" in pod["metadata"]]

    def report(self, name, ready):
        status = {
            "phase": "Running",
            "podIP": f"192.0.2.{NODE_NAMES.index(name) + 1}",
            "conditions": [{"type": "Ready", "status": str(ready)}],
        }
        self.kubectl("patch", "pod", name, "--subresource=status", "--patch", json.dumps({"status": status}))

    def expect_spread(self, zones):
        """Waits until the nodes have a host each in these zones, and the scheduler has refused all the others."""

        def has_settled():
            pods = self.pods_of(NODE).values()
            hosts = {pod["spec"]["nodeName"] for pod in pods if "nodeName" in pod["spec"]}
            reasons = [each.get("reason") for pod in pods for each in pod["status"].get("conditions", [])]
            placed = "".join(sorted(self.zones[host] for host in hosts))
            return placed == zones and reasons.count("Unschedulable") == len(NODE_NAMES) - len(zones)

        self.plane.wait_for(f"nodes in the zones {zones}, and no others", has_settled)

    def end(self, name):
        self.kubectl("delete", f"--raw=/api/v1/namespaces/{self.namespace}/pods/{name}?gracePeriodSeconds=0")

    def replace(self, name):
        """Ends a pod that was told to leave. Its successor runs, and is not ready."""
        self.end(name)
        self.plane.wait_for(f"a new {name}", lambda: name in self.hosts())
        self.report(name, ready=False)

    def evict(self, name):
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
        path = f"/api/v1/namespaces/{self.namespace}/pods/{name}/eviction"
        self.kubectl("create", f"--raw={path}", "--filename=-", given=eviction)

    def start_nodes(self, ready):
        self.add_hosts("aabbcc")
        self.apply(*BASE)
        self.plane.wait_for("five pods, before any is ready", lambda: list(self.hosts()) == NODE_NAMES)
        for name in NODE_NAMES:
            self.report(name, ready)

    def test_every_template_makes_pods_that_are_restricted_and_only_clients_match_the_policy(self):
        self.apply(*BASE, *EXAMPLES)
        self.kubectl("create", "job", "report", "--from=cronjob/report")
        self.plane.wait_for("five nodes, two watchers, two replicas and a job", lambda: len(self.get("pods")) == 10)
        pods = self.get("pods")
        self.assertEqual({pod["spec"]["enableServiceLinks"] for pod in pods.values()}, {False})

        policy = the("NetworkPolicy")["spec"]
        self.assertEqual(list(self.get("pods", selector(policy["podSelector"]["matchLabels"]))), NODE_NAMES)
        for peer in policy["ingress"][0]["from"]:
            admitted = self.get("pods", selector(peer["podSelector"]["matchLabels"]))
            self.assertEqual(set(admitted), set(pods) - set(NODE_NAMES))

    def test_a_misspelt_field_is_refused(self):
        broken = copy.deepcopy(the("StatefulSet"))
        broken["spec"]["podManagmentPolicy"] = broken["spec"].pop("podManagementPolicy")
        self.assertRaisesRegex(Failure, "podManagmentPolicy", self.apply, broken)

    def test_a_pod_that_may_gain_rights_is_refused(self):
        for template in (NODE, WATCHER, SERVICE, JOB):
            pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "lax"}, "spec": template["spec"]}
            pod = copy.deepcopy(pod)
            del pod["spec"]["containers"][0]["securityContext"]["allowPrivilegeEscalation"]
            self.assertRaisesRegex(Failure, "forbidden: violates PodSecurity", self.apply, pod)

    def test_a_node_waits_rather_than_share_a_host(self):
        self.add_hosts("aaaa")
        self.apply(*BASE)
        self.expect_spread("aaaa")
        self.add_hosts("a")
        self.expect_spread("aaaaa")

    def test_a_node_waits_rather_than_be_the_third_in_one_of_three_zones(self):
        self.add_hosts("aaabc")
        self.apply(*BASE)
        self.expect_spread("aabc")
        self.add_hosts("b")
        self.expect_spread("aabbc")

    def test_two_zones_need_three_hosts_and_two(self):
        self.add_hosts("aaaab")
        self.apply(*BASE)
        self.expect_spread("aab")
        self.add_hosts("b")
        self.expect_spread("aaabb")

    def test_a_zone_counts_even_if_no_node_may_run_there(self):
        self.add_hosts("aabc")
        self.add_hosts("d", taints=[{"key": "dedicated", "effect": "NoSchedule"}])
        self.apply(*BASE)
        self.expect_spread("abc")
        self.add_hosts("d")
        self.expect_spread("aabcd")

    def test_a_node_affinity_takes_a_zone_out_of_the_count(self):
        self.add_hosts("aabbc")
        self.add_hosts("d", taints=[{"key": "dedicated", "effect": "NoSchedule"}])
        nodes = copy.deepcopy(the("StatefulSet"))
        zones = {"key": "topology.kubernetes.io/zone", "operator": "In", "values": ["a", "b", "c"]}
        nodes["spec"]["template"]["spec"]["affinity"]["nodeAffinity"] = {
            "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [{"matchExpressions": [zones]}]}
        }
        self.apply(nodes)
        self.expect_spread("aabbc")

    def test_a_drained_node_waits_for_a_spare_host_that_keeps_the_spread(self):
        self.add_hosts("aabbc")
        self.apply(*BASE)
        self.expect_spread("aabbc")
        (name,) = (pod for pod, host in self.hosts().items() if self.zones[host] == "c")
        self.add_hosts("a")
        self.kubectl("cordon", self.hosts()[name])
        self.end(name)
        self.expect_spread("aabb")
        self.add_hosts("c")
        self.expect_spread("aabbc")

    def test_the_watchers_share_no_host_and_hold_up_no_drain(self):
        self.add_hosts("a")
        self.apply(*BASE)
        self.plane.wait_for("one watcher to be placed", lambda: self.hosts(WATCHER))
        self.add_hosts("b")
        self.plane.wait_for("the other to be placed", lambda: len(self.hosts(WATCHER)) == 2)
        watchers = self.hosts(WATCHER)
        self.assertEqual(set(watchers.values()), set(self.zones))
        for name in watchers:
            # No budget protects a pod that is still pending.
            self.kubectl("patch", "pod", name, "--subresource=status", '--patch={"status": {"phase": "Running"}}')
            self.evict(name)
        self.assertEqual(set(self.leaving()), set(watchers))

    def test_each_service_leads_to_its_own_pod_before_that_is_ready(self):
        self.start_nodes(ready=False)

        def routes():
            return {
                (each["metadata"]["labels"]["kubernetes.io/service-name"], end["targetRef"]["name"], port["port"])
                for each in self.get("endpointslices").values()
                for end in each["endpoints"] or []
                for port in each["ports"]
                if end["conditions"]["ready"]
            }

        self.plane.wait_for("five routes", lambda: len(routes()) >= 5)
        self.assertEqual(routes(), {(name, name, 6379) for name in NODE_NAMES})

    def test_a_roll_out_takes_the_next_node_only_when_the_last_is_ready(self):
        self.start_nodes(ready=True)
        self.wait_for_status("statefulsets", readyReplicas=5)
        self.kubectl("rollout", "restart", "statefulset/lock-node")
        for count, name in enumerate(reversed(NODE_NAMES), 1):
            self.assertEqual(self.plane.wait_for("a pod to leave", self.leaving), [name])
            self.replace(name)
            # The controller writes its status after it has acted on what it saw.
            self.wait_for_status("statefulsets", updatedReplicas=count, readyReplicas=4)
            self.assertEqual(self.leaving(), [])
            self.report(name, ready=True)
        self.wait_for_status("statefulsets", updatedReplicas=5, readyReplicas=5)

    def test_a_drain_takes_the_next_node_only_when_the_last_is_ready(self):
        first, second = NODE_NAMES[:2]
        self.start_nodes(ready=True)
        self.wait_for_status("poddisruptionbudgets", currentHealthy=5, disruptionsAllowed=1)
        self.evict(first)
        self.replace(first)
        self.wait_for_status("poddisruptionbudgets", currentHealthy=4)
        self.assertRaisesRegex(Failure, "disruption budget", self.evict, second)
        self.report(first, ready=True)
        self.wait_for_status("poddisruptionbudgets", currentHealthy=5, disruptionsAllowed=1)
        self.evict(second)
        self.assertEqual(self.leaving(), [second])
