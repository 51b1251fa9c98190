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
    # Compose 2 leaves out the services of a profile that is not named, and puts no quotes around `=` or a date.
    for tag in ("value", "timestamp"):
        yaml.SafeLoader.add_constructor(f"tag:yaml.org,2002:{tag}", yaml.SafeLoader.construct_yaml_str)
    model: Model = yaml.safe_load(output_of(*compose_program(), "--file", file, "--profile", "*", "config"))
    names = ", ".join(model["services"])
    expect(service in model["services"], f"{file} has no service {service!r}: with --compose, name one of {names}")
    return model


def isolate(model: Model, project: str) -> Model:
    """Drops every name and port that the user's own containers may be using, and every way out of the machine."""
    model = copy.deepcopy(model)
    model.pop("name", None)
    built = [(name, each) for name, each in model["services"].items() if "build" in each]
    tags = {each.get("image", name): f"{project}-{number}" for number, (name, each) in enumerate(built)}
    for name, service in list(model["services"].items()):
        if not (outside := _outside_use(service)):
            _isolate_service(service, tags.get(service.get("image", name)))
        elif service.get("profiles"):
            del model["services"][name]
        else:
            raise Failure(
                f"the service {name} uses {outside}, which is outside the run: remove that, or give it a profile"
            )

    # A subnet may be in use by the user's own project, so it is kept only for a service with a fixed address.
    places = [place for each in model["services"].values() for place in each.get("networks", {}).items()]
    fixed = {name for name, place in places if place.keys() & {"ipv4_address", "ipv6_address"}}
    model["networks"] = {
        name: {
            "name": f"{project}_{name}",
            "internal": True,
            **(_only(each, "ipam", "enable_ipv6") if name in fixed else {}),
        }
        for name, each in {"default": None, **model.get("networks", {})}.items()
    }
    model["volumes"] = {name: {} for name in model.get("volumes", {})}  # A driver's options can name real data too.
    return model


def _outside_use(service: Model) -> str:
    mode = service.get("network_mode", "none")
    if mode != "none" and not mode.startswith("service:"):
        return f"the network_mode {mode}"
    shared = (*service.get("volumes_from", []), service.get("pid", ""), service.get("ipc", ""))
    return next((each for each in shared if each.startswith("container:")), "")


def _isolate_service(service: Model, tag: str | None) -> None:
    if tag:
        service["image"] = tag
        _drop(service, "pull_policy")
        _drop(service.get("build", {}), "tags", "cache_to")
    if "network_mode" not in service:
        service["networks"] = {key: each or {} for key, each in service.get("networks", {"default": None}).items()}
    if alias := service.get("container_name"):
        _add_alias(service, alias)
    _drop(service, "container_name", "ports", "external_links")


def with_replicas(
    model: Model, name: str, variables: Mapping[str, Variables], orders: Mapping[str, Path], image: str
) -> Model:
    """Adds a copy of the service for each replica, with a freezer that reads its `orders` and runs on `image`."""
    model = copy.deepcopy(model)
    services = model["services"]
    original = services[name]
    expect("networks" in original, f"the service {name} must reach the nodes, so it can have no network_mode")
    for key, service in services.items():
        expect(
            service.get("network_mode") != f"service:{name}" or service.get("profiles"),
            f"the service {key} shares the network of {name}, which has several copies: give it a network of its own",
        )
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
        _drop(service, "build", "profiles", "scale", "mac_address")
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


def _drop(settings: Model, *keys: str) -> None:
    for key in keys:
        settings.pop(key, None)


def _only(settings: Model | None, *keys: str) -> Model:
    return {key: value for key, value in (settings or {}).items() if key in keys}


def _escaped(values: Variables) -> dict[str, str]:
    return {name: value.replace("$", "$$") for name, value in values.items()}
