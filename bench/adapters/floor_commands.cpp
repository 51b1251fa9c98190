#include "adapters/floor_commands.hpp"

#include <utility>

#include "redis/scripts.hpp"

namespace redlock::bench {
namespace {

using std::to_string;

std::string bulk_header(std::size_t size) { return "$" + to_string(size) + "\r\n"; }

}  // namespace

std::string bulk(std::string_view word) { return bulk_header(word.size()).append(word).append("\r\n"); }

FloorCaller::FloorCaller(const std::string& name, std::string first_token, std::string its_ticket)
    : key(bulk(name)),
      record_key(bulk("__redlock__:record:" + name)),
      token(std::move(first_token)),
      ticket(std::move(its_ticket)) {}

void FloorCommands::begin_script(std::string_view sha1, Callers callers, std::size_t more_words) {
  out += "*" + to_string(6 + callers.size() + more_words) + "\r\n$7\r\nEVALSHA\r\n";
  out.append(bulk(sha1)).append(bulk(to_string(callers.size())));
  for (const FloorCaller* caller : callers) {
    out += caller->key;
  }
  out.append("$12\r\n__redlock__:\r\n$6\r\n1 100 \r\n").append(bulk(has_records ? "1" : "0"));
}

// All tokens of a run have one length, and so have all tickets.
void FloorCommands::acquire(Callers callers, std::int64_t time) {
  const std::string due = bulk(to_string((time / 1000) + 11'400));
  const std::string ending = " 1 30000 0";
  const std::string token_header = bulk_header(callers.front()->token.size());
  if (claims()) {
    begin_script(redis::claim_script.sha1, callers, 9 + (2 * callers.size()));
    out += bulk(to_string(callers.size())) + "$5\r\n30000\r\n" + bulk(is_fenced ? to_string(time) : "");
    out += "$0\r\n\r\n$7\r\n0 0 1 n\r\n$0\r\n\r\n$1\r\n1\r\n" + bulk(ending) + due;
    const std::string ticket_header = "\r\n" + bulk_header(callers.front()->ticket.size());
    for (const FloorCaller* caller : callers) {
      out.append(token_header).append(caller->token).append(ticket_header).append(caller->ticket).append("\r\n");
    }
    return;
  }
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
  std::string tickets;
  for (std::size_t index = 0; const FloorCaller* caller : callers) {
    out.append(token_header).append(caller->token).append("\r\n");
    if (is_waiting) {
      tickets.append(to_string(++index)).append(" ").append(caller->ticket).append(" ");
    }
  }
  out += bulk(tickets);
}

}  // namespace redlock::bench
