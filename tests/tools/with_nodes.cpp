// Usage: with_nodes COMMAND...
// Runs a command with five fresh servers in $REDLOCK_NODES and the restart guard off, for tests that are not C++.

#include <iostream>

#include "support/nodes.hpp"

int main(int argc, char** argv) try {
  const redlock::support::Nodes nodes(5);
  redlock::support::Process command(
      {argv + 1, argv + argc}, {.environment = {"REDLOCK_NODES=" + nodes.address_list(), "REDLOCK_RESTART_GUARD=0"}});
  return command.wait();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
