# `run` builds the consumer from outside. Here it is only compiled, so that the linter sees it.
add_library(packaging_consumer OBJECT consumer/main.cpp)
redlock_strict(packaging_consumer)
target_link_libraries(packaging_consumer PRIVATE redlock::redlock)
