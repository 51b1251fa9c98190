#pragma once

// RESP, with hiredis as the parser.

#include <hiredis.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "redis/value.hpp"

namespace redlock::redis {

void append_command(std::string& bytes, std::span<const std::string_view> words);
std::string encode_command(std::initializer_list<std::string_view> words);

using ReplyPtr = std::unique_ptr<redisReply, void (*)(void*)>;

/// The bytes of a string, a status or an error. Empty for any other reply.
std::string_view text_of(const redisReply& reply);

/// Empty for any reply but an array.
std::span<redisReply* const> elements_of(const redisReply& reply);

Value to_value(const redisReply& reply);

/// A node's words, cut short and with nothing that a terminal would act on.
std::string printable(std::string_view text);

/// Parses the replies of a server that may be hostile. hiredis alone would recurse and allocate without limit.
class Reader {
 public:
  static constexpr std::size_t max_reply_bytes = std::size_t{16} << 20;
  static constexpr int max_depth = 4;
  static constexpr std::size_t max_elements = 65'536;

  Reader();
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() = default;

  void feed(std::string_view bytes);

  /// Null if no whole reply is left, or if the stream is broken.
  ReplyPtr next();
  bool broken() const { return reader_->err != 0 || unanswered_bytes_ > max_reply_bytes; }

 private:
  template <class Size>
  static void* create_array(const redisReadTask* task, Size elements);

  redisReplyObjectFunctions original_{};
  redisReplyObjectFunctions guarded_{};
  std::unique_ptr<redisReader, void (*)(redisReader*)> reader_;
  std::size_t unanswered_bytes_ = 0;  ///< Fed since the last whole reply.
  std::size_t elements_ = 0;          ///< Announced by the arrays of the reply in hand.
};

}  // namespace redlock::redis
