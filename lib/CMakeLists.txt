include(${PROJECT_SOURCE_DIR}/cmake/EmbedScript.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/Hiredis.cmake)

find_package(fmt REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(tl-expected REQUIRED)
pkg_check_modules(redlock_libevent REQUIRED IMPORTED_TARGET libevent_core>=2.1 libevent_extra>=2.1)
set(private_dependencies fmt::fmt OpenSSL::SSL PkgConfig::redlock_hiredis PkgConfig::redlock_libevent)

redlock_unity_by_default()

# Compiled once for both the library and the tests, which need the names that a shared library hides.
add_library(redlock_objects OBJECT)
redlock_strict(redlock_objects)
set_target_properties(redlock_objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(redlock_objects PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(redlock_objects PUBLIC tl::expected Threads::Threads ${private_dependencies})
target_compile_definitions(redlock_objects PUBLIC $<$<BOOL:${REDLOCK_ASSERTS}>:REDLOCK_ASSERTS>
  PRIVATE REDLOCK_VERSION="${PROJECT_VERSION}")

# The collector and the in-memory nodes are libraries of their own.
file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
list(FILTER sources EXCLUDE REGEX "/(prometheus|testing)/[^/]*$")
target_sources(redlock_objects PRIVATE ${sources})
foreach(script IN ITEMS
    fence claim renew swap release watch check sweep revise unlist inspect scan shorten contended raise)
  redlock_embed_script(redlock_objects ${script})
endforeach()
redlock_unity_by_folder(redlock_objects base+protocol+group+records calls+waiting+leases+locks+engine
  admin+partitions address+redis net+runtime api+recipes+c)

add_library(redlock $<TARGET_OBJECTS:redlock_objects>)
redlock_library(redlock redlock)
target_compile_features(redlock PUBLIC cxx_std_20)
target_include_directories(redlock PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(redlock PUBLIC tl::expected Threads::Threads PRIVATE ${private_dependencies})

if(REDLOCK_BUILD_TESTS)
  add_library(redlock_internals STATIC)
  target_link_libraries(redlock_internals PUBLIC redlock_objects)
endif()

if(REDLOCK_BUILD_FAKE_NODES OR REDLOCK_BUILD_TESTS)
  add_subdirectory(testing)
endif()
