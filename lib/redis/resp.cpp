#include "redis/resp.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <new>

namespace redlock::redis {

// hiredis's formatter calls sprintf for every word, which costs more than parsing the replies.
void append_command(std::string& bytes, std::span<const std::string_view> words) {
  fmt::memory_buffer command;
  fmt::format_to(fmt::appender(command), FMT_COMPILE("*{}\r\n"), words.size());
  for (const std::string_view word : words) {
    fmt::format_to(fmt::appender(command), FMT_COMPILE("${}\r\n{}\r\n"), word.size(), word);
  }
  bytes.append(command.data(), command.size());
}

std::string encode_command(std::initializer_list<std::string_view> words) {
  std::string bytes;
  append_command(bytes, words);
  return bytes;
}

std::string_view text_of(const redisReply& reply) {
  const bool has_text =
      reply.type == REDIS_REPLY_STRING || reply.type == REDIS_REPLY_STATUS || reply.type == REDIS_REPLY_ERROR;
  return has_text ? std::string_view(reply.str, reply.len) : std::string_view();
}

std::span<redisReply* const> elements_of(const redisReply& reply) {
  return {reply.element, reply.type == REDIS_REPLY_ARRAY ? reply.elements : 0};
}

Value to_value(const redisReply& reply) {  // NOLINT(misc-no-recursion): the reader bounds the depth.
  switch (reply.type) {
    case REDIS_REPLY_INTEGER:
      return {.type = Value::Type::integer, .integer = reply.integer};
    case REDIS_REPLY_STRING:
    case REDIS_REPLY_STATUS:
      return {.type = Value::Type::text, .text = std::string(text_of(reply))};
    case REDIS_REPLY_ERROR:
      return {.type = Value::Type::error, .text = std::string(text_of(reply))};
    case REDIS_REPLY_ARRAY: {
      Value array{.type = Value::Type::array};
      for (const redisReply* element : elements_of(reply)) {
        array.elements.push_back(to_value(*element));
      }
      return array;
    }
    default:
      return {};
  }
}

std::string printable(std::string_view text) {
  std::string shown(text.substr(0, 300));
  std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, '?');
  return shown;
}

// The size is an int before hiredis 1.0, and a size_t since.
template <class Size>
void* Reader::create_array(const redisReadTask* task, Size elements) {
  auto& self = *static_cast<Reader*>(task->privdata);
  int depth = 0;
  for (const redisReadTask* level = task; level; level = level->parent) {
    ++depth;
  }
  self.elements_ += static_cast<std::size_t>(elements);
  return depth > max_depth || self.elements_ > max_elements ? nullptr : self.original_.createArray(task, elements);
}

Reader::Reader() : reader_(redisReaderCreate(), redisReaderFree) {
  if (!reader_) {
    throw std::bad_alloc();
  }
  original_ = guarded_ = *reader_->fn;
  guarded_.createArray = create_array;
  reader_->fn = &guarded_;
  reader_->privdata = this;
}

void Reader::feed(std::string_view bytes) {
  unanswered_bytes_ += bytes.size();
  redisReaderFeed(reader_.get(), bytes.data(), bytes.size());
}

ReplyPtr Reader::next() {
  void* reply = nullptr;
  if (!broken() && redisReaderGetReply(reader_.get(), &reply) == REDIS_OK && reply) {
    unanswered_bytes_ = 0;
    elements_ = 0;
  }
  return {static_cast<redisReply*>(reply), freeReplyObject};
}

}  // namespace redlock::redis
