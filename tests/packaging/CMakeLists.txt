# `run` builds the consumers from outside. Here they are only compiled, so that the linter sees them.
add_library(packaging_consumer OBJECT consumer/main.cpp consumer/unit_test.cpp conan/main.cpp)
set_target_properties(packaging_consumer PROPERTIES UNITY_BUILD OFF)
redlock_strict(packaging_consumer)
target_link_libraries(packaging_consumer PRIVATE redlock::redlock)
