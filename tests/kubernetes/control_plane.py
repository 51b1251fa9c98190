"""etcd, the API server, the controllers and the scheduler, on loopback. There is no kubelet, so no pod runs."""

import json
import os
import secrets
import subprocess
import tempfile
from pathlib import Path

from local import reserve_port, start
from redlock_chaos.common import Failure, expect, output_of, wait_for

# None of these looks at the health of a host, which nothing would report.
CONTROLLERS = "deployment,disruption,endpointslice,job,replicaset,serviceaccount,statefulset"


class ControlPlane:
    def __init__(self, stack):
        self._stack = stack
        self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="redlock-kubernetes-")))
        # Nothing of the user's may lead a program to a cluster of theirs.
        self._environment = {"PATH": os.environ["PATH"], "HOME": str(self._folder)}
        self._kubeconfig = f"--kubeconfig={self._folder}/kubeconfig"
        self._processes = {}
        self._start_api_server(self._start_etcd())
        self.wait_for("the API server", self._is_ready)
        alone = (self._kubeconfig, "--leader-elect=false", "--secure-port=0")
        self._start("kube-controller-manager", *alone, f"--controllers={CONTROLLERS}")
        self._start("kube-scheduler", *alone)

    def kubectl(self, *arguments, given=None):
        result = subprocess.run(
            ["kubectl", self._kubeconfig, "--warnings-as-errors", *arguments],
            env=self._environment,
            input=json.dumps(given),
            capture_output=True,
            text=True,
        )
        expect(result.returncode == 0, result.stderr)
        return result.stdout

    def wait_for(self, what, probe):
        return wait_for(what, probe, self._check)

    def _check(self):
        for name, process in self._processes.items():
            expect(process.poll() is None, f"{name} ended: {(self._folder / name).read_text()[-2000:]}")

    def _is_ready(self):
        try:
            return self.kubectl("get", "--raw=/readyz")
        except Failure:
            return False

    def _start(self, name, *arguments):
        self._processes[name] = start(self._stack, [name, *arguments], self._folder / name, self._environment)

    def _start_etcd(self):
        clients, peers = (f"http://127.0.0.1:{reserve_port(self._stack)}" for _ in range(2))
        self._start(
            "etcd",
            f"--listen-client-urls={clients}",
            f"--advertise-client-urls={clients}",
            f"--listen-peer-urls={peers}",
            f"--initial-advertise-peer-urls={peers}",
            f"--initial-cluster=default={peers}",
        )
        return clients

    def _start_api_server(self, etcd):
        port, token = reserve_port(self._stack), secrets.token_hex()
        (self._folder / "tokens").write_text(f"{token},admin,admin,system:masters\n")
        output_of("openssl", "genrsa", "-out", self._folder / "key", "2048")
        self._start(
            "kube-apiserver",
            f"--etcd-servers={etcd}",
            "--bind-address=127.0.0.1",
            f"--secure-port={port}",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",  # It would refuse to advertise loopback.
            "--cert-dir=.",
            "--token-auth-file=tokens",
            "--authorization-mode=RBAC",
            "--service-account-issuer=test",
            "--service-account-key-file=key",
            "--service-account-signing-key-file=key",
            "--service-cluster-ip-range=198.51.100.0/24",
            "--disable-admission-plugins=TaintNodesByCondition",  # Nothing would lift its taint from a new host.
        )
        cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": "apiserver.crt"}
        config = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        (self._folder / "kubeconfig").write_text(json.dumps(config))
