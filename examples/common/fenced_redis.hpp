#pragma once

// For the examples whose data is in Redis. The build sets REDIS_KIT to the file that `redlock schema redis` prints.

#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/redis_client.hpp"

namespace example {

/// The kit refused the fence, since a later holder has entered. The script wrote nothing.
struct StaleFence : std::runtime_error {
  using runtime_error::runtime_error;
};

/// A connection, for one thread, whose scripts can call the fence kit. An error reply throws.
class FencedRedis {
 public:
  FencedRedis(const std::string& host, int port) : redis_(host, port) {}

  redlock::support::RedisReply command(const std::vector<std::string>& words) {
    auto reply = redis_.command(words);
    if (!reply.is_error()) {
      return reply;
    }
    // Redis puts words of its own before the kit's code.
    if (const std::size_t code = reply.text.find("RL001 "); code != std::string::npos) {
      throw StaleFence(reply.text.substr(code));
    }
    throw std::runtime_error(reply.text);
  }

  redlock::support::RedisReply eval(const std::string& script, const std::vector<std::string>& keys,
                                    const std::vector<std::string>& arguments) {
    std::vector<std::string> words{"EVAL", kit_ + script, std::to_string(keys.size())};
    words.insert(words.end(), keys.begin(), keys.end());
    words.insert(words.end(), arguments.begin(), arguments.end());
    return command(words);
  }

 private:
  static std::string read_kit() {
    std::ostringstream text;
    if (!(text << std::ifstream(REDIS_KIT).rdbuf())) {
      throw std::runtime_error("cannot read " REDIS_KIT);
    }
    return text.str();
  }

  std::string kit_ = read_kit();
  redlock::support::RedisClient redis_;
};

}  // namespace example
