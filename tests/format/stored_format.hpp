#pragma once

#include <iterator>
#include <sstream>

#include "support/eventually.hpp"
#include "support/matchers.hpp"
#include "support/nodes.hpp"

namespace redlock::support {

using namespace std::chrono_literals;

/// One node, and a client's options with a key prefix. No call stays, so that a stored record gives `busy` at once.
class StoredFormat : public ::testing::Test {
 protected:
  using Words = std::vector<std::string>;

  StoredFormat() {
    options.key_prefix = "app:";
    options.expiry = Expiry::watched;
  }

  RedisReply redis(const Words& command) { return nodes[0].command(command); }

  Words members(const std::string& key) {
    Words words;
    for (const RedisReply& member : redis({"ZRANGE", key, "0", "-1"}).elements) {
      words.push_back(member.text);
    }
    return words;
  }

  long long score(const std::string& key, const std::string& member) {
    return std::stoll(redis({"ZSCORE", key, member}).text);
  }

  std::string run_id() {
    const std::string info = redis({"INFO", "server"}).text;
    return info.substr(info.find("run_id:") + 7, 40);
  }

  static Words fields(const std::string& text) {
    std::istringstream stream(text);
    return {std::istream_iterator<std::string>(stream), {}};
  }

  static long long now() { return std::chrono::system_clock::now().time_since_epoch() / 1ms; }

  /// Writes the records of a writer, a reader and a permit, and lists them as due long ago.
  void write_records(const std::string& numbers) {
    redis({"SET", "app:__redlock__:record:app:order", owner + numbers});
    redis({"ZADD", "app:__redlock__:record:app:page", "0", owner + numbers});
    redis({"SET", "app:__redlock__:record:app:__redlock__:permit:pool:0", owner + numbers});
    redis({"ZADD", "app:__redlock__:records", "1000", "app:order", "1000",
           "app:__redlock__:reader " + owner + " app:page", "1000", "app:__redlock__:permit:pool:0"});
  }

  NodeState state_under_stamp(const std::string& stamp) {
    redis({"SET", "app:__redlock__:stamp", stamp});
    options.restart_guard = true;
    const Client client = *Client::open(options);
    EXPECT_TRUE(eventually([&] { return client.stats().nodes.at(0).state != NodeState::connecting; }));
    return client.stats().nodes.at(0).state;
  }

  const std::string owner = "04f804d41e5eb183a511d110ff808f1e:web-3:7114:1798233703124";
  Nodes nodes{1};
  Options options{.nodes = nodes.addresses(), .node_timeout = 1h, .max_ttl = 1h, .restart_guard = false};
};

}  // namespace redlock::support
