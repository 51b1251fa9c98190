#pragma once

#include "base/entropy.hpp"

namespace redlock::detail {

/// Random bits from the kernel. Drawing them throws `std::system_error` if it gives none.
core::Entropy system_entropy();

}  // namespace redlock::detail
