# An old release's examples, with their own build files, against the library that is installed in TODAY.
cmake_minimum_required(VERSION 3.22)
project(old_examples LANGUAGES C CXX)

find_package(redlock REQUIRED COMPONENTS prometheus PATHS ${TODAY} NO_DEFAULT_PATH)
find_package(PkgConfig REQUIRED)
pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)

include(${OLD_RELEASE}/cmake/Subdirectories.cmake)
include(${OLD_RELEASE}/cmake/Warnings.cmake)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(REDLOCK_BUILD_PROMETHEUS ON)

# The flash sale starts its servers with this. Its own build file would bring in the old release's headers.
file(GLOB sources ${OLD_RELEASE}/tests/support/*.cpp)
add_library(redlock_support STATIC ${sources})
target_include_directories(redlock_support PUBLIC ${OLD_RELEASE}/tests PRIVATE ${OLD_RELEASE}/lib)
target_link_libraries(redlock_support PUBLIC redlock::redlock PRIVATE PkgConfig::hiredis)
# The flash sale is only compiled here, so it needs no library that shifts clocks.
target_compile_definitions(redlock_support PRIVATE REDIS_SCRIPT="${OLD_RELEASE}/tests/support/redis.sh" SHIFTED_CLOCK="")

add_subdirectory(${OLD_RELEASE}/examples examples)
# This example's build file names only the main library, which had FakeNodes in it. CHANGELOG.md gives this step.
target_link_libraries(example_unit_test PRIVATE redlock::testing)
