"""Runs the cases of alerts_test.yml with promtool, once for each way that a target can be labelled."""

import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import yaml

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
sys.path.insert(0, str(ROOT / "tests/docs"))

from docs_test import anchors  # noqa: E402

RULES = yaml.safe_load((ROOT / "monitoring/alerts.yml").read_text())["groups"][0]["rules"]
RUNBOOK = {rule["alert"]: rule["annotations"].get("runbook") for rule in RULES}
POD = {"job": "shop", "namespace": "prod", "pod": "shop-7d9f", "container": "shop", "service": "shop"}


def scraped(own, target, honor_labels):
    """The labels that Prometheus stores for a series."""
    if honor_labels:
        return target | own
    return {f"exported_{name}" if name in target else name: value for name, value in own.items()} | target


def cases(target, honor_labels):
    # This loader keeps every value as text. Others take `0x10`, which is eleven zeros, for a number.
    tests = yaml.load((HERE / "alerts_test.yml").read_text(), yaml.BaseLoader)["tests"]
    for test in tests:
        for one in test["input_series"]:
            labels = scraped(dict(re.findall(r'(\w+)="(.*?)"', one["series"])), target, honor_labels)
            pairs = ",".join(f'{name}="{value}"' for name, value in labels.items())
            one["series"] = f"{one['series'].partition('{')[0]}{{{pairs}}}"
        for check in test["alert_rule_test"]:
            for alert in check.get("exp_alerts", []):
                alert["exp_labels"] = scraped(alert["exp_labels"], target, honor_labels)
                alert["exp_annotations"]["runbook"] = RUNBOOK[check["alertname"]]
                if honor_labels and check["alertname"] == "RedlockQuorumLost":
                    # The series that it adds up have lost the target's own `node`.
                    del alert["exp_labels"]["node"]
    return tests


class AlertsTest(unittest.TestCase):
    def run_promtool(self, target, honor_labels=False):
        suite = {
            "rule_files": [str(ROOT / "monitoring/alerts.yml")],
            "evaluation_interval": "30s",
            "tests": cases(target, honor_labels),
        }
        file = Path(self.enterContext(tempfile.TemporaryDirectory()), "suite.yml")
        file.write_text(json.dumps(suite))
        subprocess.run(["promtool", "test", "rules", file], check=True)

    def test_a_plain_target(self):
        self.run_promtool({})

    def test_a_pod(self):
        self.run_promtool(POD)

    def test_a_pod_with_the_label_of_its_host(self):
        self.run_promtool(POD | {"node": "host-1"})

    def test_the_same_with_honor_labels(self):
        self.run_promtool(POD | {"node": "host-1"}, honor_labels=True)

    def test_every_alert_is_seen_to_fire(self):
        checks = [check for test in cases({}, False) for check in test["alert_rule_test"]]
        self.assertEqual({check["alertname"] for check in checks if "exp_alerts" in check}, set(RUNBOOK))

    def test_every_alert_and_its_row_in_the_manual_lead_to_the_runbook(self):
        entries = {f"docs/operations.md#{anchor}" for anchor in anchors(ROOT / "docs/operations.md")}
        self.assertLessEqual(set(RUNBOOK.values()), entries)
        rows = re.findall(r"^\| `(Redlock\w+)` .*\]\((\S+)\) \|$", (ROOT / "docs/metrics.md").read_text(), re.MULTILINE)
        self.assertEqual({alert: f"docs/{link}" for alert, link in rows}, RUNBOOK)


if __name__ == "__main__":
    unittest.main()
