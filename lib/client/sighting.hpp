#pragma once

// Reads the stored format back: the scripts that look at a node, and what they return.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/survey.hpp"
#include "protocol/config.hpp"
#include "redlock/inspect.hpp"

namespace redlock::client {

/// Returns an array of sightings.
std::vector<std::string> look_command(const protocol::Config& config, std::string_view name);

/// Returns an array of the next cursor, then sightings.
std::vector<std::string> scan_command(const protocol::Config& config, std::string_view prefix, std::string_view cursor);

/// Nothing for another library's token.
std::optional<Holder::Owner> owner_of(std::string_view token);

/// One holder, waiter or key without expiry, on one node.
struct Sighting {
  std::string name{};
  std::optional<Holder> holder{};
  std::optional<Waiter> waiter{};

  /// Nothing if the row is malformed.
  static std::optional<Sighting> parse(std::string_view row);

  void add_to(NodeView& view) const;
};

/// From the answer to `look_command`.
NodeView view_of(const SurveyAnswer& answer);

}  // namespace redlock::client
