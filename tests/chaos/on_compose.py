"""redlock-chaos on a Compose project whose own copy is running. It needs the Docker engine to itself."""

import json
import os
import secrets
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

import shop

COMPOSE = shop.compose_program()
SERVE = f"""
sleep 2; touch /ready
while sleep 0.1; do
  {shop.BUILD}/cli/redlock run -q --wait 1h job -- redis-cli -h the-database incr work >/dev/null
done
"""


def output_of(command, **options):
    return subprocess.run(command, shell=True, check=True, capture_output=True, text=True, **options).stdout


def everything():
    lists = ("ps --all", "network ls", "volume ls", "images")
    return {each: sorted(output_of(f"docker {each} --quiet").split()) for each in lists}


class Project(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="a shop ")))
        image, name = self.enterContext(shop.empty_image()), f"redlock-test-{secrets.token_hex(4)}"
        (self.folder / "Dockerfile").write_text(f"FROM {image}\nCOPY serve /\n")
        (self.folder / "serve").write_text(SERVE)
        borrowed = ["/usr:/usr:ro", f"{shop.BUILD}:{shop.BUILD}:ro"]
        tool = {"image": image, "volumes": borrowed, "networks": ["back"]}
        self.services = {
            "db": {
                **tool,
                "command": "redis-server --dir /data --appendonly yes --protected-mode no",
                "container_name": "the-database",
                "volumes": [*borrowed, "data:/data"],
                "healthcheck": {"test": "[ $$(redis-cli ping) = PONG ]", "interval": "1s"},
                "init": True,
            },
            "migrate": {
                **tool,
                "command": "redis-cli -h db incr migrations",
                "depends_on": {"db": {"condition": "service_healthy"}},
            },
            "api": {
                "build": ".",
                "image": name,
                "command": "sh /serve",
                "volumes": borrowed,
                "networks": ["back", "front"],
                "healthcheck": {"test": "test -e /ready", "interval": "1s", "retries": 600},
                "depends_on": {"migrate": {"condition": "service_completed_successfully"}},
            },
            "caller": {
                **tool,
                "command": "sh -c 'redis-cli -h db set copies $$(getent ahostsv4 api | grep -c STREAM)'",
                "depends_on": {"api": {"condition": "service_healthy"}},
            },
        }
        self.rest = {"networks": {"front": {}, "back": {"internal": True}}, "volumes": {"data": {"name": name}}}
        self.write()
        self.own = lambda words: output_of(f"{COMPOSE} --project-name {name} {words}", cwd=self.folder)
        self.addCleanup(self.own, "down --volumes")
        self.own("up --detach --no-deps db")
        self.before = everything()

    def write(self):
        (self.folder / "docker-compose.yml").write_text(json.dumps({"services": self.services, **self.rest}))

    def start(self, *arguments):
        process = subprocess.Popen(
            ["redlock-chaos", "--compose=docker-compose.yml", "--service=api", *arguments],
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.addCleanup(process.wait)
        self.addCleanup(process.terminate)
        return process

    def finish(self, process, status):
        output = process.communicate()[0]
        self.assertEqual(process.returncode, status, output)
        self.assertEqual(everything(), self.before)
        self.assertEqual(self.own("exec -T db redis-cli dbsize").strip(), "0")
        return output

    def test_it_starts_in_order_beside_the_users_own_and_leaves_nothing(self):
        check = f"{COMPOSE} exec -T db redis-cli mget migrations copies work >data"
        self.finish(self.start("--check", check, "--duration=0", "stop-holder", "kill-minority"), 0)
        migrations, copies, work = map(int, (self.folder / "data").read_text().split())
        self.assertEqual((migrations, copies, work > 0), (1, 3, True))

    def test_ctrl_c_leaves_nothing(self):
        os.mkfifo(self.folder / "checking")
        process = self.start("--check", "echo >checking; sleep 600", "--duration=0", "kill-minority")
        (self.folder / "checking").read_text()
        process.send_signal(signal.SIGINT)
        self.finish(process, 130)

    def test_a_migration_that_fails_is_named_with_its_last_words(self):
        self.services["migrate"]["command"] = "sh -c 'echo no such table; exit 3'"
        self.write()
        self.assertIn("migrate exited with status 3: no such table", self.finish(self.start(), 1))


if __name__ == "__main__":
    unittest.main()
