"""What becomes of the user's Compose file. planted_bugs.py runs one."""

import unittest
from pathlib import Path

from redlock_chaos.common import GUEST, Failure
from redlock_chaos.service.compose_file import GATE, freezer_of, isolate, service_of, with_replicas

MODEL = {
    "name": "shop",
    "services": {
        "api": {
            "build": {"context": "/src", "tags": ["shop/api:1"]},
            "image": "shop/api",
            "container_name": "the-api",
            "restart": "always",
            "ports": ["80:80"],
            "environment": {"REDLOCK_NODES": "production.invalid", "MODE": "fast"},
            "depends_on": {"db": {"condition": "service_healthy"}},
            "deploy": {"replicas": 9},
            "networks": {"back": {"ipv4_address": "10.9.0.2"}},
        },
        "db": {"image": "postgres", "volumes": ["data:/data"], "networks": {"back": None}},
        "debug": {"image": "shell", "network_mode": "container:production", "profiles": ["debug"]},
        "load": {"image": "shop/api", "depends_on": {"api": {}}, "links": ["api:target"]},
    },
    "networks": {"back": {"external": True, "name": "production"}},
    "volumes": {"data": {"external": True, "name": "precious"}, "logs": {"driver_opts": {"device": "/precious"}}},
}
VARIABLES = {"replica1": {"REDLOCK_NODES": "one"}, GUEST: {"REDLOCK_NODES": "$guest"}}


class ComposeFile(unittest.TestCase):
    def setUp(self):
        self.model = with_replicas(isolate(MODEL, "run"), "api", VARIABLES, {"replica1": Path("/pipe")}, "tools")
        self.services = self.model["services"]

    def test_nothing_of_the_users_project_is_left_to_touch(self):
        self.assertNotRegex(str(self.model), "production|precious|shop|external|ports|container_name")
        self.assertEqual([network["internal"] for network in self.model["networks"].values()], [True, True])
        self.assertEqual(
            [self.services[name]["image"] for name in ("api", "db", "load")], ["run-0", "postgres", "run-0"]
        )

    def test_a_replica_has_its_own_links_and_the_names_of_its_service(self):
        replica = self.services[service_of("replica1")]
        self.assertEqual(replica["environment"], {"REDLOCK_NODES": "one", "MODE": "fast"})
        self.assertEqual(replica["networks"], {"back": {"aliases": ["api", "target", "the-api"]}})
        self.assertEqual((replica["restart"], replica["deploy"]), ("no", {}))
        self.assertEqual(replica["pid"], f"service:{freezer_of('replica1')}")

    def test_the_replicas_wait_for_what_they_need_and_nothing_starts_the_original(self):
        self.assertEqual(self.services[GATE]["depends_on"], {"db": {"condition": "service_healthy"}})
        load = self.services["load"]
        self.assertEqual((load["depends_on"], load["links"]), ({}, []))
        self.assertEqual(load["environment"], {"REDLOCK_NODES": "$$guest"})

    def test_a_subnet_is_kept_only_for_a_fixed_address(self):
        model = {**MODEL, "networks": {"back": {"ipam": "kept"}, "default": {"ipam": "dropped"}}}
        self.assertEqual([each.get("ipam") for each in isolate(model, "run")["networks"].values()], [None, "kept"])

    def test_a_way_out_of_the_project_is_refused(self):
        with self.assertRaisesRegex(Failure, "db uses the network_mode host"):
            isolate({"services": {"db": {"network_mode": "host"}}}, "run")
        with self.assertRaisesRegex(Failure, "db uses container:production"):
            isolate({"services": {"db": {"volumes_from": ["container:production"]}}}, "run")
