#pragma once

#include <optional>
#include <string_view>

namespace redlock::cli {

/// The fence kit's file for a database, which is named as a user types it. Nothing if there is none.
std::optional<std::string_view> schema_for(std::string_view database);

}  // namespace redlock::cli
