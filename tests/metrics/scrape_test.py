"""A real Prometheus scrapes the example in argv[1], which runs on $REDLOCK_NODES, under each kind of labels."""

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
NODES = os.environ["REDLOCK_NODES"].split(",")
POD = {"namespace": "prod", "pod": "shop-7d9f", "container": "shop", "node": "host-1"}
JOBS = {"plain": ({}, False), "pod": (POD, False), "honored": (POD, True)}  # The target's labels, and honor_labels.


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


def dashboard(job):
    text = (ROOT / "monitoring/dashboard.json").read_text()
    for variable, value in {"$job": job, "$instance": ".*", "$__rate_interval": "1m"}.items():
        text = text.replace(variable, value)
    return json.loads(text)


def target_of(title, job):
    return next(panel["targets"][0] for panel in dashboard(job)["panels"] if panel["title"] == title)


def replicaof(node, *master):
    host, port = node.split(":")
    subprocess.run(["redis-cli", "-e", "-h", host, "-p", port, "REPLICAOF", *master], check=True)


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
            "scrape_configs": [
                {
                    "job_name": job,
                    "honor_labels": honor,
                    "static_configs": [{"targets": [cls.example], "labels": labels}],
                }
                for job, (labels, honor) in JOBS.items()
            ],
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
            return all(math.isfinite(float(one["value"][1])) for one in series) and series

        return eventually(gives_numbers, query)

    def wait_for_spare_nodes(self, count):
        for job in JOBS:
            self.wait_for(f"{target_of('Nodes that may still fail', job)['expr']} == {count}")

    def summaries(self, alert, job):
        self.wait_for(f'ALERTS{{alertname="{alert}", job="{job}"}}')
        alerts = json.loads(fetch(f"http://{self.prometheus}/api/v1/alerts"))["data"]["alerts"]
        wanted = {"alertname": alert, "job": job}.items()
        return [one["annotations"]["summary"] for one in alerts if wanted <= one["labels"].items()]

    def make_replica(self, node):
        replicaof(node, *NODES[-1].split(":"))
        self.addCleanup(replicaof, node, "NO", "ONE")

    def setUp(self):
        self.wait_for_spare_nodes(2)

    def test_every_query_of_the_dashboard_gives_numbers(self):
        for job in JOBS:
            queries = [target["expr"] for panel in dashboard(job)["panels"] for target in panel["targets"]]
            for variable in dashboard(job)["templating"]["list"]:
                if variable["type"] == "query":
                    queries.append(re.fullmatch(r"label_values\((.*), (job|instance)\)", variable["query"])[1])
            self.assertGreater(len(queries), 10)
            for query in queries:
                self.wait_for(query)

    def test_the_panels_of_nodes_name_each_one_and_not_the_host_of_the_client(self):
        for job in (*JOBS, ".*"):
            for title in ("Node states", "Node latency", "Restart guard left"):
                target = target_of(title, job)
                label = re.match(r"{{(\w+)}}", target["legendFormat"])[1]
                names = {one["metric"][label] for one in self.wait_for(target["expr"])}
                self.assertEqual(names, set(NODES), (job, title))

    def test_the_names_follow_the_conventions_and_match_the_alerts_and_the_manual(self):
        page = fetch(f"http://{self.example}/metrics")
        ours = "".join(line for line in page.splitlines(keepends=True) if "redlock_" in line)
        subprocess.run(["promtool", "check", "metrics"], input=ours, text=True, check=True)

        def names_in(path):
            return {name.removesuffix("_bucket") for name in re.findall(r"\bredlock_\w+", (ROOT / path).read_text())}

        exported = set(re.findall(r"# TYPE (\w+)", ours))
        self.assertLessEqual(names_in("monitoring/alerts.yml"), exported)
        self.assertEqual(names_in("docs/metrics.md"), exported)

    def test_nodes_turned_replicas_reach_the_log_and_the_alerts(self):
        self.make_replica(NODES[0])
        self.logged("example", rf"\[error\] redlock: node \S*{NODES[0]}\S* is misconfigured")
        for job in JOBS:
            self.assertIn(f"Node {NODES[0]} needs", self.summaries("RedlockNodeMisconfigured", job)[0])
        for node in NODES[1:3]:
            self.make_replica(node)
        self.wait_for_spare_nodes(-1)
        for job in JOBS:
            self.assertEqual(len(self.summaries("RedlockQuorumLost", job)), 1)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
