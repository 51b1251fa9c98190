find_package(PkgConfig REQUIRED)
pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq)

add_executable(example_settlement main.cpp)
redlock_strict(example_settlement)
target_link_libraries(example_settlement PRIVATE PkgConfig::libpq redlock::redlock)
