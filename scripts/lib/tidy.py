"""Usage: tidy.py BUILD_FOLDER FILE...

Runs clang-tidy on the sources. Most of its time goes into system headers, so the files of a folder that share their
flags are checked as one unit. A finding counts only if it also appears when its file is checked alone. The few
checks that look only at the main file, such as misc-unused-using-decls, see a file only when it is checked alone.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(sys.argv[1]).resolve()

# clang-tidy refuses to run with no check at all.
PARSE_ONLY = "--checks=-*,misc-unused-alias-decls"


def clang_tidy(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["clang-tidy-19", "--quiet", *arguments], capture_output=True, text=True, cwd=BUILD)


def findings_alone(file: Path) -> str:
    result = clang_tidy("-p", BUILD, file)
    return "" if result.returncode == 0 else result.stdout or result.stderr or f"clang-tidy failed on {file}\n"


@dataclass
class Unit:
    files: list[Path]
    flags: tuple[str, ...]

    def suspects(self, *options: str) -> list[Path]:
        """The files with errors when all are checked together. An error in a header makes all of them suspects."""
        with tempfile.TemporaryDirectory() as folder:
            # The static analyser follows included sources only from a file with this name.
            source = Path(folder) / "UnifiedSource.cpp"
            source.write_text("".join(f'#include "{file}"  // NOLINT\n' for file in self.files))
            config = clang_tidy("--dump-config", self.files[0]).stdout
            result = clang_tidy(f"--config={config}", *options, source, "--", *self.flags)
        if result.returncode == 0:
            return []
        named = {Path(name) for name in re.findall(r"^(\S.*?):\d+:\d+: error: ", result.stdout, re.MULTILINE)}
        return sorted(named) if named and named <= set(self.files) else self.files

    def split(self) -> list["Unit"]:
        """Units that compile: two files may each have a private name that the other has too."""
        clashing = self.suspects(PARSE_ONLY) if len(self.files) > 1 else []
        if not clashing:
            return [self]
        rest = [file for file in self.files if file not in clashing]
        parts = [rest, clashing] if rest else [clashing[::2], clashing[1::2]]
        return [unit for part in parts for unit in Unit(part, self.flags).split()]

    def files_to_check_alone(self) -> list[Path]:
        return self.suspects() if len(self.files) > 1 else self.files


def units_of(sources: set[Path]) -> list[Unit]:
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    words_of = {Path(command["file"]).resolve(): shlex.split(command["command"]) for command in commands}
    groups = defaultdict(list)
    for file in sorted(sources):
        if words := words_of.get(file):
            groups[file.parent, tuple(words[1 : words.index("-o")])].append(file)
        else:
            print(f"Not in the build, so checked for format only: {os.path.relpath(file)}", file=sys.stderr)
    return [Unit(files, flags) for (_, flags), files in groups.items()]


def main() -> int:
    sources = {Path(name).resolve() for name in sys.argv[2:] if name.endswith(".cpp")}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        units = [unit for parts in pool.map(Unit.split, units_of(sources)) for unit in parts]
        units.sort(key=lambda unit: -len(unit.files))
        alone = [file for files in pool.map(Unit.files_to_check_alone, units) for file in files]
        findings = "".join(pool.map(findings_alone, alone))
    print(findings, end="")
    print(f"clang-tidy: {len(units)} units, {len(alone)} files alone", file=sys.stderr)
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
