"""Makes the services' image from programs that are installed on this machine, so that nothing is pulled."""

import io
import os
import re
import shutil
import tarfile
from collections.abc import Iterator
from pathlib import Path

from .common import BURST_PROGRAM, PROXY_PROGRAM, WORKER_PROGRAM, Failure, output_of


def build_image(tag: str, scratch: Path) -> None:
    path = scratch / "image.tar"
    with tarfile.open(path, "w", dereference=True) as archive:
        for inside, source in _contents().items():
            archive.add(source, str(inside), recursive=False)
        # initdb wants a name for its user.
        users = f"nobody:x:65534:65534::/:/bin/sh\nchaos:x:{os.getuid()}:{os.getgid()}::/:/bin/sh\n".encode()
        entry = tarfile.TarInfo("etc/passwd")
        entry.size = len(users)
        archive.addfile(entry, io.BytesIO(users))
    output_of("docker", "import", "--change", "ENV PATH=/usr/bin:/bin", path, tag)
    path.unlink()


def _contents() -> dict[Path, Path]:
    """Each path in the image, with the file that goes there."""
    programs = {Path("/usr/bin", name): _find(name) for name in ("chown", "id", "redis-cli", "redis-server", "setpriv")}
    programs[Path("/bin/sh")] = _find("sh")
    programs |= {path: path for path in (BURST_PROGRAM, PROXY_PROGRAM, WORKER_PROGRAM)}

    files = list(_postgres())
    linked = [*programs.values(), *(path for path in files if path.suffix == ".so" or path.parent.name == "bin")]
    files += map(Path, re.findall(r"(/.*) \(0x", output_of("ldd", *linked)))
    return programs | {path: path for path in files}


def _find(program: str) -> Path:
    if found := shutil.which(program):
        return Path(found)
    raise Failure(f"{program} is not installed")


def _postgres() -> Iterator[Path]:
    servers = sorted(Path("/usr/lib/postgresql").glob("*/bin/postgres"))
    if not servers:
        raise Failure("the image needs PostgreSQL where Debian puts it: install it, or use --backend process")
    home = servers[-1].parents[1]
    yield from (home / name for name in ("bin/initdb", "bin/postgres", "lib/plpgsql.so", "lib/dict_snowball.so"))
    yield from (path for path in Path("/usr/share/postgresql", home.name).rglob("*") if _is_postgres_data(path))
    yield Path("/usr/share/zoneinfo/UTC")


def _is_postgres_data(path: Path) -> bool:
    is_needed = "plpgsql" in path.name or not {"man", "extension"}.intersection(path.parts)
    return is_needed and path.is_file()
