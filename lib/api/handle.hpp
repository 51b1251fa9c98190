#pragma once

// A handle as text. docs/format.md gives its form.

#include <string>
#include <string_view>

#include "locks/handover.hpp"
#include "redlock/error.hpp"

namespace redlock::detail {

std::string write_handle(const core::Handle& handle);

/// White space around it and letter case do not matter. The error never repeats the text.
Result<core::Handle> read_handle(std::string_view text);

}  // namespace redlock::detail
