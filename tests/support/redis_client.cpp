#include "support/redis_client.hpp"

#include <fcntl.h>
#include <hiredis.h>

#include <span>
#include <stdexcept>

namespace redlock::support {
namespace {

RedisReply convert(const redisReply& reply) {  // NOLINT(misc-no-recursion): replies nest.
  switch (reply.type) {
    case REDIS_REPLY_NIL:
      return {};
    case REDIS_REPLY_INTEGER:
      return {.type = RedisReply::Type::integer, .text = std::to_string(reply.integer), .integer = reply.integer};
    case REDIS_REPLY_ARRAY: {
      RedisReply array{.type = RedisReply::Type::array};
      for (const redisReply* element : std::span(reply.element, reply.elements)) {
        array.elements.push_back(convert(*element));
      }
      return array;
    }
    default:
      return {.type = reply.type == REDIS_REPLY_ERROR ? RedisReply::Type::error : RedisReply::Type::text,
              .text = std::string(reply.str, reply.len)};
  }
}

}  // namespace

RedisClient::RedisClient(const std::string& host, int port) : RedisClient(redisConnect(host.c_str(), port)) {}

RedisClient::RedisClient(const std::string& socket_path) : RedisClient(redisConnectUnix(socket_path.c_str())) {}

RedisClient::RedisClient(redisContext* context) : context_(context, redisFree) {
  if (!context_ || context_->err != 0) {
    throw std::runtime_error(std::string("cannot connect to Redis: ") + (context_ ? &context_->errstr[0] : ""));
  }
  fcntl(context_->fd, F_SETFD, FD_CLOEXEC);
  redisSetTimeout(context_.get(), {.tv_sec = 60, .tv_usec = 0});
}

RedisReply RedisClient::command(const std::vector<std::string>& words) {
  std::vector<const char*> starts;
  std::vector<std::size_t> sizes;
  for (const std::string& word : words) {
    starts.push_back(word.data());
    sizes.push_back(word.size());
  }
  redisAppendCommandArgv(context_.get(), static_cast<int>(words.size()), starts.data(), sizes.data());
  return read();
}

RedisReply RedisClient::read() {
  void* reply = nullptr;
  if (redisGetReply(context_.get(), &reply) != REDIS_OK) {
    throw std::runtime_error(std::string("Redis did not answer: ") + &context_->errstr[0]);
  }
  const std::unique_ptr<redisReply, void (*)(void*)> owner(static_cast<redisReply*>(reply), freeReplyObject);
  return convert(*owner);
}

}  // namespace redlock::support
