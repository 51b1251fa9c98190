// Allocates once in each of seven ways, on a thread of its own, for as many rounds as its argument says.

#include <malloc.h>

#include <cstdlib>
#include <cstring>
#include <new>
#include <string>
#include <thread>

namespace {

// The compiler may remove an allocation whose result is only freed.
void* kept(void* memory) {
  void* volatile const copy = memory;
  return copy;
}

void allocate(int rounds) {
  for (int round = 0; round < rounds; ++round) {
    std::free(kept(std::realloc(kept(std::malloc(8)), 4096)));
    std::free(kept(std::calloc(2, 8)));
    std::free(kept(strdup("a library allocates this")));
    void* aligned = nullptr;
    std::free(posix_memalign(&aligned, 64, 64) == 0 ? kept(aligned) : nullptr);
    operator delete(kept(operator new(8)));
    operator delete(kept(operator new(64, std::align_val_t{64})), std::align_val_t{64});
  }
}

}  // namespace

int main(int argc, char** argv) { std::thread(allocate, argc == 2 ? std::stoi(argv[1]) : 0).join(); }
