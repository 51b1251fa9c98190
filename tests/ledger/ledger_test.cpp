#include <gtest/gtest.h>

#include <csignal>
#include <stdexcept>

#include "support/eventually.hpp"
#include "support/nodes.hpp"
#include "support/process.hpp"
#include "support/programs.hpp"
#include "support/temp_dir.hpp"

namespace redlock {
namespace {

using namespace std::chrono_literals;
using support::eventually;
using support::Process;
using support::Watched;

class LedgerExample : public ::testing::Test {
 protected:
  void SetUp() override {
    const auto answers = [this] { return support::run({"pg_isready"}, environment_).status == 0; };
    ASSERT_TRUE(eventually([&] { return !server_.running() || answers(); }, 120s) && server_.running())
        << logs_.read("server");
    sql("\\i '" SOURCE_DIR "/kit/postgres.sql'");
    sql("\\i '" SOURCE_DIR "/examples/ledger/schema.sql'");
    sql("INSERT INTO accounts VALUES ('alice', 100), ('bob', 0)");
  }

  void TearDown() override {
    server_.signal(SIGQUIT);
    server_.wait();
  }

  std::string sql(const std::string& statement) const {
    const auto [status, output] = support::run({"psql", "-XAtq", "-c", statement}, environment_);
    if (status != 0) {
      throw std::runtime_error(output);
    }
    return output;
  }

  std::string balances() const { return sql("SELECT name, balance FROM accounts ORDER BY name"); }

  support::Finished pay(const std::string& order, const std::string& payee, const std::string& amount) const {
    return support::run({LEDGER_PROGRAM, order, "alice", payee, amount}, environment_);
  }

  support::Finished deposit(const std::string& order, const std::string& payee, const std::string& amount) const {
    return support::run({LEDGER_PROGRAM, order, "--deposit", payee, amount}, environment_);
  }

  bool a_session_waits_for(const std::string& event) const {
    return sql("SELECT count(*) FROM pg_stat_activity WHERE wait_event = '" + event + "'") != "0\n";
  }

  /// Pays order-2 while the holder of order-1 is frozen after a read, and returns that holder's status once it has
  /// woken.
  int overtake_a_paused_holder(const std::string& pause_limit) const {
    // A lock on the table stops the holder in its first read, so that it is frozen between reading and writing.
    const Watched blocker({"psql", "-Xc", "LOCK accounts; SELECT pg_sleep(300)"}, environment_);
    EXPECT_TRUE(eventually([&] { return a_session_waits_for("PgSleep"); })) << blocker.output();
    std::vector<std::string> environment = environment_;
    environment.push_back("PGOPTIONS=-c redlock.pause_limit=" + pause_limit);
    Watched holder({LEDGER_PROGRAM, "order-1", "alice", "bob", "30"}, environment);
    EXPECT_TRUE(eventually([&] { return a_session_waits_for("relation"); })) << holder.output();
    holder.process.freeze();
    sql("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'");
    EXPECT_TRUE(eventually([&] { return !a_session_waits_for("relation"); }));

    EXPECT_EQ(pay("order-2", "bob", "5").output, "paid\n");
    holder.process.thaw();
    return holder.process.wait();
  }

  void shut_out_every_lease(const std::string& account) const {
    sql("BEGIN; SELECT redlock_enter('account:" + account + "', 9007199254740991); COMMIT");
  }

  support::Nodes nodes_;
  support::TempDir logs_;
  support::TempDir folder_;
  Process server_{{SOURCE_DIR "/tests/support/postgres.sh", folder_.path()}, {.output_file = logs_.path() + "/server"}};
  std::vector<std::string> environment_{"PGHOST=" + folder_.path(),
                                        "PGPORT=5432",
                                        "PGUSER=postgres",
                                        "PGDATABASE=postgres",
                                        "REDLOCK_NODES=" + nodes_.address_list(),
                                        "REDLOCK_RESTART_GUARD=0",
                                        "REDLOCK_MAX_TTL=2s"};
};

TEST_F(LedgerExample, RefusesTheLateWriteOfAPausedHolder) {
  EXPECT_EQ(overtake_a_paused_holder("2s"), 75);
  EXPECT_EQ(balances(), "alice|95\nbob|5\n");

  EXPECT_EQ(pay("order-1", "bob", "30").output, "paid\n");
  EXPECT_EQ(balances(), "alice|65\nbob|35\n");
}

TEST_F(LedgerExample, WithoutTheKitAPausedHolderLosesItsSuccessorsUpdate) {
  sql("DROP FUNCTION redlock_enter_all");
  sql("CREATE FUNCTION redlock_enter_all(text[], bigint) RETURNS boolean LANGUAGE sql AS 'SELECT true'");
  EXPECT_EQ(overtake_a_paused_holder("1h"), 0);
  EXPECT_EQ(sql("SELECT balance FROM accounts WHERE name = 'alice'"), "70\n");
  EXPECT_EQ(sql("SELECT sum(amount) FROM transfers"), "35\n");
}

TEST_F(LedgerExample, PaysAnOrderOnceAndChangesNothingOtherwise) {
  const std::string order = "'; DROP TABLE transfers; --";
  EXPECT_EQ(pay(order, "bob", "30").output, "paid\n");
  EXPECT_EQ(pay(order, "bob", "30").output, "already paid\n");

  EXPECT_EQ(pay("order-2", "carol", "1").output, "there is no account named carol\n");
  EXPECT_EQ(pay("order-2", "alice", "1").status, 1);
  EXPECT_EQ(pay("order-2", "bob", "-1").status, 1);
  EXPECT_EQ(pay("order-2", "bob", "1.5").status, 1);

  shut_out_every_lease("alice");
  const auto [status, output] = pay("order-2", "bob", "1");
  EXPECT_EQ(status, 75);
  EXPECT_TRUE(output.starts_with("stale fence")) << output;

  EXPECT_EQ(balances(), "alice|70\nbob|30\n");
  EXPECT_EQ(sql("SELECT order_id FROM transfers"), order + "\n");
}

TEST_F(LedgerExample, ADepositIsFencedAndPaidOnce) {
  EXPECT_EQ(deposit("order-1", "bob", "5").output, "paid\n");
  EXPECT_EQ(deposit("order-1", "bob", "5").output, "already paid\n");

  EXPECT_EQ(deposit("order-2", "carol", "1").output, "there is no account named carol\n");
  EXPECT_EQ(support::run({LEDGER_PROGRAM, "order-2", "", "bob", "1"}, environment_).status, 1);
  shut_out_every_lease("bob");
  EXPECT_EQ(deposit("order-2", "bob", "1").status, 75);

  EXPECT_EQ(balances(), "alice|100\nbob|5\n");
}

TEST_F(LedgerExample, AnAccountsNameStaysText) {
  const std::string name = R"(a", "b\} NULL)";
  sql("INSERT INTO accounts VALUES ('" + name + "', 0)");
  EXPECT_EQ(pay("order-1", name, "1").output, "paid\n");
  shut_out_every_lease(name);
  EXPECT_EQ(pay("order-2", name, "1").status, 75);
}

}  // namespace
}  // namespace redlock
