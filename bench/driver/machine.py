"""Describes what the figures were measured on."""

import os
import platform
import re
import subprocess
from pathlib import Path

from .harness import ROOT
from .services import postgres_programs


def output_of(*command: str | Path) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout
    except OSError:
        return ""


def text_of(path: Path) -> str:
    return path.read_text() if path.exists() else ""


def find(pattern: str, text: str) -> str:
    return ".".join(re.findall(pattern, text)) or "(version unknown)"


def version_of(contender: str) -> str | None:
    match contender:
        case "rslock":
            return find(r'rslock = \{ version = "=([\d.]+)', text_of(ROOT / "bench/peers/rslock/Cargo.toml"))
        case "pottery":
            return find(r"\nVersion: (\S+)", output_of(ROOT / "build/venv/pottery/bin/pip", "show", "pottery"))
        case "redis-plus-plus":
            return find(r"^\S+", output_of("pkg-config", "--modversion", "redis++"))
        case "zookeeper":
            return find(r"^[\d.]+", output_of("dpkg-query", "--show", "--showformat=${Version}", "zookeeper"))
        case "etcd":
            return find(r"etcd Version: (\S+)", output_of("etcd", "--version"))
        case "postgres":
            return find(r"\(PostgreSQL\) (\S+)", output_of(f"{postgres_programs()}/postgres", "--version"))
    return None


def describe(contenders: list[str], scratch: Path) -> str:
    model = re.search(r"model name\s*: (.*)", text_of(Path("/proc/cpuinfo")))
    hypervisor = re.search(r"Hypervisor vendor:\s*(\S+)", output_of("lscpu"))
    processor = (model[1] if model else platform.machine()) + (f" under {hypervisor[1]}" if hypervisor else "")
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    disk = output_of("findmnt", "--noheadings", "--output=FSTYPE", "--target", scratch).strip()
    redis = find(r" v=(\S+)", output_of(os.environ.get("REDLOCK_TEST_SERVER", "redis-server"), "--version"))
    versions = [f"Redis {redis}", *(f"{name} {version}" for name in contenders if (version := version_of(name)))]
    cores = len(os.sched_getaffinity(0))
    return f"Clients and servers share {cores} CPUs ({processor}), {system}, data on {disk}. {', '.join(versions)}."
