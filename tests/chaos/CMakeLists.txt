# The clients that scripts/chaos runs, and the unit tests of its harness.
find_package(fmt REQUIRED)
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

add_executable(chaos_worker worker/history.cpp worker/main.cpp worker/shards.cpp worker/teller.cpp)
redlock_strict(chaos_worker)
target_link_libraries(chaos_worker PRIVATE fmt::fmt ledger_accounts redlock::redlock)

add_executable(chaos_burst worker/burst.cpp)
redlock_strict(chaos_burst)
target_link_libraries(chaos_burst PRIVATE fmt::fmt redlock::redlock)

add_test(NAME chaos_harness COMMAND Python3::Interpreter -B -m unittest WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(chaos_harness PROPERTIES LABELS chaos)
