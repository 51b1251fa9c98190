// Linked into a program, this counts every call that asks glibc for heap memory, from any thread and any library.
// `operator new` ends up here too.

#include <malloc.h>

#include <cerrno>
#include <cstdlib>

#include "adapters/allocation_count.hpp"

namespace redlock::bench {
namespace {

// It is null until the program starts, and is never unmapped, since memory is allocated until the very end.
AllocationCount* shared_count = nullptr;

[[gnu::constructor]] void start_counting() {
  if (const char* const path = std::getenv(allocations_variable)) {  // NOLINT(concurrency-mt-unsafe)
    shared_count = map_allocation_count(path).release();
  }
}

void* counted(void* memory) {
  if (shared_count != nullptr) {
    shared_count->fetch_add(1, std::memory_order_relaxed);
  }
  return memory;
}

}  // namespace
}  // namespace redlock::bench

using redlock::bench::counted;

// The names are glibc's.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t count, std::size_t size);
void* __libc_realloc(void* memory, std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);

void* malloc(std::size_t size) noexcept { return counted(__libc_malloc(size)); }
void* calloc(std::size_t count, std::size_t size) noexcept { return counted(__libc_calloc(count, size)); }
void* realloc(void* memory, std::size_t size) noexcept { return counted(__libc_realloc(memory, size)); }
void* memalign(std::size_t alignment, std::size_t size) noexcept { return counted(__libc_memalign(alignment, size)); }
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept { return memalign(alignment, size); }

int posix_memalign(void** memory, std::size_t alignment, std::size_t size) noexcept {
  *memory = memalign(alignment, size);
  return *memory == nullptr ? ENOMEM : 0;
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
