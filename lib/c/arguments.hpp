#pragma once

// These functions convert a C caller's arguments to C++ types. They throw `std::invalid_argument` for a null pointer or
// an impossible size, and leave every other check to the C++ call.

#include <cstddef>
#include <span>
#include <string_view>

#include "redlock/export.hpp"
#include "redlock/redlock.h"

namespace redlock::c {

[[noreturn]] REDLOCK_INTERNAL_API void refuse_null(const char* what);
void check_size(std::size_t size, const char* what);

template <class T>
T& given(T* pointer, const char* what) {
  if (pointer == nullptr) {
    refuse_null(what);
  }
  return *pointer;
}

template <class T>
std::span<const T> array_in(const T* items, std::size_t count, const char* what) {
  check_size(count, what);
  return {count == 0 ? nullptr : &given(items, what), count};
}

REDLOCK_INTERNAL_API std::string_view bytes_in(redlock_bytes bytes, const char* what);
std::string_view string_in(const char* string, const char* what);

}  // namespace redlock::c
