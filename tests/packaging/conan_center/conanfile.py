"""Stands in for ConanCenter's package of the dependency that `--name` gives, and holds Debian's files.

It has the folders, the options and the names for CMake and pkg-config that ConanCenter's recipes have. Those bring no
package files of their own, and put only `include` on the search path.
"""

import shutil
import sysconfig
from dataclasses import dataclass, field
from pathlib import Path

from conan import ConanFile

MULTIARCH = sysconfig.get_config_var("MULTIARCH")


@dataclass
class Component:
    cmake_target: str
    pkg_config_name: str
    library: str
    requires: list[str] = field(default_factory=list)


@dataclass
class Package:
    cmake_name: str
    headers: str
    components: dict[str, Component]


PACKAGES = {
    "fmt": Package("fmt", "fmt", {"_fmt": Component("fmt::fmt", "fmt", "fmt")}),
    "hiredis": Package("hiredis", "hiredis", {"hiredislib": Component("hiredis::hiredis", "hiredis", "hiredis")}),
    "libevent": Package(
        "Libevent",
        "event2",
        {
            "core": Component("libevent::core", "libevent_core", "event_core"),
            "extra": Component("libevent::extra", "libevent_extra", "event_extra", ["core"]),
        },
    ),
    "openssl": Package(
        "OpenSSL",
        "openssl",
        {
            "crypto": Component("OpenSSL::Crypto", "libcrypto", "crypto"),
            "ssl": Component("OpenSSL::SSL", "libssl", "ssl", ["crypto"]),
        },
    ),
    "tl-expected": Package("tl-expected", "tl", {}),
}


class StandIn(ConanFile):
    settings = "os", "arch", "build_type"
    options = {"shared": [True, False], "header_only": [True, False]}
    default_options = {"shared": False, "header_only": False}

    def configure(self):
        if self.name == "pkgconf":
            self.package_type = "application"
        elif self.name == "tl-expected":
            self.package_type = "header-library"

    def library_name(self, component):
        """Two of the packages mark a debug build in the file's name."""
        is_marked = self.name in ("fmt", "hiredis") and self.settings.build_type == "Debug"
        return component.library + ("d" if is_marked else "")

    def package(self):
        if self.name == "pkgconf":
            # ConanCenter's is built for the prefix /, so it does not search the system's folders.
            program = Path(self.package_folder, "pkgconf")
            program.write_text('#!/bin/sh\nPKG_CONFIG_LIBDIR=/lib/pkgconfig:/share/pkgconfig exec pkg-config "$@"\n')
            program.chmod(0o755)
            return
        package = PACKAGES[self.name]
        for headers in (Path("/usr/include", package.headers), Path("/usr/include", MULTIARCH, package.headers)):
            if headers.exists():
                shutil.copytree(headers, Path(self.package_folder, "include", package.headers), dirs_exist_ok=True)
        if self.options.header_only:
            return
        suffix = "so" if self.options.shared else "a"
        Path(self.package_folder, "lib").mkdir()
        for component in package.components.values():
            library = Path("/usr/lib", MULTIARCH, f"lib{component.library}.{suffix}")
            shutil.copy(library, Path(self.package_folder, "lib", f"lib{self.library_name(component)}.{suffix}"))

    def package_info(self):
        if self.name == "pkgconf":
            self.buildenv_info.define_path("PKG_CONFIG", str(Path(self.package_folder, "pkgconf")))
            return
        package = PACKAGES[self.name]
        self.cpp_info.set_property("cmake_file_name", package.cmake_name)
        for name, component in package.components.items():
            info = self.cpp_info.components[name]
            info.set_property("cmake_target_name", component.cmake_target)
            info.set_property("pkg_config_name", component.pkg_config_name)
            info.requires = component.requires
            info.libs = [] if self.options.header_only else [self.library_name(component)]
        if self.name == "tl-expected":
            self.cpp_info.set_property("cmake_target_name", "tl::expected")
        elif self.name == "openssl":
            self.cpp_info.set_property("cmake_find_mode", "both")
        elif self.name == "fmt" and self.options.header_only:
            for info in (self.cpp_info, self.cpp_info.components["_fmt"]):
                info.set_property("cmake_target_name", "fmt::fmt-header-only")
            self.cpp_info.components["_fmt"].defines = ["FMT_HEADER_ONLY=1"]
