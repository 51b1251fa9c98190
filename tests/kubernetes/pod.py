"""A pod's container as a process. Its volumes are folders, and its Services are ports on loopback."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import local
from manifests import all_of
from redlock_chaos.common import PATIENCE, expect, wait_for


class Pod:
    def __init__(self, stack, template, secret, ports=None):
        """`secret` has the files of the Secret, and `ports` the port of each node's pod."""
        self._stack = stack
        self._root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="redlock-pod-")))
        (self.container,) = template["spec"]["containers"]
        self._mounts = tuple(mount["mountPath"] for mount in self.container["volumeMounts"])
        self.folder = Path(self._local(self.container.get("workingDir", str(self._root))))
        self._mount({volume["name"]: volume for volume in template["spec"]["volumes"]}, secret)
        self.command = [*self.container["command"], *self.container.get("args", [])]
        self.environment = {"PATH": os.environ["PATH"], **self._variables(ports)}

    def start(self, *more):
        """A second start is that of a container in the same pod: the volumes are as the first left them."""
        command = map(self._local, [*self.command, *more])
        self.process = local.start(self._stack, command, self.folder / "log", self.environment)
        return self

    def stop(self):
        self.process.terminate()
        return self.process.wait(PATIENCE)

    def wait_for(self, what, probe):
        """It fails if the container ends first."""
        return wait_for(what, probe, lambda: expect(self.process.poll() is None, self.log()))

    def file(self, path):
        return Path(self._local(path))

    def log(self):
        return (self.folder / "log").read_text()

    def run(self, *command, timeout=None):
        """As `kubectl exec` does."""
        return subprocess.run(
            list(map(self._local, command)),
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=timeout,
        )

    def probe(self, kind):
        probe = self.container[f"{kind}Probe"]
        return self.run(*probe["exec"]["command"], timeout=probe["timeoutSeconds"])

    def passes(self, kind):
        try:
            return self.probe(kind).returncode == 0
        except subprocess.TimeoutExpired:
            return False

    def _local(self, word):
        return f"{self._root}{word}" if word.startswith(self._mounts) else word

    def _mount(self, volumes, secret):
        for mount in self.container["volumeMounts"]:
            folder = Path(self._local(mount["mountPath"]))
            folder.mkdir(parents=True)
            match volumes[mount["name"]]:
                case {"configMap": {"name": name}}:
                    files = all_of("ConfigMap")[name]["data"]
                case {"secret": {"secretName": "lock-password"}}:
                    files = secret
                case {"emptyDir": _}:
                    files = {}
                case unknown:
                    raise ValueError(f"nothing provides the volume {unknown}")
            for name, text in files.items():
                (folder / name).write_text(text)

    def _variables(self, ports):
        def resolve(address):
            service = all_of("Service")[address[1]]["spec"]
            assert int(address[2]) == service["ports"][0]["port"], address[0]
            return f"@127.0.0.1:{ports[service['selector']['statefulset.kubernetes.io/pod-name']]}"

        variables = {}
        for source in self.container.get("envFrom", []):
            variables |= all_of("ConfigMap")[source["configMapRef"]["name"]]["data"]
        for variable in self.container.get("env", []):
            source = variable["valueFrom"]["configMapKeyRef"]
            variables[variable["name"]] = all_of("ConfigMap")[source["name"]]["data"][source["key"]]
        return {name: re.sub(r"@([^:]+):(\d+)", resolve, self._local(value)) for name, value in variables.items()}
