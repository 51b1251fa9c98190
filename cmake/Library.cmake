# Makes `target` a library that users link as `redlock::<name>`. Option structs grow, so each minor version is a new ABI.
function(redlock_library target name)
  add_library(redlock::${name} ALIAS ${target})
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} LINK_DEPENDS ${exports}
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  if(BUILD_SHARED_LIBS)
    target_link_options(${target} PRIVATE LINKER:--version-script=${exports})
  endif()
endfunction()
