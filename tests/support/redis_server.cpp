#include "support/redis_server.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include "support/eventually.hpp"

namespace redlock::support {

RedisServer::RedisServer(ServerSetup setup) : setup_(std::move(setup)) { start(); }

void RedisServer::launch() {
  std::vector<std::string> words{"sh", REDIS_SCRIPT, dir_.path(), "127.0.0.1", std::to_string(port())};
  words.insert(words.end(), {"--requirepass", setup_.password});
  words.insert(words.end(), setup_.arguments.begin(), setup_.arguments.end());
  process_.emplace(words, Process::Setup{.environment = setup_.environment, .output_file = dir_.path() + "/log"});
}

void RedisServer::start() {
  launch();
  const auto answers = [this] {
    try {
      return !command({"PING"}).text.starts_with("LOADING");
    } catch (const std::runtime_error&) {
      return false;
    }
  };
  if (!eventually([&] { return !process().running() || answers(); }) || !process().running()) {
    throw std::runtime_error("Redis did not start:\n" + dir_.read("log"));
  }
}

void RedisServer::restart() {
  kill();
  start();
}

Process& RedisServer::process() {
  if (!process_) {
    throw std::logic_error("the server has been killed");
  }
  return *process_;
}

RedisClient RedisServer::connect() const {
  RedisClient client(socket_path());
  if (!setup_.password.empty()) {
    client.command({"AUTH", setup_.password});
  }
  return client;
}

void RedisServer::stamp_long_ago(const std::string& key_prefix) const {
  const std::string info = command({"INFO", "server"}).text;
  command({"SET", key_prefix + "__redlock__:stamp",
           "1 " + info.substr(info.find("run_id:") + 7, 40) + ":0 1 0 0 0 86400000"});
}

long long RedisServer::count_lock_keys() const {
  constexpr std::array hints{"stamp",   "floors",  "checks", "pace",       "seats",
                             "resting", "watched", "note",   "contended:", "vacancies:"};
  return std::ranges::count_if(command({"KEYS", "*"}).elements, [&](const RedisReply& key) {
    return std::ranges::none_of(hints, [&](const char* hint) {
      return key.text.find(std::string("__redlock__:") + hint) != std::string::npos;
    });
  });
}

}  // namespace redlock::support
