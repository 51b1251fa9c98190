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
#include "redis/commands.hpp"

namespace redlock::bench {
namespace {

using core::Batch;
using core::Op;

constexpr int leases = 1024;
constexpr core::Millis ttl{30'000};

class Exchange {
 public:
  explicit Exchange(const std::string& address) : socket_(address) {}

  /// Nobody competes, so any answer but yes means that the figure would be for another path.
  void run(const Batch& batch) {
    out_.clear();
    redis::encode(batch, {}, out_);
    socket_.send(out_.bytes());
    std::vector<core::Reply> replies;
    while (replies.size() < batch.commands.size()) {
      reader_.feed(socket_.receive(buffer_));
      while (const redis::Value* const value = reader_.next()) {
        if (const auto fault = decoder_.decode(batch, *value, replies)) {
          throw std::runtime_error(fault->cause);
        }
      }
    }
    if (!std::ranges::all_of(replies, [](const core::Reply& reply) { return reply.verdict == core::Verdict::yes; })) {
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
                    .token = tokens_.token(time_),
                    .ticket = variant_ == "waiting" ? tokens_.ticket(time_, core::Kind::exclusive, number) : "",
                    .may_have_records = variant_ != "classic"};
      if (variant_ == "permit") {
        bid.kind = core::Kind::permit;
        bid.places = std::vector{0};
        bid.permits = 10;
      }
      bids_.push_back(std::make_shared<core::Bid>(std::move(bid)));
    }
  }

  Op acquire() const { return variant_ == "classic" || variant_ == "plain" ? Op::set : Op::claim; }

  void send(Op op, Exchange& exchange) const {
    const core::WallTime wall_time = time_ / 1000;
    const std::uint64_t version = op == Op::renew ? 2 : 1;
    const core::WallTime due = wall_time + (op == Op::renew ? ttl + (ttl / 3) : ttl).count();
    Batch batch{.op = op,
                .listening = true,
                .rules = {.expiry = variant_ == "classic" ? Expiry::classic : Expiry::confirmed, .now = wall_time}};
    for (const std::shared_ptr<const core::Bid>& bid : bids_) {
      batch.commands.push_back({.op = op,
                                .bid = bid,
                                .ttl = ttl,
                                .fence = variant_ == "fenced" ? time_ : 0,
                                .promise = {version, ttl, due}});
      if (std::ssize(batch.commands) == per_batch_) {
        exchange.run(batch);
        batch.commands.clear();
      }
    }
  }

 private:
  std::string variant_;
  int per_batch_;
  core::Config config_{.owner = "some-host:12345"};
  core::Entropy entropy_ = std::mt19937_64(std::random_device()());
  core::Tokens tokens_{config_, entropy_};
  core::NodeTime time_ = 0;
  std::vector<std::shared_ptr<const core::Bid>> bids_;
};

}  // namespace

Figures measure_node_cost(const Workload& workload, const Contender& contender, const Settings& settings) {
  support::RedisServer server;
  Exchange exchange(server.address());
  exchange.run({.op = Op::load_scripts, .commands = {{.op = Op::load_scripts}}});
  Leases held(contender.variant, workload.callers);
  const auto server_seconds = [&] { return usage_of({server.process().pid()}).cpu_seconds; };

  Figures figures;
  double count = 0;
  const std::int64_t start = now();
  for (; Window{start, now()}.seconds() < settings.seconds; count += leases) {
    held.draw();
    for (const auto& [op, figure] :
         {std::pair{held.acquire(), "acquire_us"}, {Op::renew, "renew_us"}, {Op::release, "release_us"}}) {
      const double before = server_seconds();
      held.send(op, exchange);
      figures[figure] += 1e6 * (server_seconds() - before);
    }
  }
  for (auto& [figure, micros] : figures) {
    micros /= count;
  }
  figures["ceiling_per_s"] = 1e6 / (figures["acquire_us"] + figures["release_us"]);
  figures["seconds"] = Window{start, now()}.seconds();
  return figures;
}

}  // namespace redlock::bench
