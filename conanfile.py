import re
from itertools import chain
from pathlib import Path
from typing import Any

from conan import ConanFile
from conan.errors import ConanInvalidConfiguration
from conan.tools.build import check_min_cppstd, stdcpp_library
from conan.tools.cmake import CMake, CMakeDeps, CMakeToolchain, cmake_layout
from conan.tools.files import copy, rmdir

# What the static library leaves to be linked, by the package that has it.
LIBRARIES = {
    "fmt": ["fmt"],
    "hiredis": ["hiredis"],
    "libevent": ["event_extra", "event_core"],
    "openssl": ["ssl", "crypto"],
}


class Redlock(ConanFile):  # type: ignore[misc]  # Conan declares no types.
    name = "redlock"
    description = "A distributed lock on a quorum of Redis servers"
    license = "MIT"
    package_type = "library"
    # Conan replaces these two with objects of its own.
    settings: Any = "os", "arch", "compiler", "build_type"
    options: Any = {"shared": [True, False], "testing": [True, False]}
    # `testing` adds redlock::testing, and takes Lua 5.1 from the system.
    default_options = {"shared": False, "testing": False}
    exports_sources = "CMakeLists.txt", "LICENSE", "cmake/*", "include/*", "lib/*"
    generators = "PkgConfigDeps"
    test_package_folder = "tests/packaging/conan"

    def set_version(self) -> None:
        self.version = re.findall(r"redlock VERSION (\S+)", Path(self.recipe_folder, "CMakeLists.txt").read_text())[0]

    def requirements(self) -> None:
        self.requires("tl-expected/[>=1.0 <2]", transitive_headers=True)
        self.requires("fmt/[>=9.1 <13]")
        self.requires("hiredis/[>=0.14 <2]")
        self.requires("libevent/[>=2.1 <3]")
        self.requires("openssl/[>=3 <4]")

    def build_requirements(self) -> None:
        # Conan's pkgconf does not search the system's folders, where Lua is.
        if not self.options.testing:
            self.tool_requires("pkgconf/[>=1.8 <3]")

    def validate(self) -> None:
        if self.settings.os != "Linux":
            raise ConanInvalidConfiguration("redlock runs only on Linux.")
        check_min_cppstd(self, 20)

    def layout(self) -> None:
        cmake_layout(self, build_folder="build/conan")

    def generate(self) -> None:
        toolchain = CMakeToolchain(self)
        for part in ("CLI", "TESTS", "BENCH"):
            toolchain.cache_variables[f"REDLOCK_BUILD_{part}"] = False
        toolchain.cache_variables["REDLOCK_BUILD_FAKE_NODES"] = bool(self.options.testing)
        toolchain.generate()
        dependencies = CMakeDeps(self)
        # The target has another name when the package is only headers.
        dependencies.set_property("fmt", "cmake_target_name", "fmt::fmt")
        dependencies.generate()

    def build(self) -> None:
        cmake = CMake(self)
        cmake.configure()
        cmake.build()

    def package(self) -> None:
        CMake(self).install()
        copy(self, "LICENSE", self.source_folder, Path(self.package_folder, "licenses"))
        # Conan writes the consumer's package files itself.
        for folder in ("lib/cmake", "lib/pkgconfig", "share"):
            rmdir(self, Path(self.package_folder, folder))

    def package_info(self) -> None:
        self.cpp_info.set_property("cmake_config_version_compat", "AnyNewerVersion")
        info = self.cpp_info
        if self.options.testing:
            # Conan would give the names of the main library to the target for both, which would link Lua everywhere.
            self.cpp_info.set_property("cmake_target_name", "redlock::all")
            self.cpp_info.set_property("pkg_config_name", "redlock-all")
            testing = self.cpp_info.components["testing"]
            testing.libs, testing.requires = ["redlock_testing"], ["redlock"]
            testing.system_libs = [] if self.options.shared else ["lua5.1"]
            info = self.cpp_info.components["redlock"]
            info.set_property("pkg_config_name", "redlock")
            info.requires = [f"{each.ref.name}::{each.ref.name}" for each in self.dependencies.direct_host.values()]
        info.libs = ["redlock"]
        info.system_libs = ["pthread"]
        if not self.options.shared:
            # A library that the profile takes from the system is no dependency, so Conan would not link it.
            packaged = {dependency.ref.name for dependency in self.dependencies.host.values()}
            unpackaged = [names for package, names in LIBRARIES.items() if package not in packaged]
            info.system_libs += [*chain(*unpackaged), stdcpp_library(self), "m"]
