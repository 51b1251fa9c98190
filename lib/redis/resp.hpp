#pragma once

// RESP, the protocol that Redis speaks.

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "redlock/export.hpp"

struct redisReader;

namespace redlock::redis {

/// Gathers commands, word by word. It keeps its memory when it is cleared.
class Writer {
 public:
  /// Adds one word, which is all the parts joined.
  void join(std::initializer_list<std::string_view> parts) {
    std::size_t size = 0;
    for (const std::string_view part : parts) {
      size += part.size();
    }
    char* at = begin_word(size);
    for (const std::string_view part : parts) {
      at += part.copy(at, part.size());
    }
  }

  void add(std::initializer_list<std::string_view> words) {
    for (const std::string_view word : words) {
      word.copy(begin_word(word.size()), word.size());
    }
  }

  void add_number(std::int64_t number);

  /// Adds these words, and ends the command.
  void end(std::initializer_list<std::string_view> words = {});

  std::string_view bytes() const { return {buffer_.data(), ended_}; }
  void clear() {
    ended_ = 0;
    used_ = short_header;
  }

 private:
  /// Room for a header with one digit is left before each command, so the words of most never move.
  static constexpr std::size_t short_header = 4;

  /// Writes all of a word but its text, and returns where that goes.
  char* begin_word(std::size_t size);

  std::vector<char> buffer_;
  std::size_t ended_ = 0;  ///< Where the last whole command ends.
  std::size_t used_ = short_header;
  std::size_t word_count_ = 0;
};

/// A reply. Its text is the node's own, so make it `printable` before you show it.
struct Value {  // NOLINT(misc-no-recursion): replies nest, to a depth that the reader bounds.
  enum class Type { nil, integer, status, bulk, error, array };

  Type type = Type::nil;
  std::int64_t integer = 0;
  std::string text{};
  std::vector<Value> elements{};

  bool is_error() const { return type == Type::error; }
};

/// Parses replies with hiredis, but into one `Value` that is used again, so that a reply costs no allocation.
/// The server may be hostile, and hiredis alone would recurse and allocate without limit.
class Reader {
 public:
  static constexpr std::size_t max_reply_bytes = std::size_t{16} << 20;
  static constexpr int max_depth = 4;
  static constexpr std::size_t max_elements = 65'536;

  REDLOCK_INTERNAL_API Reader();
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() = default;

  REDLOCK_INTERNAL_API void feed(std::string_view bytes);

  /// Valid until the next call. Null if no whole reply is left, or if the stream is broken.
  REDLOCK_INTERNAL_API const Value* next();
  bool broken() const;

  /// Passes over up to `limit` replies of "+OK" that come next, and returns how many there were.
  std::size_t skip_oks(std::size_t limit);

 private:
  struct Callbacks;

  Value reply_;
  std::unique_ptr<redisReader, void (*)(redisReader*)> parser_;
  std::size_t unfinished_bytes_ = 0;  ///< Fed since the last whole reply.
  std::size_t elements_ = 0;          ///< Announced by the arrays of the unfinished reply.
};

}  // namespace redlock::redis
