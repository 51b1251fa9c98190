cmake_minimum_required(VERSION 3.22)
project(conan_test LANGUAGES CXX)

find_package(redlock REQUIRED)
add_executable(conan_test main.cpp)
target_link_libraries(conan_test PRIVATE redlock::redlock redlock::testing)
