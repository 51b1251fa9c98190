// Locks one order in each of six markets, each on the group of nodes that its market belongs to.
//
//     example_sharded [LABEL=ADDRESS,ADDRESS,...]...
//
// REDLOCK_NODES is the group "first". Each argument adds one, with the same settings.

#include <iostream>
#include <span>

#include "groups.hpp"

namespace {

redlock::Result<sharded::Groups> open_groups(std::span<char*> arguments) {
  const auto first = redlock::Options::from_env();
  if (!first) {
    return tl::unexpected(first.error());
  }
  std::map<std::string, redlock::Options> settings{{"first", *first}};
  for (const std::string argument : arguments) {
    const std::size_t end = argument.find('=');
    const auto [group, is_new] = settings.emplace(argument.substr(0, end), *first);
    if (end == std::string::npos || !is_new) {
      return tl::unexpected(redlock::Error(redlock::Errc::invalid_argument,
                                           "give each group as LABEL=ADDRESS,ADDRESS,... with a label of its own."));
    }
    group->second.nodes = {argument.substr(end + 1)};
  }
  sharded::Groups groups;
  for (const auto& [label, options] : settings) {
    const auto client = redlock::Client::open(options);
    if (!client) {
      return tl::unexpected(client.error());
    }
    groups.add(label, *client);
  }
  return groups;
}

}  // namespace

int main(int argc, char** argv) {
  const auto groups = open_groups({argv + 1, argv + argc});
  if (!groups) {
    std::cerr << groups.error().message() << '\n';
    return 1;
  }
  for (const std::string market : {"{gold}", "{silver}", "{oil}", "{gas}", "{wheat}", "{copper}"}) {
    const auto lease = groups->acquire_all({"book:" + market, "order:" + market + ":17"});
    if (!lease) {
      std::cerr << lease.error().message() << '\n';
      return 1;
    }
    std::cout << market << " is locked on " << groups->label_for(market) << '\n';
  }
}
