#include "redis/resp.hpp"

#include <fmt/format.h>
#include <hiredis.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <new>

namespace redlock::redis {
namespace {

constexpr std::size_t longest_header = 23;

char* write_line_end(char* at) { return std::copy_n("\r\n", 2, at); }

// hiredis's formatter calls sprintf for every word, which costs more than parsing the replies.
char* write_header(char* at, char type, std::size_t size) {
  *at = type;
  return write_line_end(std::to_chars(at + 1, at + longest_header - 2, size).ptr);
}

}  // namespace

char* Writer::begin_word(std::size_t size) {
  // Leave room for two headers: this word's, and the one that `end` writes for the whole command.
  if (const std::size_t needed = used_ + size + (2 * longest_header) + 2; needed > buffer_.size()) {
    buffer_.resize(2 * needed);
  }
  char* const text = write_header(&buffer_[used_], '$', size);
  used_ = static_cast<std::size_t>(write_line_end(text + size) - buffer_.data());
  ++word_count_;
  return text;
}

void Writer::add_number(std::int64_t number) {
  const fmt::format_int digits(number);
  add({{digits.data(), digits.size()}});
}

void Writer::end(std::initializer_list<std::string_view> words) {
  add(words);
  std::array<char, longest_header> header{};
  const auto size = static_cast<std::size_t>(write_header(header.data(), '*', word_count_) - header.data());
  const std::size_t words_size = used_ - ended_ - short_header;
  if (size != short_header) {
    std::memmove(&buffer_[ended_ + size], &buffer_[ended_ + short_header], words_size);
  }
  std::copy_n(header.data(), size, &buffer_[ended_]);
  ended_ += size + words_size;
  used_ = ended_ + short_header;
  word_count_ = 0;
}

/// What hiredis calls for each part of a reply.
struct Reader::Callbacks {
  static Value* place(const redisReadTask* task, Value::Type type) {
    Value& value = task->parent ? static_cast<Value*>(task->parent->obj)->elements[static_cast<std::size_t>(task->idx)]
                                : static_cast<Reader*>(task->privdata)->reply_;
    value.type = type;
    value.text.clear();
    value.elements.clear();
    return &value;
  }

  static void* text(const redisReadTask* task, char* bytes, std::size_t size) {
    const Value::Type plain = task->type == REDIS_REPLY_STATUS ? Value::Type::status : Value::Type::bulk;
    Value* const value = place(task, task->type == REDIS_REPLY_ERROR ? Value::Type::error : plain);
    value->text.append(bytes, size);
    return value;
  }

  static void* integer(const redisReadTask* task, long long number) {
    Value* const value = place(task, Value::Type::integer);
    value->integer = number;
    return value;
  }

  // The size is an int before hiredis 1.0, and a size_t since.
  template <class Size>
  static void* array(const redisReadTask* task, Size size) {
    int depth = 1;
    for (const redisReadTask* level = task->parent; level; level = level->parent) {
      ++depth;
    }
    std::size_t& elements = static_cast<Reader*>(task->privdata)->elements_;
    elements += static_cast<std::size_t>(size);
    if (depth > max_depth || elements > max_elements) {
      return nullptr;
    }
    Value* const value = place(task, Value::Type::array);
    value->elements.resize(static_cast<std::size_t>(size));
    return value;
  }

  static redisReplyObjectFunctions table() {
    redisReplyObjectFunctions functions{};
    functions.createString = text;
    functions.createInteger = integer;
    functions.createArray = array;
    functions.createNil = [](const redisReadTask* task) -> void* { return place(task, Value::Type::nil); };
    return functions;
  }
};

Reader::Reader() : parser_(redisReaderCreate(), redisReaderFree) {
  static redisReplyObjectFunctions functions = Callbacks::table();
  if (!parser_) {
    throw std::bad_alloc();
  }
  parser_->fn = &functions;
  parser_->privdata = this;
  // By default hiredis frees its buffer after every large read.
  parser_->maxbuf = std::size_t{256} << 10;
}

void Reader::feed(std::string_view bytes) {
  unfinished_bytes_ += bytes.size();
  redisReaderFeed(parser_.get(), bytes.data(), bytes.size());
}

const Value* Reader::next() {
  void* reply = nullptr;
  if (broken() || redisReaderGetReply(parser_.get(), &reply) != REDIS_OK || !reply) {
    return nullptr;
  }
  // For a type of RESP3, which has no callback here, hiredis gives a number in place of a pointer.
  if (reply != &reply_) {
    reply_ = {};
  }
  unfinished_bytes_ = elements_ = 0;
  return &reply_;
}

std::size_t Reader::skip_oks(std::size_t limit) {
  constexpr std::string_view ok = "+OK\r\n";
  redisReader& parser = *parser_;
  const bool is_between_replies = parser.ridx == -1;
  std::size_t count = 0;
  while (is_between_replies && count < limit &&
         std::string_view(parser.buf + parser.pos, parser.len - parser.pos).starts_with(ok)) {
    parser.pos += ok.size();
    ++count;
  }
  return count;
}

bool Reader::broken() const { return parser_->err != 0 || unfinished_bytes_ > max_reply_bytes; }

}  // namespace redlock::redis
