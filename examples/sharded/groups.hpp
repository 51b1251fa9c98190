#pragma once

// Spreads names over groups of nodes that share nothing, so that their throughput adds up.

#include <algorithm>
#include <cstdint>
#include <map>
#include <redlock/redlock.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace sharded {

/// FNV-1a, with a last step that mixes its bits. Unlike `std::hash`, it is the same in every build and language.
inline std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : text) {
    hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  }
  hash = (hash ^ (hash >> 32)) * 0x9e3779b97f4a7c15;
  return hash ^ (hash >> 32);
}

/// What decides a name's group: the part in braces, such as the market in "order:{gold}:17", or else all of it.
inline std::string_view tag_of(std::string_view name) {
  const std::size_t open = name.find('{');
  const std::size_t close = name.find('}', open);
  return close == std::string_view::npos ? name : name.substr(open + 1, close - open - 1);
}

/// Every process must have the same labels, and the same nodes behind each. Otherwise a name has two holders.
class Groups {
 public:
  void add(const std::string& label, const redlock::Client& client) { clients_.insert_or_assign(label, client); }

  /// The group whose label hashes highest with the tag. So a new group takes its share of the names from each of the
  /// others, and no other name moves. There must be at least one.
  const std::string& label_for(std::string_view name) const {
    const auto score = [tag = tag_of(name)](const auto& group) {
      return stable_hash((group.first + '\n').append(tag));
    };
    return std::ranges::max_element(clients_, {}, score)->first;
  }

  const redlock::Client& client_for(std::string_view name) const { return clients_.at(label_for(name)); }

  /// It compares tags and not groups, so that a call which works today still works with another group.
  redlock::Result<redlock::Lease> acquire_all(std::vector<std::string> names,
                                              const redlock::LockOptions& options = {}) const {
    if (names.empty() || std::ranges::adjacent_find(names, std::ranges::not_equal_to(), tag_of) != names.end()) {
      return tl::unexpected(redlock::Error(redlock::Errc::invalid_argument,
                                           "one lease cannot span groups. Give its names the same {tag}."));
    }
    const redlock::Client& client = client_for(names.front());
    return client.acquire_all(std::move(names), options);
  }

 private:
  std::map<std::string, redlock::Client> clients_;
};

}  // namespace sharded
