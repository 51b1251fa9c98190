# Not part of CTest, since the other clients come from their registries. `run` gets them, and builds and runs this.
add_executable(interop_check EXCLUDE_FROM_ALL exclusion.cpp python.cpp redisson.cpp)
redlock_strict(interop_check)
target_link_libraries(interop_check PRIVATE redlock_support redlock::redlock GTest::gtest_main)
target_compile_definitions(interop_check PRIVATE PYTHON_PEER="${CMAKE_CURRENT_SOURCE_DIR}/peer.py")
