"""Makes the services' image from programs that are installed on this machine, so that nothing is pulled."""

import io
import os
import re
import tarfile
from collections.abc import Iterable
from pathlib import Path

from ..common import output_of, require_program
from ..files import PROXY_PROGRAM

TOOLS = {"chown": "coreutils", "id": "coreutils", "setpriv": "util-linux"}  # With their packages.
REDIS = {"redis-cli": "redis-tools", "redis-server": "redis-server"}


def build_image(tag: str, scratch: Path, extras: Iterable[Path], with_redis: bool) -> None:
    path = scratch / "image.tar"
    with tarfile.open(path, "w", dereference=True) as archive:
        for inside, source in _contents(extras, TOOLS | REDIS if with_redis else TOOLS).items():
            archive.add(source, os.path.normpath(inside), recursive=False)
        # initdb wants a name for its user.
        users = f"nobody:x:65534:65534::/:/bin/sh\nchaos:x:{os.getuid()}:{os.getgid()}::/:/bin/sh\n".encode()
        entry = tarfile.TarInfo("etc/passwd")
        entry.size = len(users)
        archive.addfile(entry, io.BytesIO(users))
    output_of("docker", "import", "--change", "ENV PATH=/usr/bin:/bin", path, tag)
    path.unlink()


def _contents(extras: Iterable[Path], programs: dict[str, str]) -> dict[Path, Path]:
    """Each path in the image, with the file that goes there."""
    files = {Path("/usr/bin", name): require_program(name, package) for name, package in programs.items()}
    files[Path("/bin/sh")] = require_program("sh", "dash")
    files |= {path: path for path in (PROXY_PROGRAM, *extras)}
    linked = [path for path in files.values() if path.suffix == ".so" or os.access(path, os.X_OK)]
    libraries = map(Path, re.findall(r"(/.*) \(0x", output_of("ldd", *linked)))
    return files | {path: path for path in libraries}
