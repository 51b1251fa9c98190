#pragma once

#include <filesystem>

namespace chaos {

/// An order is a file in the worker's folder. main.cpp lists them.
inline bool is_ordered(const char* order) { return std::filesystem::exists(order); }

}  // namespace chaos
