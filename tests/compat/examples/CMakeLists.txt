# The first release's examples, with their own build files, against the library that is installed in TODAY.
cmake_minimum_required(VERSION 3.22)
project(first_release_examples LANGUAGES CXX)

find_package(redlock REQUIRED COMPONENTS prometheus PATHS ${TODAY} NO_DEFAULT_PATH)
find_package(PkgConfig REQUIRED)
pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)

include(${FIRST_RELEASE}/cmake/Subdirectories.cmake)
include(${FIRST_RELEASE}/cmake/Warnings.cmake)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(REDLOCK_BUILD_PROMETHEUS ON)

# The flash sale starts its servers with this. Its own build file would bring in the first release's headers.
file(GLOB sources ${FIRST_RELEASE}/tests/support/*.cpp)
add_library(redlock_support STATIC ${sources})
target_include_directories(redlock_support PUBLIC ${FIRST_RELEASE}/tests PRIVATE ${FIRST_RELEASE}/lib)
target_link_libraries(redlock_support PUBLIC redlock::redlock PRIVATE PkgConfig::hiredis)

add_subdirectory(${FIRST_RELEASE}/examples examples)
