"""What kustomize makes of deploy/kubernetes."""

from pathlib import Path

import yaml
from redlock_chaos.common import output_of

ROOT = Path(__file__).resolve().parents[2]


def render(folder):
    return list(yaml.safe_load_all(output_of("kubectl", "kustomize", "--kubeconfig=/dev/null", ROOT / folder)))


BASE = render("deploy/kubernetes")
EXAMPLES = render("deploy/kubernetes/examples")


def all_of(kind):
    return {each["metadata"]["name"]: each for each in BASE + EXAMPLES if each["kind"] == kind}


def the(kind):
    (only,) = all_of(kind).values()
    return only


NODE = the("StatefulSet")["spec"]["template"]
WATCHER = all_of("Deployment")["lock-watcher"]["spec"]["template"]
SERVICE = all_of("Deployment")["matcher"]["spec"]["template"]
JOB = the("CronJob")["spec"]["jobTemplate"]["spec"]["template"]
NODE_NAMES = [f"{the('StatefulSet')['metadata']['name']}-{number}" for number in range(5)]
