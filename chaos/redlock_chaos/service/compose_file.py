"""Makes a project for one run out of the user's Compose file. It shares nothing with the user's own project."""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..common import GUEST, Failure, expect, output_of
from ..rig.compose_project import compose_program
from .deployment import Variables

Model = dict[str, Any]

GATE = "redlock-chaos-gate"  # It does nothing, and starts once all that the replicas depend on is ready.

# A freezer is process 1 of a replica's namespace, so `kill -1` reaches all of that replica and nothing else. That takes
# a fraction of a millisecond, and `docker pause` takes tens of them.
FREEZER = '[ $$ = 1 ] && while read -r signal; do kill -s "$signal" -- -1; done <>/orders'


def freezer_of(replica: str) -> str:
    return f"redlock-chaos-freezer-{replica}"


def service_of(replica: str) -> str:
    return f"redlock-chaos-{replica}"


def read(file: Path, service: str) -> Model:
    """Compose itself reads it, and so settles its variables, paths and short forms."""
    try:
        import yaml
    except ImportError as error:
        raise Failure("--compose needs PyYAML: install it, as with `apt-get install python3-yaml`") from error
    model: Model = yaml.safe_load(output_of(*compose_program(), "--file", file, "config"))
    names = ", ".join(model["services"])
    expect(service in model["services"], f"{file} has no service {service!r}: with --compose, name one of {names}")
    return model


def isolate(model: Model, project: str) -> Model:
    """Drops every name and port that the user's own containers may be using, and every way out of the machine."""
    model = copy.deepcopy(model)
    model.pop("name", None)
    model["networks"] = {
        name: {"name": f"{project}_{name}", "internal": True, **_only(network, "ipam", "enable_ipv6")}
        for name, network in {"default": None, **model.get("networks", {})}.items()
    }
    model["volumes"] = {name: {} for name in model.get("volumes", {})}  # A driver's options can name real data too.
    built = [(name, each) for name, each in model["services"].items() if "build" in each]
    tags = {each.get("image", name): f"{project}-{number}" for number, (name, each) in enumerate(built)}
    for name, service in model["services"].items():
        mode = service.get("network_mode", "")
        expect(
            mode in ("", "none") or mode.startswith("service:"),
            f"the service {name} has the network_mode {mode}, which is not internal: give it a network instead",
        )
        for shared in (*service.get("volumes_from", []), service.get("pid", ""), service.get("ipc", "")):
            expect(not shared.startswith("container:"), f"the service {name} uses {shared}: name a service instead")
        service.get("build", {}).pop("tags", None)
        if (image := service.get("image", name)) in tags:
            service["image"] = tags[image]
            service.pop("pull_policy", None)
        if not mode:
            service["networks"] = {key: each or {} for key, each in service.get("networks", {"default": None}).items()}
        if alias := service.pop("container_name", None):
            _add_alias(service, alias)
        for key in ("ports", "external_links"):
            service.pop(key, None)
    return model


def with_replicas(
    model: Model, name: str, variables: Mapping[str, Variables], orders: Mapping[str, Path], image: str
) -> Model:
    """Adds a copy of the service for each replica, with a freezer that reads its `orders` and runs on `image`."""
    model = copy.deepcopy(model)
    services = model["services"]
    original = services[name]
    expect("networks" in original, f"the service {name} must reach the nodes, so it can have no network_mode")
    for service in services.values():
        # The copies take the original's place, and it is started only if the check asks for that.
        service.get("depends_on", {}).pop(name, None)
        for link in [link for link in service.get("links", []) if link.partition(":")[0] == name]:
            service["links"].remove(link)
            _add_alias(original, link.rpartition(":")[2])
        service["environment"] = {**service.get("environment", {}), **_escaped(variables[GUEST])}

    tool = {"image": image, "network_mode": "none"}
    services[GATE] = {**tool, "entrypoint": ["sh", "-c", "exit"], "depends_on": _dependencies(original)}
    for replica, pipe in orders.items():
        mount = {"type": "bind", "target": "/orders", **_escaped({"source": str(pipe)})}
        script = FREEZER.replace("$", "$$")
        services[freezer_of(replica)] = {**tool, "entrypoint": ["sh", "-c", script], "volumes": [mount]}
        service = services[service_of(replica)] = copy.deepcopy(original)
        for key in ("build", "profiles", "scale", "mac_address"):
            service.pop(key, None)
        service["deploy"] = _only(service.get("deploy"), "resources")
        service["networks"] = {key: _only(each, "aliases") for key, each in service["networks"].items()}
        _add_alias(service, name)
        service["environment"] |= _escaped(variables[replica])
        service |= {"hostname": replica, "pid": f"service:{freezer_of(replica)}", "restart": "no"}
    return model


def _dependencies(service: Model) -> Model:
    started = {link.partition(":")[0]: {"condition": "service_started"} for link in service.get("links", [])}
    return {**started, **service.get("depends_on", {})}


def _add_alias(service: Model, alias: str) -> None:
    for network in service.get("networks", {}).values():
        network["aliases"] = sorted({*network.get("aliases", []), alias})


def _only(settings: Model | None, *keys: str) -> Model:
    return {key: value for key, value in (settings or {}).items() if key in keys}


def _escaped(values: Variables) -> dict[str, str]:
    return {name: value.replace("$", "$$") for name, value in values.items()}
