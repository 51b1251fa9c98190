"""Counts how often the redlock-chaos on the PATH finds each bug of the stock service, with its default settings."""

import argparse
import contextlib
import itertools
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import shop

# A run that fails in any other way has not found the bug.
LOST_UPDATE = r"[1-9]\d* were sold, and the stock fell by"
SYMPTOMS = {
    "sound": None,
    "no-fence": LOST_UPDATE,
    "late-fence": LOST_UPDATE,
    "unavailable": LOST_UPDATE,
    "double-pay": "was paid twice",
}


def run(backend, language, bug, number, image, folder):
    """Whether the verdict was the right one."""
    name = f"{backend}-{language}-{bug}-{number}"
    junit, start = folder / f"{name}.xml", time.monotonic()
    service = shop.on_compose(language, bug, image) if backend == "compose" else shop.as_processes(language, bug)
    with service as (arguments, variables), (folder / f"{name}.log").open("w") as log:
        command = ["redlock-chaos", *arguments, "--junit", junit, "--report", folder / f"{name}.html"]
        status = subprocess.run(command, env=os.environ | variables, cwd=folder, stdout=log, stderr=log).returncode
    failed = ElementTree.parse(junit).find(".//failure/..")
    if SYMPTOMS[bug]:
        is_right = status == 1 and failed is not None and bool(re.search(SYMPTOMS[bug], failed.findtext("system-out")))
    else:
        is_right = status == 0
    verdict = f"status {status}" if failed is None else f"failed in {failed.get('name')}"
    print(f"{name}: {verdict} after {time.monotonic() - start:.0f} s{'' if is_right else ': WRONG'}", flush=True)
    return is_right


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1, help="of each backend, language and bug")
    parser.add_argument("--jobs", type=int, default=4, help="runs at a time; too many blur the aim")
    parser.add_argument("--backends", nargs="+", choices=["process", "compose"], default=["process", "compose"])
    parser.add_argument("--languages", nargs="+", choices=shop.PROGRAMS, default=shop.PROGRAMS)
    parser.add_argument("--bugs", nargs="+", choices=SYMPTOMS, default=SYMPTOMS)
    parser.add_argument("--keep", type=Path, help="a folder for the logs and the reports")
    options = parser.parse_args()

    cases = list(itertools.product(options.backends, options.languages, options.bugs))
    with contextlib.ExitStack() as stack:
        folder = (options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))).resolve()
        folder.mkdir(exist_ok=True)
        image = stack.enter_context(shop.empty_image()) if "compose" in options.backends else None
        pool = ThreadPoolExecutor(options.jobs)
        stack.callback(pool.shutdown, cancel_futures=True)
        rounds = [{case: pool.submit(run, *case, n + 1, image, folder) for case in cases} for n in range(options.runs)]
        counts = {case: sum(each[case].result() for each in rounds) for case in cases}

    for (backend, language, bug), count in counts.items():
        print(
            f"{backend:8} {language:7} {bug:12} {'found' if SYMPTOMS[bug] else 'passed'} in {count} of {options.runs}"
        )
    sys.exit(any(count < options.runs * (0.9 if SYMPTOMS[case[2]] else 1) for case, count in counts.items()))


main()
