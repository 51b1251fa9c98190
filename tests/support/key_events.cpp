#include "support/key_events.hpp"

#include <utility>

namespace redlock::support {

KeyEvents::KeyEvents(const RedisServer& server, const std::string& event)
    : server_(server), channel_("__keyevent@0__:" + event), feed_(server.connect()) {
  feed_.command({"CONFIG", "SET", "notify-keyspace-events", "EA"});
  feed_.command({"SUBSCRIBE", channel_});
}

std::vector<std::string> KeyEvents::keys() {
  // A server reports an expiry only once it has looked at the key.
  server_.command({"SCAN", "0", "COUNT", "10000"});
  const std::string end = "the end";
  server_.command({"PUBLISH", channel_, end});

  const auto next_key = [this] { return feed_.read().elements.at(2).text; };
  std::vector<std::string> keys;
  for (std::string key = next_key(); key != end; key = next_key()) {
    keys.push_back(std::move(key));
  }
  return keys;
}

}  // namespace redlock::support
