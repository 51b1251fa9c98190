add_executable(lock_user lock_user.cpp)
redlock_strict(lock_user)
target_link_libraries(lock_user PRIVATE redlock_support redlock::redlock)

add_library(one_include OBJECT one_include.cpp)
redlock_strict(one_include)
target_compile_options(one_include PRIVATE -fno-exceptions)
target_link_libraries(one_include PRIVATE redlock::redlock)

redlock_test_suite(integration fake_node.cpp scene.cpp)
add_dependencies(integration_tests lock_user one_include)
target_compile_definitions(integration_tests PRIVATE LOCK_USER="$<TARGET_FILE:lock_user>")
