#include "adapters/floor_commands.hpp"

#include <utility>

#include "redis/scripts.hpp"

namespace redlock::bench {
namespace {

using std::to_string;

constexpr std::string_view ending = " 1 30000 0";

std::string due_after(std::int64_t time) { return bulk(to_string((time / 1000) + 11'400)); }

std::string bulk_header(std::size_t size) { return "$" + to_string(size) + "\r\n"; }

}  // namespace

std::string bulk(std::string_view word) { return bulk_header(word.size()).append(word).append("\r\n"); }

FloorCaller::FloorCaller(const std::string& name, std::string first_token)
    : key(bulk(name)), record_key(bulk("__redlock__:record:" + name)), token(std::move(first_token)) {}

void FloorCommands::begin_script(std::string_view sha1, Callers callers, std::size_t more_words) {
  out += "*" + to_string(6 + callers.size() + more_words) + "\r\n$7\r\nEVALSHA\r\n";
  out.append(bulk(sha1)).append(bulk(to_string(callers.size())));
  for (const FloorCaller* caller : callers) {
    out += caller->key;
  }
  out.append("$12\r\n__redlock__:\r\n$6\r\n1 100 \r\n").append(bulk(has_records ? "1" : "0"));
}

// The last two commands read the node's memory, for the restart guard.
void FloorCommands::acquire(Callers callers, std::int64_t time) {
  is_fenced ? claim(callers, time) : set(callers, time);
  out.append("*2\r\n$3\r\nGET\r\n$17\r\n__redlock__:stamp\r\n");
  out.append("*5\r\n$7\r\nZMSCORE\r\n$18\r\n__redlock__:checks\r\n$1\r\n*\r\n$16\r\n").append(floor_id);
  out.append("\r\n$0\r\n\r\n");
}

// All tokens of a run have one length.
void FloorCommands::claim(Callers callers, std::int64_t time) {
  const std::string token_header = bulk_header(callers.front()->token.size());
  begin_script(redis::claim_script.sha1, callers, 9 + (2 * callers.size()));
  out += bulk(to_string(callers.size())) + "$5\r\n30000\r\n" + bulk(to_string(time));
  out += "$0\r\n\r\n$7\r\n0 0 1 n\r\n$0\r\n\r\n$1\r\n1\r\n" + bulk(ending) + due_after(time);
  for (const FloorCaller* caller : callers) {
    out.append(token_header).append(caller->token).append("\r\n$0\r\n\r\n");
  }
}

void FloorCommands::set(Callers callers, std::int64_t time) {
  const std::string due = due_after(time);
  const std::string token_header = bulk_header(callers.front()->token.size());
  const std::size_t start = out.size();
  if (has_records) {
    out += "*" + to_string(3 + (2 * callers.size())) + "\r\n$4\r\nZADD\r\n$19\r\n__redlock__:records\r\n$2\r\nNX\r\n";
    for (const FloorCaller* caller : callers) {
      out.append(due).append(caller->key);
    }
  }
  const std::size_t index_bytes = out.size() - start;
  const std::string record_header = bulk_header(callers.front()->token.size() + ending.size());
  for (const FloorCaller* caller : callers) {
    out.append("*6\r\n$3\r\nSET\r\n").append(caller->key).append(token_header).append(caller->token);
    out.append("\r\n$2\r\nNX\r\n$2\r\nPX\r\n$5\r\n30000\r\n");
    if (has_records) {
      out.append("*4\r\n$3\r\nSET\r\n").append(caller->record_key).append(record_header).append(caller->token);
      out.append(ending).append("\r\n$2\r\nNX\r\n");
    }
  }
  out.append(out, start, index_bytes);
}

void FloorCommands::release(Callers callers) {
  begin_script(release_sha1, callers, callers.size() + 1);
  const std::string token_header = bulk_header(callers.front()->token.size());
  for (const FloorCaller* caller : callers) {
    out.append(token_header).append(caller->token).append("\r\n");
  }
  out += "$0\r\n\r\n";
}

}  // namespace redlock::bench
