#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <system_error>

namespace redlock::bench {

/// The variable that names the file in which an adapter counts its allocations, for the harness to read meanwhile.
inline constexpr const char* allocations_variable = "REDLOCK_BENCH_ALLOCATIONS";

using AllocationCount = std::atomic<std::uint64_t>;

struct Unmap {
  void operator()(AllocationCount* count) const { munmap(count, sizeof *count); }
};

/// The count in this file, which starts at zero if it is new.
inline std::unique_ptr<AllocationCount, Unmap> map_allocation_count(const char* path) {
  const int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  void* const memory = file >= 0 && ftruncate(file, sizeof(AllocationCount)) == 0
                           ? mmap(nullptr, sizeof(AllocationCount), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                           : MAP_FAILED;
  const int error = errno;
  close(file);
  if (memory == MAP_FAILED) {
    throw std::system_error(error, std::generic_category(), path);
  }
  return std::unique_ptr<AllocationCount, Unmap>(static_cast<AllocationCount*>(memory));
}

}  // namespace redlock::bench
