#include <gtest/gtest.h>

#include <deque>

#include "adapters/floor_commands.hpp"
#include "records/sweeper.hpp"
#include "redis/codec.hpp"
#include "redis/scripts.hpp"

namespace redlock::bench {
namespace {

class BenchFloor : public ::testing::TestWithParam<std::tuple<std::string, int>> {};

TEST_P(BenchFloor, SendsTheBytesOfTheLibrary) {
  constexpr std::int64_t time = 1'800'000'000'000'000;
  constexpr core::Millis ttl(30'000);
  const auto& [mode, count] = GetParam();
  FloorCommands floor{.has_records = mode != "classic",
                      .is_fenced = mode == "fenced",
                      .release_sha1 = std::string(redis::release_script.sha1)};
  std::deque<FloorCaller> callers;
  std::vector<FloorCaller*> batch;
  while (std::ssize(batch) < count) {
    const std::string number = std::to_string(batch.size());
    batch.push_back(&callers.emplace_back(number, "token-" + number));
  }
  const std::uint64_t id = floor.batch_id;
  floor.acquire(batch, time);
  floor.release(batch);

  core::Batch acquires{.listening = true,
                       .rules = {.expiry = floor.has_records ? Expiry::confirmed : Expiry::classic,
                                 .now = time / 1000,
                                 .reads_stamp = true,
                                 .client = std::stoull(std::string(floor_id), nullptr, 16)},
                       .id = id};
  core::Batch releases = acquires;
  for (int number = 0; const FloorCaller& caller : callers) {
    const core::Bid bid{
        .names = {std::to_string(number++)}, .token = caller.token, .may_have_records = floor.has_records};
    const core::Ballot ballot{.bid = std::make_shared<core::Bid>(bid),
                              .ttl = ttl,
                              .promise = {1, ttl, (time / 1000) + core::Sweeper::overdue_after(ttl).count()}};
    acquires.commands.emplace_back(core::command::Set{ballot, floor.is_fenced ? time : 0});
    releases.commands.emplace_back(core::command::Release{ballot.bid});
  }
  redis::Writer library;
  redis::encode(acquires, {}, library);
  redis::encode(releases, {}, library);
  EXPECT_EQ(floor.out, library.bytes());
}

INSTANTIATE_TEST_SUITE_P(Mode, BenchFloor,
                         ::testing::Combine(::testing::Values("classic", "plain", "fenced"), ::testing::Values(7, 8)));

}  // namespace
}  // namespace redlock::bench
