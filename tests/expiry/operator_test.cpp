// An operator sees a holder of which only the record is left, and frees it.

#include <unistd.h>

#include "site.hpp"

namespace redlock::support {
namespace {

class RecordOnly : public SiteInMode {
 protected:
  RecordOnly() : SiteInMode(3) {}

  /// Returns the token of a dead holder that every node knows.
  std::string leave(const std::string& kind) const {
    const Client holder = open();
    const auto lease = take(holder, kind);
    EXPECT_TRUE(
        all_have(kind == "permit" ? "__redlock__:record:__redlock__:permit:permit:0" : "__redlock__:record:" + kind));
    holder.close();
    return lease.value().token();
  }

  std::string leave_only_record(const std::string& kind) {
    const std::string token = leave(kind);
    set_nodes_ahead(shift_ += long_step);
    return token;
  }

  static bool is_most_of_the_ttl(std::chrono::milliseconds left) {
    return left > long_ttl / 2 && left < long_ttl + 1min;
  }

  const Client client = open();
  const Client impatient = open_without_stays();

 private:
  Client open_without_stays() const {
    Options its = options;
    its.expiry = Expiry::watched;
    return open_ready(its);
  }

  std::chrono::seconds shift_{};
};

TEST_P(RecordOnly, IsReportedAndReleasedThroughTheLibrary) {
  for (const auto& [name, kind] : {std::pair{"plain", Holder::Kind::exclusive},
                                   {"shared", Holder::Kind::shared},
                                   {"permit", Holder::Kind::permit}}) {
    SCOPED_TRACE(name);
    const std::string token = leave_only_record(name);
    const std::vector<LockReport> listed = list_locks(client, name).value();
    ASSERT_EQ(listed.size(), 1);
    for (const LockReport& report : {inspect(client, name).value(), listed[0]}) {
      EXPECT_EQ(report.name, name);
      EXPECT_EQ(report.state, LockState::held);
      ASSERT_EQ(report.holders.size(), 1);
      const Holder& holder = report.holders[0];
      EXPECT_EQ(holder.kind, kind);
      EXPECT_EQ(holder.token, token);
      EXPECT_EQ(holder.owner.value().pid, getpid());
      EXPECT_EQ(holder.nodes, 3);
      EXPECT_EQ(holder.record_only, 3);
      EXPECT_TRUE(is_most_of_the_ttl(holder.time_left)) << holder.time_left.count();
    }
    const auto refused = contest(impatient, name);
    ASSERT_TRUE(failed_with(refused, Errc::busy, "Only a record blocks it, for up to"));
    EXPECT_TRUE(failed_with(refused, Errc::busy, token));
    EXPECT_TRUE(is_most_of_the_ttl(refused.error().retry_after().value_or(0ms)));

    EXPECT_TRUE(failed_with(release_token(client, name, "another"), Errc::lost));
    EXPECT_TRUE(failed_with(contest(impatient, name), Errc::busy));
    EXPECT_TRUE(succeeded(release_token(client, name, token)));
    EXPECT_TRUE(succeeded(contest(client, name)));
  }
}

TEST_P(RecordOnly, IsReportedAndReleasedThroughTheCommand) {
  const std::string token = leave_only_record("plain");
  for (const char* action : {"inspect", "list"}) {
    const Finished text = redlock({action, "plain"});
    EXPECT_TRUE(exited(text, 0, "only its record on 3 nodes"));
    EXPECT_TRUE(exited(text, 0, std::to_string(getpid())));
    const Finished json = redlock({action, "plain", "--json"});
    EXPECT_TRUE(exited(json, 0, R"("record_only": 3)"));
    EXPECT_TRUE(exited(json, 0, R"("state": "held")"));
    EXPECT_TRUE(exited(json, 0, token));
  }
  EXPECT_TRUE(exited(redlock({"run", "-n", "--expiry", "watched", "plain", "--", "true"}), 75, token));
  EXPECT_TRUE(exited(redlock({"release", "plain", "--token", token}), 0));
  EXPECT_TRUE(exited(try_once("plain"), 0));
}

TEST_P(RecordOnly, DoesNotOutlastTheDelayOfARelease) {
  for (const char* name : {"plain", "permit"}) {
    SCOPED_TRACE(name);
    EXPECT_TRUE(succeeded(release_token(client, name, leave_only_record(name), 10min)));
    EXPECT_TRUE(inspect(client, name).value().holders.empty());
  }
  EXPECT_TRUE(succeeded(release_token(client, "fenced", leave("fenced"), 10min)));
  EXPECT_TRUE(exited(try_once("fenced"), 75));
  set_nodes_ahead((2 * long_step) + 10min + 1s);
  EXPECT_TRUE(exited(try_once("fenced"), 0));
}

INSTANTIATE_TEST_SUITE_P(Each, RecordOnly, ::testing::ValuesIn(modes_with_records));

}  // namespace
}  // namespace redlock::support
