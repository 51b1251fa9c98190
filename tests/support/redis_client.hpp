#pragma once

#include <memory>
#include <string>
#include <vector>

struct redisContext;

namespace redlock::support {

struct RedisReply {
  enum class Type { nil, text, integer, error, array };

  Type type = Type::nil;
  std::string text{};  ///< Also for an error, and for an integer in decimal.
  long long integer = 0;
  std::vector<RedisReply> elements{};

  bool is_nil() const { return type == Type::nil; }
  bool is_error() const { return type == Type::error; }
};

/// A plain blocking connection, for looking at a server without the library. It throws if the connection fails.
class RedisClient {
 public:
  RedisClient(const std::string& host, int port);
  explicit RedisClient(const std::string& socket_path);

  RedisReply command(const std::vector<std::string>& words);

  /// The next reply, as after MONITOR or SUBSCRIBE.
  RedisReply read();

 private:
  explicit RedisClient(redisContext* context);

  std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
};

}  // namespace redlock::support
