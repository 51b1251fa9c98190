add_executable(flash_sale_buyer buyer.cpp)
add_executable(flash_sale sale.cpp)
foreach(target flash_sale flash_sale_buyer)
  redlock_strict(${target})
  target_link_libraries(${target} PRIVATE redlock_support redlock::redlock)
endforeach()

add_dependencies(flash_sale flash_sale_buyer)
target_compile_definitions(flash_sale PRIVATE BUYER_PROGRAM="$<TARGET_FILE:flash_sale_buyer>")
