#include "harness/node_cost.hpp"

#include <algorithm>
#include <array>
#include <random>
#include <stdexcept>

#include "adapters/cycle.hpp"
#include "adapters/socket.hpp"
#include "harness/ledger.hpp"
#include "harness/usage.hpp"
#include "protocol/tokens.hpp"
#include "redis/codec.hpp"
#include "support/redis_server.hpp"

namespace redlock::bench {
namespace {

using core::Batch;

enum class Step { acquire, renew, release };

constexpr int leases = 1024;
constexpr core::Millis ttl{30'000};
constexpr std::uint64_t client_id = 1;

class Exchange {
 public:
  explicit Exchange(const std::string& address) : socket_(address) {}

  /// Nobody competes, so any answer but yes means that the figure would be for another path.
  void run(const Batch& batch) {
    out_.clear();
    redis::encode(batch, {}, out_);
    socket_.send(out_.bytes());
    core::BatchReply answer;
    while (answer.replies.empty()) {
      reader_.feed(socket_.receive(buffer_));
      while (const redis::Value* const value = reader_.next()) {
        if (const auto fault = decoder_.decode(batch, *value, answer)) {
          throw std::runtime_error(fault->cause);
        }
      }
    }
    if (!std::ranges::all_of(answer.replies, [](const core::Reply& reply) {
          return verdict_of(reply) == core::Verdict::yes || std::holds_alternative<core::Done>(reply) ||
                 std::holds_alternative<core::Health>(reply);
        })) {
      throw std::runtime_error("the server refused a command");
    }
  }

 private:
  Socket socket_;
  redis::Writer out_;
  redis::Reader reader_;
  redis::Decoder decoder_;
  std::array<char, 65536> buffer_{};
};

class Leases {
 public:
  Leases(std::string variant, int per_batch) : variant_(std::move(variant)), per_batch_(per_batch) {}

  void draw() {
    time_ = std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
    bids_.clear();
    for (std::uint64_t number = 0; number < leases; ++number) {
      core::Bid bid{.kind = variant_ == "shared" ? core::Kind::shared : core::Kind::exclusive,
                    .names = core::Names("bench:1000000:" + std::to_string(number)),
                    .token = core::make_token(entropy_, "some-host:12345", time_),
                    .ticket = variant_ == "waiting" ? core::Ticket{.arrival = time_, .waiter = number}.text() : "",
                    .may_have_records = variant_ != "classic"};
      if (variant_ == "permit") {
        bid.kind = core::Kind::permit;
        bid.places = std::vector{0};
        bid.permits = 10;
      }
      bids_.push_back(std::make_shared<core::Bid>(std::move(bid)));
    }
  }

  void send(Step step, Exchange& exchange) const {
    const core::WallTime wall_time = time_ / 1000;
    const std::uint64_t version = step == Step::renew ? 2 : 1;
    const core::WallTime due = wall_time + (step == Step::renew ? ttl + (ttl / 3) : ttl).count();
    Batch batch{.listening = true,
                .rules = {.expiry = variant_ == "classic" ? Expiry::classic : Expiry::confirmed,
                          .now = wall_time,
                          .reads_stamp = true,
                          .client = client_id}};
    for (const std::shared_ptr<const core::Bid>& bid : bids_) {
      batch.commands.push_back(command_for(step, {.bid = bid, .ttl = ttl, .promise = {version, ttl, due}}));
      if (std::ssize(batch.commands) == per_batch_) {
        ++batch.id;
        exchange.run(batch);
        batch.commands.clear();
      }
    }
  }

 private:
  core::Command command_for(Step step, const core::Ballot& ballot) const {
    if (step != Step::acquire) {
      return step == Step::renew ? core::Command(core::command::Renew{ballot}) : core::command::Release{ballot.bid};
    }
    if (variant_ == "classic" || variant_ == "plain" || variant_ == "fenced") {
      return core::command::Set{.ballot = ballot, .fence = variant_ == "fenced" ? time_ : 0};
    }
    return core::command::Claim{.ballot = ballot};
  }

  std::string variant_;
  int per_batch_;
  core::Entropy entropy_ = std::mt19937_64(std::random_device()());
  core::NodeTime time_ = 0;
  std::vector<std::shared_ptr<const core::Bid>> bids_;
};

class NodeCost final : public Entrant {
 public:
  // The health check leaves the counts that the reading of the node's memory finds.
  NodeCost(const Workload& workload, const Contender& contender, const Settings& settings)
      : slice_seconds_(settings.slice_seconds), held_(contender.variant, workload.callers) {
    server_.stamp_long_ago();
    exchange_.run({.commands = {core::command::LoadScripts{}}});
    exchange_.run({.commands = {core::command::CheckHealth{}}, .rules = {.reads_stamp = true, .client = client_id}});
    Figures warm_up;
    add_one_pass(warm_up);
  }

  Figures measure() override {
    Figures figures;
    int count = 0;
    for (const std::int64_t end = now() + nanoseconds_in(slice_seconds_); count == 0 || now() < end; count += leases) {
      add_one_pass(figures);
    }
    for (auto& [figure, micros] : figures) {
      micros /= count;
    }
    figures["ceiling_per_s"] = 1e6 / (figures["acquire_us"] + figures["release_us"]);
    return figures;
  }

  std::vector<pid_t> processes() const override { return processes_; }

 private:
  void add_one_pass(Figures& micros) {
    held_.draw();
    for (const auto& [step, figure] :
         {std::pair{Step::acquire, "acquire_us"}, {Step::renew, "renew_us"}, {Step::release, "release_us"}}) {
      const double before = usage_of(processes_).cpu_seconds;
      held_.send(step, exchange_);
      micros[figure] += 1e6 * (usage_of(processes_).cpu_seconds - before);
    }
  }

  double slice_seconds_;
  support::RedisServer server_;
  std::vector<pid_t> processes_{server_.process().pid()};
  Exchange exchange_{server_.address()};
  Leases held_;
};

}  // namespace

std::unique_ptr<Entrant> enter_node_cost(const Workload& workload, const Contender& contender,
                                         const Settings& settings) {
  return std::make_unique<NodeCost>(workload, contender, settings);
}

}  // namespace redlock::bench
