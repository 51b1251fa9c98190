"""A real Prometheus scrapes the example in argv[1], which runs on $REDLOCK_NODES."""

import json
import math
import os
import re
import subprocess
import sys
import tempfile
import time
import unittest
import urllib.parse
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
GRAFANA_VARIABLES = {"$job": ".*", "$instance": ".*", "$__rate_interval": "1m"}


def eventually(probe, what):
    deadline = time.monotonic() + 90
    while not (found := probe()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.1)
    return found


def fetch(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=60) as response:
        return response.read().decode()


class ScrapeTest(unittest.TestCase):
    @classmethod
    def start(cls, name, *command):
        with (cls.folder / name).open("w") as log:
            process = cls.enterClassContext(subprocess.Popen(command, stdout=log, stderr=log))
        cls.addClassCleanup(process.kill)

    @classmethod
    def logged(cls, name, pattern):
        return eventually(lambda: re.search(pattern, (cls.folder / name).read_text()), f"{pattern} from {name}")

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.start("example", sys.argv[1], "127.0.0.1:0")
        cls.example = "127.0.0.1:" + cls.logged("example", r"on port (\d+)\n")[1]

        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(ROOT / "monitoring/alerts.yml")],
            "scrape_configs": [{"job_name": "example", "static_configs": [{"targets": [cls.example]}]}],
        }
        (cls.folder / "config.yml").write_text(json.dumps(config))
        cls.start(
            "prometheus",
            "prometheus",
            f"--config.file={cls.folder}/config.yml",
            f"--storage.tsdb.path={cls.folder}/data",
            "--web.listen-address=127.0.0.1:0",
        )
        cls.prometheus = cls.logged("prometheus", r'"Listening on" address=(\S+)\n')[1]
        cls.logged("prometheus", "ready to receive web requests")

    def wait_for(self, query):
        """Waits until the query gives numbers: a misspelt metric gives nothing, and an idle histogram NaN."""
        url = f"http://{self.prometheus}/api/v1/query?{urllib.parse.urlencode({'query': query})}"

        def gives_numbers():
            series = json.loads(fetch(url))["data"]["result"]
            return series and all(math.isfinite(float(one["value"][1])) for one in series)

        eventually(gives_numbers, query)

    def test_every_query_of_the_dashboard_gives_numbers(self):
        text = (ROOT / "monitoring/dashboard.json").read_text()
        for variable, value in GRAFANA_VARIABLES.items():
            text = text.replace(variable, value)
        dashboard = json.loads(text)
        queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
        for variable in dashboard["templating"]["list"]:
            if variable["type"] == "query":
                queries.append(re.fullmatch(r"label_values\((.*), (job|instance)\)", variable["query"])[1])
        self.assertGreater(len(queries), 10)
        for query in queries:
            self.wait_for(query)

    def test_the_names_follow_the_conventions_and_match_the_alerts_and_the_manual(self):
        page = fetch(f"http://{self.example}/metrics")
        ours = "".join(line for line in page.splitlines(keepends=True) if "redlock_" in line)
        subprocess.run(["promtool", "check", "metrics"], input=ours, text=True, check=True)

        def names_in(path):
            return {name.removesuffix("_bucket") for name in re.findall(r"\bredlock_\w+", (ROOT / path).read_text())}

        exported = set(re.findall(r"# TYPE (\w+)", ours))
        self.assertLessEqual(names_in("monitoring/alerts.yml"), exported)
        self.assertEqual(names_in("docs/metrics.md"), exported)

    def test_a_node_turned_replica_reaches_the_log_and_an_alert(self):
        first, second = (node.split(":") for node in os.environ["REDLOCK_NODES"].split(",")[:2])
        self.wait_for('sum(redlock_node_state{state="voting"}) == 5')
        subprocess.run(["redis-cli", "-h", first[0], "-p", first[1], "REPLICAOF", *second], check=True)
        self.wait_for('ALERTS{alertname="RedlockNodeMisconfigured"}')
        self.logged("example", rf"\[error\] redlock: node \S*:{first[1]}\S* is misconfigured")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
