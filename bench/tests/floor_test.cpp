#include <gtest/gtest.h>

#include "adapters/floor_commands.hpp"
#include "records/sweeper.hpp"
#include "redis/codec.hpp"
#include "redis/scripts.hpp"

namespace redlock::bench {
namespace {

class BenchFloor : public ::testing::TestWithParam<std::string> {};

TEST_P(BenchFloor, SendsTheBytesOfTheLibrary) {
  constexpr std::int64_t time = 1'800'000'000'000'000;
  constexpr core::Millis ttl(30'000);
  FloorCommands floor{.has_records = GetParam() != "classic",
                      .is_fenced = GetParam() == "fenced",
                      .release_sha1 = std::string(redis::release_script.sha1)};
  FloorCaller first("a", "token-1");
  FloorCaller second("b", "token-2");
  floor.acquire(std::array{&first, &second}, time);
  floor.release(std::array{&first, &second});

  core::Batch acquires{.listening = true,
                       .rules = {.expiry = floor.has_records ? Expiry::confirmed : Expiry::classic,
                                 .now = time / 1000,
                                 .reads_stamp = true,
                                 .client = std::stoull(std::string(floor_id), nullptr, 16)}};
  core::Batch releases = acquires;
  for (const auto& [name, caller] : {std::pair{"a", &first}, {"b", &second}}) {
    const core::Bid bid{.names = {name}, .token = caller->token, .may_have_records = floor.has_records};
    const core::Ballot ballot{.bid = std::make_shared<core::Bid>(bid),
                              .ttl = ttl,
                              .promise = {1, ttl, (time / 1000) + core::Sweeper::overdue_after(ttl).count()}};
    acquires.commands.push_back(floor.is_fenced ? core::Command(core::command::Claim{ballot, time})
                                                : core::command::Set{ballot});
    releases.commands.emplace_back(core::command::Release{ballot.bid});
  }
  redis::Writer library;
  redis::encode(acquires, {}, library);
  redis::encode(releases, {}, library);
  EXPECT_EQ(floor.out, library.bytes());
}

INSTANTIATE_TEST_SUITE_P(Mode, BenchFloor, ::testing::Values("classic", "plain", "fenced"));

}  // namespace
}  // namespace redlock::bench
