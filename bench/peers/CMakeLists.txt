# An adapter is built only by the target `bench_peers`, and only if its peer's client library is installed.
add_custom_target(bench_peers)

function(redlock_peer name header library)
  find_path(bench_${name}_headers ${header} PATH_SUFFIXES postgresql)
  find_library(bench_${name}_library ${library})
  if(bench_${name}_headers AND bench_${name}_library)
    redlock_adapter(${name} ${name}.cpp ${bench_${name}_library} ${ARGN})
    target_include_directories(bench_${name} SYSTEM PRIVATE ${bench_${name}_headers})
    set_target_properties(bench_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
    add_dependencies(bench_peers bench_${name})
  endif()
endfunction()

redlock_peer(etcd nghttp2/nghttp2.h nghttp2)
redlock_peer(postgres libpq-fe.h pq)
redlock_peer(redis_plus_plus sw/redis++/patterns/redlock.h redis++ hiredis)
redlock_peer(zookeeper zookeeper/zookeeper.h zookeeper_mt)
