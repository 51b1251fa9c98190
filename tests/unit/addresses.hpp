#pragma once

#include <string>
#include <vector>

#include "address/address.hpp"

namespace redlock::support {

using Labels = std::vector<std::string>;

inline address::Address parse(const std::string& text) { return address::parse_addresses({text}).value().at(0); }

inline Labels labels_of(const std::vector<std::string>& entries) {
  const auto addresses = address::parse_addresses(entries);
  Labels labels;
  for (const address::Address& address : addresses.value()) {
    labels.push_back(address.label());
  }
  return labels;
}

}  // namespace redlock::support
