"""Usage: tidy.py BUILD_FOLDER FILE...

Runs clang-tidy on the sources. Much of its time goes into parsing headers, so files that the unity build compiles as
one unit are checked as one too. A finding counts only if it also appears when its file is checked alone. The few
checks that look only at the main file, such as misc-unused-using-decls, see a file only when it is checked alone.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(sys.argv[1]).resolve()


def clang_tidy(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["clang-tidy-22", "--quiet", *arguments], capture_output=True, text=True, cwd=BUILD)


@dataclass
class Unit:
    files: list[Path]
    flags: list[str]

    def suspects(self) -> list[Path]:
        """The files with errors when all are checked together. An error in a header makes all of them suspects."""
        if len(self.files) == 1:
            return self.files
        with tempfile.TemporaryDirectory() as folder:
            # The static analyser follows included sources only from a file with this name.
            source = Path(folder) / "UnifiedSource.cpp"
            source.write_text("".join(f'#include "{file}"  // NOLINT\n' for file in self.files))
            config = clang_tidy("--dump-config", self.files[0]).stdout
            result = clang_tidy(f"--config={config}", source, "--", *self.flags)
        if result.returncode == 0:
            return []
        named = {Path(name) for name in re.findall(r"^(\S.*?):\d+:\d+: error: ", result.stdout, re.MULTILINE)}
        return sorted(named) if named and named <= set(self.files) else self.files

    def findings(self) -> str:
        text = ""
        for file in self.suspects():
            result = clang_tidy(file, "--", *self.flags)
            if result.returncode != 0:
                text += result.stdout or result.stderr or f"clang-tidy failed on {file}\n"
        return text


def sources_in(file: Path) -> list[Path]:
    """The sources that one of CMake's unity files includes. Any other file stands for itself."""
    if file.parent.name != "Unity":
        return [file.resolve()]
    return [Path(name).resolve() for name in re.findall(r'#include "(.+)"', file.read_text())]


def units_of(sources: set[Path]) -> list[Unit]:
    units = []
    left = set(sources)
    for command in json.loads((BUILD / "compile_commands.json").read_text()):
        if files := [file for file in sources_in(Path(command["file"])) if file in left]:
            left -= set(files)
            words = shlex.split(command["command"])
            # The flags are for GCC, which has warnings that clang does not know.
            units.append(Unit(files, [*words[1 : words.index("-o")], "-Wno-unknown-warning-option"]))
    for file in sorted(left):
        print(f"Not in the build, so checked for format only: {os.path.relpath(file)}", file=sys.stderr)
    return units


def main() -> int:
    units = units_of({Path(name).resolve() for name in sys.argv[2:] if name.endswith((".c", ".cpp"))})
    units.sort(key=lambda unit: -len(unit.files))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        findings = "".join(pool.map(Unit.findings, units))
    print(findings, end="")
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
