#pragma once

// Each peer is a program around another library's lock. It takes ACTION NAME FOLDER, and the nodes from REDLOCK_NODES.
//   try     takes and releases the lock, or exits with 75 if it is refused.
//   hold    does the same, but writes FOLDER/held, and releases only once FOLDER/stop exists.
//   count   adds one to FOLDER/counter under the lock until FOLDER/stop exists, then writes FOLDER/increments.
// The Python peers have these too:
//   wait    is like `try`, but blocks in the library's own way.
//   extend  is like `hold`, but once FOLDER/extend exists it extends, and writes "yes" or "no" to FOLDER/extended.
//   reset   calls python-redis-lock's `reset_all`.
// A Python peer exits with 76 if its release finds that it has lost the lock.

#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "support/eventually.hpp"
#include "support/matchers.hpp"
#include "support/nodes.hpp"

namespace redlock::interop {

using namespace std::chrono_literals;
using namespace support;

inline constexpr const char* name = "order:12345";
inline constexpr int refused = 75;
inline constexpr int lost = 76;

struct Peer {
  std::string library;
  std::vector<std::string> command;
  std::string key_prefix;
  std::size_t nodes;
};

inline void PrintTo(const Peer& peer, std::ostream* out) { *out << peer.library; }

inline Peer python_peer(const std::string& library, const std::string& key_prefix, std::size_t nodes) {
  return {.library = library, .command = {"python3", PYTHON_PEER, library}, .key_prefix = key_prefix, .nodes = nodes};
}

// peer.py lists the variants.
inline Peer pottery(const std::string& variant = "") { return python_peer("Pottery" + variant, "redlock:", 5); }
inline Peer redis_py(const std::string& variant = "") { return python_peer("RedisPy" + variant, "", 1); }
inline Peer python_redis_lock(const std::string& variant = "") {
  return python_peer("PythonRedisLock" + variant, "lock:", 1);
}
inline Peer rslock() { return {.library = "Rslock", .command = {"rslock-interop-peer"}, .key_prefix = "", .nodes = 5}; }

/// A peer's nodes, and a client of this library on them. A peer that knows only one server takes the first.
class Beside {
 public:
  explicit Beside(Peer peer) : peer_(std::move(peer)) {}

  Process start_peer(const std::string& action) const {
    std::vector<std::string> command = peer_.command;
    command.insert(command.end(), {action, name, folder.path()});
    return {command, {.environment = {"REDLOCK_NODES=" + nodes.address_list()}}};
  }

  Client open(const std::string& key_prefix) const {
    Options options = nodes.options();
    options.key_prefix = key_prefix;
    return open_ready(options);
  }

  [[nodiscard]] bool peer_holds() const {
    return eventually([&] { return !folder.read("held").empty(); });
  }

 private:
  Peer peer_;

 public:
  Nodes nodes{peer_.nodes};
  TempDir folder;
  const std::string key = peer_.key_prefix + name;
  Client client = open(peer_.key_prefix);
};

class WithEachPeer : public ::testing::TestWithParam<Peer>, public Beside {
 protected:
  WithEachPeer() : Beside(GetParam()) {}
};

}  // namespace redlock::interop
