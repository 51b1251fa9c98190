#include "adapters/floor_commands.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "redis/scripts.hpp"

namespace redlock::bench {
namespace {

using std::to_string;

constexpr std::size_t fewest_listed = 8;

std::string bulk_header(std::size_t size) { return "$" + to_string(size) + "\r\n"; }

}  // namespace

std::string bulk(std::string_view word) { return bulk_header(word.size()).append(word).append("\r\n"); }

FloorCaller::FloorCaller(const std::string& name, std::string first_token)
    : key(bulk(name)),
      record_key(bulk("__redlock__:record:" + name)),
      listed_key(to_string(name.size()) + ":" + name),
      token(std::move(first_token)) {}

void FloorCommands::begin_script(std::string_view sha1, Callers callers, std::size_t more_words,
                                 std::string_view waiter) {
  out += "*" + to_string(6 + callers.size() + more_words) + "\r\n$7\r\nEVALSHA\r\n";
  out.append(bulk(sha1)).append(bulk(to_string(callers.size())));
  for (const FloorCaller* caller : callers) {
    out += caller->key;
  }
  out.append("$12\r\n__redlock__:\r\n").append(bulk(waiter)).append(bulk(has_records ? "1" : "0"));
}

// Returns the text of the records after their tokens.
std::string FloorCommands::add_to_index(Callers callers, std::int64_t due) {
  if (callers.size() < fewest_listed) {
    out += "*" + to_string(3 + (2 * callers.size())) + "\r\n$4\r\nZADD\r\n$19\r\n__redlock__:records\r\n$2\r\nNX\r\n";
    const std::string score = bulk(to_string(due));
    for (const FloorCaller* caller : callers) {
      out.append(score).append(caller->key);
    }
    return " 1 30000 0";
  }
  std::string id(16, '0');
  std::to_chars(id.data(), id.data() + id.size(), batch_id++, 16);
  std::string keys;
  for (const FloorCaller* caller : callers) {
    keys += caller->listed_key;
  }
  out += "*5\r\n$4\r\nZADD\r\n$19\r\n__redlock__:batches\r\n$2\r\nNX\r\n";
  out += bulk(to_string((due * 1000) + std::ssize(callers))) + bulk(id);
  out += "*3\r\n$3\r\nSET\r\n" + bulk("__redlock__:batch:" + id) + bulk(keys);
  return " 1 30000 0 0 " + id;
}

// All tokens of a run have one length.
std::size_t FloorCommands::acquire(Callers callers, std::int64_t time) {
  const std::size_t start = out.size();
  const std::string ending = has_records ? add_to_index(callers, (time / 1000) + 11'400) : "";
  const std::size_t index_bytes = out.size() - start;
  const std::string token_header = bulk_header(callers.front()->token.size());
  const std::string record_header = bulk_header(callers.front()->token.size() + ending.size());
  for (const FloorCaller* caller : callers) {
    out.append("*6\r\n$3\r\nSET\r\n").append(caller->key).append(token_header).append(caller->token);
    out.append("\r\n$2\r\nNX\r\n$2\r\nPX\r\n$5\r\n30000\r\n");
    if (has_records) {
      out.append("*4\r\n$3\r\nSET\r\n").append(caller->record_key).append(record_header).append(caller->token);
      out.append(ending).append("\r\n$2\r\nNX\r\n");
    }
  }
  // The index is written again, and a listed batch's two commands change places.
  const std::size_t entry_bytes =
      std::min(std::string_view(out).substr(start, index_bytes).find("*3\r\n$3\r\nSET"), index_bytes);
  out.append(out, start + entry_bytes, index_bytes - entry_bytes).append(out, start, entry_bytes);
  if (is_fenced) {
    begin_script(redis::fence_script.sha1, callers, 2, "");
    out += bulk(to_string(callers.size())) + bulk(to_string(time));
  }
  // These two read the node's memory, for the restart guard. Their answers have two lines and seven.
  out.append("*2\r\n$3\r\nGET\r\n$17\r\n__redlock__:stamp\r\n");
  out.append("*5\r\n$7\r\nZMSCORE\r\n$18\r\n__redlock__:checks\r\n$1\r\n*\r\n$16\r\n").append(floor_id);
  out.append("\r\n$0\r\n\r\n");
  const std::size_t for_index = callers.size() < fewest_listed ? 2 : 4;
  return callers.size() + (has_records ? callers.size() + for_index : 0) + (is_fenced ? 1 : 0) + 9;
}

std::size_t FloorCommands::release(Callers callers) {
  begin_script(release_sha1, callers, callers.size() + 1, "1 100 ");
  const std::string token_header = bulk_header(callers.front()->token.size());
  for (const FloorCaller* caller : callers) {
    out.append(token_header).append(caller->token).append("\r\n");
  }
  out += "$0\r\n\r\n";
  return 2;
}

}  // namespace redlock::bench
