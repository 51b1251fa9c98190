#include "redis/resp.hpp"

#include <fmt/format.h>
#include <hiredis.h>

#include <new>
#include <utility>

namespace redlock::redis {
namespace {

// hiredis's formatter calls sprintf for every word, which costs more than parsing the replies.
void append_header(std::string& bytes, char type, std::size_t size) {
  const fmt::format_int digits(size);
  bytes += type;
  bytes.append(digits.data(), digits.size()).append("\r\n");
}

}  // namespace

void Writer::join(std::initializer_list<std::string_view> parts) {
  std::size_t size = 0;
  for (const std::string_view part : parts) {
    size += part.size();
  }
  append_header(words_, '$', size);
  for (const std::string_view part : parts) {
    words_ += part;
  }
  words_ += "\r\n";
  ++word_count_;
}

void Writer::add(std::initializer_list<std::string_view> words) {
  for (const std::string_view word : words) {
    join({word});
  }
}

void Writer::add_number(std::int64_t number) { join({fmt::format_int(number).c_str()}); }

void Writer::end(std::initializer_list<std::string_view> words) {
  add(words);
  append_header(bytes_, '*', std::exchange(word_count_, 0));
  bytes_ += words_;
  words_.clear();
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

bool Reader::broken() const { return parser_->err != 0 || unfinished_bytes_ > max_reply_bytes; }

}  // namespace redlock::redis
