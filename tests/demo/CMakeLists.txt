redlock_test_suite(demo)
add_dependencies(demo_tests flash_sale)
target_compile_definitions(demo_tests PRIVATE
  SALE_PROGRAM="$<TARGET_FILE:flash_sale>" BUYER_PROGRAM="$<TARGET_FILE:flash_sale_buyer>"
  REDIS_KIT="${PROJECT_SOURCE_DIR}/kit/redis.lua")
