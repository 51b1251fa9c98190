# Makes the target PkgConfig::redlock_hiredis, for sources that include <hiredis.h>.
find_package(PkgConfig REQUIRED)
pkg_check_modules(redlock_hiredis REQUIRED IMPORTED_TARGET hiredis>=0.14)

# hiredis's own package file names the folder that has the header, and Conan's names the one above. Only those are
# searched, since the header of another version would not match the library.
find_path(redlock_hiredis_headers hiredis.h PATHS ${redlock_hiredis_INCLUDE_DIRS} ${redlock_hiredis_INCLUDEDIR}
  PATH_SUFFIXES hiredis REQUIRED NO_CACHE NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
target_include_directories(PkgConfig::redlock_hiredis INTERFACE ${redlock_hiredis_headers})
