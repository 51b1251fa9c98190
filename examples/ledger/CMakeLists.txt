find_package(PkgConfig REQUIRED)
pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq)

add_library(ledger_accounts STATIC database.cpp)
redlock_strict(ledger_accounts)
target_include_directories(ledger_accounts PUBLIC .)
target_link_libraries(ledger_accounts PRIVATE PkgConfig::libpq)

add_executable(ledger main.cpp)
redlock_strict(ledger)
target_link_libraries(ledger PRIVATE ledger_accounts redlock::redlock)
