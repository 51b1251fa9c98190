# The language level and the warnings of every target in this project. No flag reaches a consumer.
function(redlock_strict target)
  target_compile_features(${target} PRIVATE cxx_std_20)
  set_target_properties(${target} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${REDLOCK_WERROR}>:-Werror>)
  # GCC takes the sources that a unit includes for headers, where an unnamed namespace would be a mistake.
  set(is_gcc_unit $<AND:$<BOOL:$<TARGET_PROPERTY:UNITY_BUILD>>,$<COMPILE_LANG_AND_ID:CXX,GNU>>)
  target_compile_options(${target} PRIVATE $<${is_gcc_unit}:-Wno-subobject-linkage>)
endfunction()
