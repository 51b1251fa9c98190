// How a `MemoryNode` answers the commands of locks.

#include <algorithm>
#include <iterator>

#include "core/text.hpp"
#include "testing/memory_node.hpp"
#include "testing/memory_records.hpp"
#include "testing/side_keys.hpp"

namespace redlock::testing {
namespace {

using core::Batch;
using core::Bid;
using core::Command;
using core::Kind;
using core::NodeTime;
using core::Op;
using core::Reply;
using core::Verdict;

constexpr std::int64_t ticket_life = 3000;
constexpr std::int64_t life_after_notice = 100;
constexpr std::int64_t life_until_poll = 1100;
constexpr std::size_t max_floors = 32768;
constexpr std::size_t trim_step = 256;
constexpr std::size_t max_reported = 100;

NodeTime arrival_of(std::string_view ticket) { return core::take_number(ticket, ':'); }

bool is_reader(std::string_view ticket) { return ticket.size() > 17 && ticket[17] == 'r'; }

}  // namespace

// One script call. It follows `lib/redis/scripts` function by function, and the reasons are given there.
class MemoryNode::Script {
 public:
  Script(MemoryNode& node, const Batch& batch) : node_(node), data_(node.data_), batch_(batch) {}

  Result run() && {
    result_.replies.reserve(batch_.commands.size());
    for (const Command& command : batch_.commands) {
      result_.replies.push_back(answer(command));
    }
    if (batch_.op == Op::claim) {
      trim_floors();
    } else if (batch_.op == Op::release) {
      pass_on();
    }
    return std::move(result_);
  }

 private:
  Reply answer(const Command& command) {
    const Bid& bid = *command.bid;
    switch (batch_.op) {
      case Op::set:
        return {.verdict = set(command)};
      case Op::claim:
        return bid.kind == Kind::permit ? claim_permit(command) : claim_keys(command);
      case Op::renew:
        return renew(command);
      default:
        return release(command);
    }
  }

  Verdict set(const Command& command) {
    const std::string& key = command.bid->names.front();
    if (uses_records_) {
      records_.index_if_new(key, command);
    }
    const bool has_key = data_.set_nx(key, command.bid->token, command.ttl.count());
    const bool has_record = !uses_records_ || records_.write_if_vacant(key, command);
    if (!has_key) {
      return has_record ? Verdict::foreign : Verdict::no;
    }
    return has_record ? Verdict::yes : Verdict::recorded;
  }

  bool holds(const std::string& key, std::string_view expected) {
    const std::string* value = data_.get(key);
    return value != nullptr && *value == expected;
  }

  // readers.lua

  void drop_expired_readers(const std::string& readers) { data_.zrem_below(readers, data_.time()); }

  void expire_with_last_reader(const std::string& key, const std::string& readers) {
    if (!data_.exists(readers)) {
      data_.del(key);
      return;
    }
    const std::int64_t deadline = data_.members(readers).rbegin()->first;
    data_.pexpireat(key, deadline);
    data_.pexpireat(readers, deadline);
  }

  bool add_reader(const std::string& key, const std::string& token, std::int64_t ttl) {
    const std::string readers = side_key("readers:", key);
    if (data_.set_nx(key, readers_marker, ttl)) {
      data_.del(readers);
    }
    drop_expired_readers(readers);
    const std::optional<std::int64_t> before = data_.zscore(readers, token);
    data_.zadd(readers, std::max(before.value_or(0), data_.time() + ttl), token);
    expire_with_last_reader(key, readers);
    return before.has_value();
  }

  bool remove_reader(const std::string& key, const std::string& token) {
    const std::string readers = side_key("readers:", key);
    drop_expired_readers(readers);
    if (!data_.zrem(readers, token)) {
      return false;
    }
    expire_with_last_reader(key, readers);
    return true;
  }

  // queue.lua

  static std::string queue_of(std::string_view key) { return side_key("queue:", key); }
  static std::string life_of(std::string_view ticket) { return side_key("ticket:", ticket); }

  void enqueue(const std::string& queue, const std::string& ticket) {
    data_.zadd(queue, arrival_of(ticket), ticket);
    data_.pexpire(queue, ticket_life);
    data_.set(life_of(ticket), batch_.listening ? "1" : "0", ticket_life);
  }

  bool dequeue(const std::string& queue, const std::string& ticket) {
    if (ticket.empty() || !data_.zrem(queue, ticket)) {
      return false;
    }
    data_.del(life_of(ticket));
    return true;
  }

  std::int64_t cut_life(const std::string& ticket, std::int64_t longest) {
    const std::string life = life_of(ticket);
    const std::int64_t left = std::min(data_.pttl(life), longest);
    if (left == longest) {
      data_.pexpire(life, longest);
    }
    return left;
  }

  // Here and in `blocker`, an empty ticket stands for Lua's nil.
  std::string ticket_at(const std::string& queue, std::ptrdiff_t rank) {
    while (rank < std::ssize(data_.members(queue))) {
      std::string ticket = std::next(data_.members(queue).begin(), rank)->second;
      if (data_.exists(life_of(ticket))) {
        return ticket;
      }
      data_.zrem(queue, ticket);
    }
    return {};
  }

  std::string blocker(const std::string& queue, const std::string& mine, bool reading, std::ptrdiff_t places) {
    for (std::ptrdiff_t rank = 0;; ++rank) {
      std::string ticket = ticket_at(queue, rank);
      if (ticket.empty() || (!mine.empty() && ticket >= mine)) {
        return {};
      }
      if (!(reading && is_reader(ticket)) && --places <= 0) {
        return ticket;
      }
    }
  }

  // Returns false if the ticket's client should have heard, and has gone.
  bool notify(const std::string& ticket) {
    const bool expected = node_.may_publish_ && holds(life_of(ticket), "1");
    std::string channel = side_key("wake:", std::string_view(ticket).substr(19, 16));
    if (node_.may_publish_ && node_.channels_.contains(channel)) {
      result_.notices.push_back({std::move(channel), ticket});
    } else if (expected) {
      return false;
    }
    cut_life(ticket, expected ? life_after_notice : life_until_poll);
    return true;
  }

  void wake(const std::string& queue, bool only_readers) {
    for (std::ptrdiff_t rank = 0;;) {
      const std::string ticket = ticket_at(queue, rank);
      if (ticket.empty() || (only_readers && !is_reader(ticket))) {
        return;
      }
      if (!notify(ticket)) {
        dequeue(queue, ticket);
      } else if (is_reader(ticket)) {
        only_readers = true;
        ++rank;
      } else {
        return;
      }
    }
  }

  void wake_if_open(const std::string& queue, const std::string& key) {
    if (const bool shared = holds(key, readers_marker); shared || !data_.exists(key)) {
      wake(queue, shared);
    }
  }

  // floors.lua

  NodeTime floor_of(const std::string& key) {
    const std::string floors = side_key("floors");
    return data_.zscore(floors, key).value_or(data_.zscore(floors, "").value_or(0));
  }

  void trim_floors() {
    const std::string floors = side_key("floors");
    if (data_.members(floors).size() <= max_floors) {
      return;
    }
    NodeTime highest = 0;
    while (data_.members(floors).size() >= max_floors - trim_step) {
      const Keyspace::Member& lowest = *data_.members(floors).begin();
      highest = lowest.first;
      data_.zrem(floors, lowest.second);
    }
    data_.zadd(floors, highest, "");
  }

  // claim.lua

  using Records = std::vector<MemoryRecords::Stored>;

  bool watches_holders() const { return batch_.rules.expiry == Expiry::watched; }

  void add_record(const std::string& key, const Command& command) {
    if (uses_records_ && (command.bid->kind != Kind::shared || !records_.find(key, command.bid->token))) {
      records_.write(key, command);
    }
  }

  std::optional<Reply> obstacle(const std::string& key, const std::string& ticket, bool reading) {
    const std::string queue = queue_of(key);
    const bool vacant = !data_.exists(key);
    std::string ahead = blocker(queue, ticket, reading, 1);
    const bool taken = !vacant && !(reading && holds(key, readers_marker));
    const auto records = MemoryRecords::report(
        uses_records_ && (watches_holders() || !taken) ? records_.live(key, reading, max_reported, true) : Records());
    if (taken) {
      const std::int64_t left = data_.pttl(key);
      const Verdict verdict = ahead.empty() ? Verdict::no : Verdict::queued;
      return Reply{.verdict = left == -1 ? Verdict::data : verdict, .number = left, .report = records};
    }
    if (records) {
      return Reply{.verdict = Verdict::recorded, .report = records};
    }
    if (!ahead.empty() && vacant) {
      wake(queue, false);
      ahead = blocker(queue, ticket, reading, 1);
    }
    if (!ahead.empty()) {
      return Reply{.verdict = Verdict::queued, .number = cut_life(ahead, life_until_poll)};
    }
    return std::nullopt;
  }

  void wait_for(const std::string& busy, const Bid& bid) {
    for (const std::string& key : keys_of(bid)) {
      if (key != busy && dequeue(queue_of(key), bid.ticket)) {
        wake_if_open(queue_of(key), key);
      }
    }
    enqueue(queue_of(busy), bid.ticket);
  }

  Reply claim_keys(const Command& command) {
    const Bid& bid = *command.bid;
    const bool reading = bid.kind == Kind::shared;
    NodeTime floor = 0;
    for (const std::string& key : keys_of(bid)) {
      if (std::optional<Reply> refusal = obstacle(key, bid.ticket, reading)) {
        if (!bid.ticket.empty()) {
          wait_for(key, bid);
        }
        return std::move(*refusal);
      }
      if (command.fence != 0) {
        floor = std::max(floor, floor_of(key));
      }
    }
    if (command.fence != 0 && command.fence <= floor) {
      return {.verdict = Verdict::low_fence, .number = floor};
    }
    for (const std::string& key : keys_of(bid)) {
      if (reading) {
        add_reader(key, bid.token, command.ttl.count());
      } else {
        data_.set(key, bid.token, command.ttl.count());
      }
      add_record(key, command);
      if (command.fence != 0) {
        data_.zadd(side_key("floors"), command.fence, key);
      }
      dequeue(queue_of(key), bid.ticket);
    }
    return {.verdict = Verdict::yes};
  }

  struct Permits {
    std::string vacancies;
    Records records;
    bool recorded_only = false;
  };

  Permits survey_permits(const std::string& pool, int count) {
    Permits permits;
    Records& records = permits.records;
    for (int number = 0; number < count; ++number) {
      const std::string key = pool + std::to_string(number);
      const bool taken = data_.exists(key);
      const bool looks = uses_records_ && (!taken || (watches_holders() && records.size() < max_reported));
      const Records found = looks ? records_.live(key, false, 1, true) : Records();
      records.insert(taken ? records.end() : records.begin(), found.begin(), found.end());
      records.resize(std::min(records.size(), max_reported));
      permits.recorded_only = permits.recorded_only || (!taken && !found.empty());
      permits.vacancies += taken || !found.empty() ? '0' : '1';
    }
    return permits;
  }

  Reply claim_permit(const Command& command) {
    const Bid& bid = *command.bid;
    const std::string pool = pool_of(bid);
    const std::string key = keys_of(bid).front();
    const auto [vacancies, records, recorded_only] = survey_permits(pool, bid.permits);
    const std::ptrdiff_t vacant = std::ranges::count(vacancies, '1');
    const std::string queue = queue_of(pool);
    std::string ahead = blocker(queue, bid.ticket, false, vacant);
    if (!ahead.empty() && vacant > 0) {
      wake(queue, false);
      ahead = blocker(queue, bid.ticket, false, vacant);
    }
    if (ahead.empty() && vacancies.at(static_cast<std::size_t>(bid.permit)) == '1') {
      data_.set(key, bid.token, command.ttl.count());
      add_record(key, command);
      if (dequeue(queue, bid.ticket) && vacant > 1) {
        wake(queue, false);
      }
      return {.verdict = Verdict::yes, .text = vacancies};
    }
    if (!bid.ticket.empty()) {
      enqueue(queue, bid.ticket);
    }
    const auto report = MemoryRecords::report(records);
    if (!ahead.empty()) {
      return {.verdict = Verdict::queued, .report = report};
    }
    if (recorded_only) {
      return {.verdict = Verdict::recorded, .text = vacancies, .report = report};
    }
    return {.verdict = Verdict::no, .number = data_.pttl(key), .text = vacancies, .report = report};
  }

  // renew.lua

  Verdict renew_key(const std::string& key, const Bid& bid, std::int64_t ttl) {
    if (bid.kind == Kind::shared) {
      return add_reader(key, bid.token, ttl) ? Verdict::yes : Verdict::restored;
    }
    if (data_.set_nx(key, bid.token, ttl)) {
      return Verdict::restored;
    }
    if (data_.pttl(key) < ttl) {
      data_.pexpire(key, ttl);
    }
    return Verdict::yes;
  }

  Verdict renew(const std::string& key, const Command& command) {
    const Bid& bid = *command.bid;
    const bool reading = bid.kind == Kind::shared;
    if (data_.exists(key) && !holds(key, reading ? readers_marker : bid.token)) {
      return Verdict::no;
    }
    if (!uses_records_) {
      return renew_key(key, bid, command.ttl.count());
    }
    const std::optional<MemoryRecords::Stored> own = records_.find(key, bid.token);
    if (!own && !records_.live(key, reading, 1, true).empty()) {
      return Verdict::no;
    }
    if (!own || own->promise.version < command.promise.version) {
      records_.write(key, command, own);
    }
    return renew_key(key, bid, command.ttl.count());
  }

  Reply renew(const Command& command) {
    Verdict worst = Verdict::yes;
    for (const std::string& key : keys_of(*command.bid)) {
      worst = std::max(worst, renew(key, command));
    }
    return {.verdict = worst};
  }

  // release.lua

  struct Released {
    const Command* command;
    std::string key;
    std::string queue;
    bool held;
  };

  Reply release(const Command& command) {
    const Bid& bid = *command.bid;
    bool all_held = true;
    for (const std::string& key : keys_of(bid)) {
      const bool held = holds(key, bid.token) || (holds(key, readers_marker) && remove_reader(key, bid.token));
      if (uses_records_) {
        records_.release(key, bid.token);
      }
      released_.push_back({&command, key, queue_of(bid.kind == Kind::permit ? pool_of(bid) : key), held});
      all_held = all_held && held;
    }
    return {.verdict = all_held ? Verdict::yes : Verdict::no};
  }

  void pass_on() {
    for (const auto& [command, key, queue, held] : released_) {
      if (holds(key, command->bid->token)) {
        data_.del(key);
      }
      if (command->keep_waiting && held && !command->bid->ticket.empty()) {
        enqueue(queue, command->bid->ticket);
      }
    }
    for (const auto& [command, key, queue, held] : released_) {
      const std::string& ticket = command->bid->ticket;
      if (!command->keep_waiting || ticket.empty()) {
        dequeue(queue, ticket);
        wake_if_open(queue, key);
      } else if (held && !blocker(queue, ticket, is_reader(ticket), 1).empty()) {
        wake_if_open(queue, key);
      }
    }
  }

  MemoryNode& node_;
  Keyspace& data_;
  const Batch& batch_;
  const bool uses_records_ = batch_.uses_records();
  MemoryRecords records_{data_, batch_};
  Result result_;
  std::vector<Released> released_;
};

MemoryNode::Result MemoryNode::run_locks(const Batch& batch) { return Script(*this, batch).run(); }

}  // namespace redlock::testing
