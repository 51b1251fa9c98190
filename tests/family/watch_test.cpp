#include <mutex>

#include "family.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;

class Followers : public Family {
 protected:
  Callback<std::optional<Leader>> on_change() {
    return [this](const std::optional<Leader>& leader) {
      const std::scoped_lock lock(mutex_);
      told_.push_back(leader ? leader->payload : "none");
    };
  }

  [[nodiscard]] bool told(const std::vector<std::string>& all) {
    return eventually([&] {
      const std::scoped_lock lock(mutex_);
      return told_ == all;
    });
  }

  std::stop_source stop;
  const Election following{other, "leader", {.stop = stop.get_token()}};

 private:
  std::mutex mutex_;
  std::vector<std::string> told_;
};

TEST_F(Followers, HearOfEachLeaderAndOfNoneUntilStopped) {
  auto watch = on_another_thread([&] { return following.watch(on_change()); });
  EXPECT_TRUE(told({"none"}));
  EXPECT_TRUE(eventually([&] { return nodes.count_key("__redlock__:watchers:leader") == nodes.size(); }));
  Term first = Election(client, "leader", {.payload = "first"}).campaign().value();
  EXPECT_TRUE(told({"none", "first"}));
  EXPECT_TRUE(succeeded(first.resign()));
  EXPECT_TRUE(told({"none", "first", "none"}));

  // This one dies, which nobody announces.
  const Client dying = nodes.open();
  const auto second = Election(dying, "leader", {.ttl = 2s, .payload = "second"}).campaign();
  EXPECT_TRUE(told({"none", "first", "none", "second"}));
  dying.close();
  EXPECT_TRUE(told({"none", "first", "none", "second", "none"}));
  std::stop_source(stop).request_stop();
  EXPECT_TRUE(succeeded(watch.get()));
}

TEST_F(Followers, GoOnThroughAnOutageAndEndWithTheirClient) {
  const auto term = Election(client, "leader", {.ttl = 2s, .payload = "first"}).campaign();
  Outcome<void> watch;
  following.async_watch(on_change(), watch.callback());
  EXPECT_TRUE(told({"first"}));
  for (RedisServer& node : nodes) {
    node.kill();
  }
  EXPECT_TRUE(told({"first", "none"}));
  for (RedisServer& node : nodes) {
    node.start();
  }
  const auto next = Election(client, "leader", {.payload = "second"}).campaign();
  EXPECT_TRUE(eventually([&] { return term->lost().stop_requested(); }));
  EXPECT_TRUE(told({"first", "none", "second"}));
  other.close();
  EXPECT_TRUE(failed_with(watch.get(), Errc::closed));
}

TEST_F(Followers, ABadNameIsRefused) {
  EXPECT_TRUE(failed_with(Election(other, "").watch(on_change()), Errc::invalid_argument, "empty"));
}

}  // namespace
}  // namespace redlock::support
