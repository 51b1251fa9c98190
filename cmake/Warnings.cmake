# The language level and the warnings of every target in this project. No flag reaches a consumer.
function(redlock_strict target)
  target_compile_features(${target} PRIVATE cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${REDLOCK_WERROR}>:-Werror>)
endfunction()
