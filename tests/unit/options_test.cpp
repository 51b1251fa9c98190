// Settings: reading them from text, files and the environment, and refusing those that cannot work.

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "api/validate.hpp"
#include "redlock/client.hpp"
#include "support/matchers.hpp"
#include "support/temp_dir.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;
using core::Kind;
using core::Request;

TEST(Duration, ReadsUnitsAsPeopleTypeThem) {
  const std::vector<std::pair<std::string, std::chrono::milliseconds>> cases{
      {"250ms", 250ms}, {"30s", 30s},     {"1.5m", 90s},      {"2h", 2h},   {"7", 7s},   {"0", 0ms},
      {".5", 500ms},    {"0.29s", 290ms}, {" 30 S\r\n", 30s}, {"5MS", 5ms}, {"010", 10s}};
  for (const auto& [text, duration] : cases) {
    EXPECT_EQ(parse_duration(text).value_or(-1ms).count(), duration.count()) << text;
  }
}

TEST(Duration, ReadsTheSpellingsOfGoSystemdAndSleep) {
  const std::vector<std::pair<std::string, std::chrono::milliseconds>> cases{{"1m30s", 90s},
                                                                             {"1m 30s", 90s},
                                                                             {"10sec", 10s},
                                                                             {"10 seconds", 10s},
                                                                             {"1min", 1min},
                                                                             {"1d", 24h},
                                                                             {"2hr", 2h},
                                                                             {"1w", 168h},
                                                                             {"500us", 1ms},
                                                                             {"2000\xC2\xB5s", 2ms},
                                                                             {"3000000ns", 3ms},
                                                                             {"+5s", 5s},
                                                                             {"1h0m0.5s", 1h + 500ms},
                                                                             {"1 Hour 2 mins 3msec", 62min + 3ms},
                                                                             {"1M", 1min}};
  for (const auto& [text, duration] : cases) {
    EXPECT_EQ(parse_duration(text).value_or(-1ms).count(), duration.count()) << text;
  }
}

TEST(Duration, AmbiguityIsNamed) {
  for (const auto& [text, cause] :
       {std::pair{"1,5s", "comma"}, {"1,500ms", "comma"}, {"1h30", "no unit"}, {"1 500ms", "no unit"}}) {
    EXPECT_TRUE(failed_with(parse_duration(text), Errc::invalid_argument, cause)) << text;
  }
}

TEST(Duration, APointNeedsADigitOnOneSide) {
  EXPECT_EQ(parse_duration(".5s").value(), 500ms);
  EXPECT_EQ(parse_duration("5.s").value(), 5s);
  EXPECT_FALSE(parse_duration(".s"));
  EXPECT_FALSE(parse_duration("1.2.3s"));
}

TEST(Duration, NothingPositiveRoundsToZero) { EXPECT_EQ(parse_duration("0.0001ms").value(), 1ms); }

TEST(Duration, AnythingElseIsRefusedWithAnExample) {
  for (const char* text :
       {"", " ", "s", "-1s", "1y", "1m-30s", "1mm", "1,5s", "1e3", "0x10", "inf", "nan", "99999999999999999999h"}) {
    EXPECT_TRUE(failed_with(parse_duration(text), Errc::invalid_argument, "250ms")) << text;
  }
  EXPECT_FALSE(failed_with(parse_duration("\x1b[2J"), Errc::invalid_argument, "\x1b"));
}

// NOLINTBEGIN(concurrency-mt-unsafe): these tests have one thread.
class FromEnv : public ::testing::Test {
 protected:
  void SetUp() override { forget_all(); }
  void TearDown() override { forget_all(); }

  static void set(const std::string& name, const std::string& value) {
    setenv(("REDLOCK_" + name).c_str(), value.c_str(), 1);
  }

  static void forget_all() {
    for (const std::string name :
         {"NODES", "KEY_PREFIX", "NODE_TIMEOUT", "MAX_TTL", "RESTART_GUARD", "ALLOW_EVICTION", "PASSWORD_FILE",
          "TLS_CA_FILE", "TLS_CERT_FILE", "TLS_KEY_FILE", "TLS_SERVER_NAME"}) {
      unsetenv(("REDLOCK_" + name).c_str());
    }
  }
};
// NOLINTEND(concurrency-mt-unsafe)

TEST_F(FromEnv, UnsetOrEmptyVariablesLeaveTheSafeDefaults) {
  set("RESTART_GUARD", "");
  set("MAX_TTL", " ");

  const Options options = Options::from_env().value();

  EXPECT_TRUE(options.restart_guard);
  EXPECT_FALSE(options.allow_eviction);
  EXPECT_EQ(options.max_ttl, 60s);
  EXPECT_EQ(options.node_timeout, 500ms);
  EXPECT_FALSE(options.credentials);
  EXPECT_TRUE(failed_with(Client::open(options), Errc::invalid_argument, "REDLOCK_NODES"));
}

TEST_F(FromEnv, ReadsEveryVariable) {
  const TempDir dir;
  set("NODES", "a:1, b:2\r\n");
  set("KEY_PREFIX", "shop:\r");
  set("NODE_TIMEOUT", "50ms");
  set("MAX_TTL", "2m");
  set("RESTART_GUARD", "0");
  set("ALLOW_EVICTION", "1");
  set("PASSWORD_FILE", dir.write("password", "sesame"));
  set("TLS_CA_FILE", "ca");
  set("TLS_CERT_FILE", "cert");
  set("TLS_KEY_FILE", "key");
  set("TLS_SERVER_NAME", "name");

  const Options options = Options::from_env().value();

  EXPECT_EQ(options.nodes, std::vector<std::string>{"a:1, b:2"});
  EXPECT_EQ(options.key_prefix, "shop:");
  EXPECT_EQ(options.node_timeout, 50ms);
  EXPECT_EQ(options.max_ttl, 2min);
  EXPECT_FALSE(options.restart_guard);
  EXPECT_TRUE(options.allow_eviction);
  EXPECT_EQ(options.credentials("a:1").value().password, "sesame");
  EXPECT_EQ(options.tls.ca_file, "ca");
  EXPECT_EQ(options.tls.cert_file, "cert");
  EXPECT_EQ(options.tls.key_file, "key");
  EXPECT_EQ(options.tls.server_name, "name");
}

TEST_F(FromEnv, DropsTheQuotesThatAnEnvFileLeaves) {
  set("NODES", "\"a:1;b:2\"\r");
  set("MAX_TTL", "'1m 30s'");
  set("RESTART_GUARD", "\"0\"");
  set("NODE_TIMEOUT", "\"\"");
  set("TLS_CA_FILE", "\"my ca\"");
  set("TLS_KEY_FILE", "'key");

  const Options options = Options::from_env().value();

  EXPECT_EQ(options.nodes, std::vector<std::string>{"a:1;b:2"});
  EXPECT_EQ(options.max_ttl, 90s);
  EXPECT_FALSE(options.restart_guard);
  EXPECT_EQ(options.node_timeout, 500ms);
  EXPECT_EQ(options.tls.ca_file, "my ca");
  EXPECT_EQ(options.tls.key_file, "'key");
}

TEST_F(FromEnv, KeepsTheQuotesOfAKeyPrefixAndOfEachNode) {
  set("KEY_PREFIX", "\"shop:\"");
  set("NODES", "'a:1','b:2'");
  EXPECT_EQ(Options::from_env().value().key_prefix, "\"shop:\"");
  EXPECT_EQ(Options::from_env().value().nodes, std::vector<std::string>{"'a:1','b:2'"});
}

TEST_F(FromEnv, SwitchesTakeTheUsualWords) {
  for (const auto& [on, off] : {std::pair{"true", "FALSE"}, {"On", " off\r\n"}, {"yes", "No"}}) {
    set("ALLOW_EVICTION", on);
    set("RESTART_GUARD", off);
    EXPECT_TRUE(Options::from_env().value().allow_eviction) << on;
    EXPECT_FALSE(Options::from_env().value().restart_guard) << off;
  }
}

TEST_F(FromEnv, UnreadableValueNamesItsVariable) {
  for (const std::string name : {"NODE_TIMEOUT", "MAX_TTL", "RESTART_GUARD", "ALLOW_EVICTION"}) {
    forget_all();
    set(name, "maybe");
    EXPECT_TRUE(failed_with(Options::from_env(), Errc::invalid_argument, "REDLOCK_" + name + ": \"maybe\""));
  }
}

TEST(PasswordFile, IsReadAtEachCallWithoutWhatEditorsAdd) {
  const TempDir dir;
  const CredentialSource source = password_file(dir.path() + "/password");
  for (const auto& [content, password] :
       {std::pair{"one", "one"}, {"two words\n", "two words"}, {"\xEF\xBB\xBFthree\r\n\r\n", "three"}}) {
    dir.write("password", content);
    EXPECT_EQ(source("node").value().password, password);
    EXPECT_EQ(source("node").value().user, "");
  }
}

TEST(PasswordFile, ThatCannotBeReadIsNamed) {
  const TempDir dir;
  for (const std::string& path : {dir.path() + "/missing", dir.path()}) {
    EXPECT_TRUE(failed_with(password_file(path)("node"), Errc::misconfigured, path + " cannot be read"));
  }
}

TEST(PasswordFile, WithAnythingElseInItIsRefusedAndNotQuoted) {
  const TempDir dir;
  for (const std::string& content : {std::string("\n"), std::string("locker\nhunter2\n"), std::string("hunter2\0x", 9),
                                     "hunter2" + std::string(4090, 'x')}) {
    const auto read = password_file(dir.write("password", content))("node");
    EXPECT_TRUE(failed_with(read, Errc::misconfigured, "one line"));
    EXPECT_FALSE(failed_with(read, Errc::misconfigured, "hunter2"));
  }
}

::testing::AssertionResult is_refused(const Options& options, std::string_view cause) {
  return failed_with(detail::make_config(options, {"node"}), Errc::invalid_argument, cause);
}

TEST(ClientOptions, OutOfRangeAreRefusedByName) {
  for (const auto timeout : {0ms, -1ms, 24h + 1ms, forever}) {
    EXPECT_TRUE(is_refused({.node_timeout = timeout}, "node_timeout"));
  }
  for (const auto max_ttl : {0ms, -1ms, 2ms, 24h + 1ms, forever}) {
    EXPECT_TRUE(is_refused({.max_ttl = max_ttl}, "max_ttl"));
  }
  for (const double drift : {-0.01, 0.51, std::nan(""), HUGE_VAL}) {
    EXPECT_TRUE(is_refused({.drift_factor = drift}, "drift_factor"));
  }
  EXPECT_TRUE(is_refused({.key_prefix = std::string(4097, 'p')}, "key_prefix"));
  EXPECT_TRUE(is_refused({.tls = {.key_file = "key"}}, "cert_file"));
}

TEST(ClientOptions, AtTheirLimitsAreAccepted) {
  EXPECT_TRUE(succeeded(detail::make_config({.node_timeout = 1ms, .drift_factor = 0, .max_ttl = 3ms}, {"node"})));
  EXPECT_TRUE(succeeded(detail::make_config(
      {.key_prefix = std::string(4096, 'p'), .node_timeout = 24h, .drift_factor = 0.5, .max_ttl = 24h}, {"node"})));
}

Result<Request> complete(const LockOptions& options, Request request = {.names = {"order"}},
                         std::chrono::milliseconds max_ttl = 60s) {
  return detail::complete_request(request, options, {.max_ttl = max_ttl}).map([&] { return request; });
}

TEST(LockOptions, DefaultsFollowTheTtl) {
  const core::Terms terms = complete({}).value().terms;
  EXPECT_EQ(terms.ttl, 30s);
  EXPECT_EQ(terms.stop_margin, 3s);
  EXPECT_EQ(terms.max_hold, forever);
  EXPECT_TRUE(terms.auto_renew);
  EXPECT_EQ(complete({}, {.names = {"order"}}, 5s).value().terms.ttl, 5s);
  EXPECT_EQ(complete({.ttl = 1s}).value().terms.stop_margin, 100ms);
}

TEST(LockOptions, OutOfRangeAreRefusedWithTheCause) {
  const std::vector<std::pair<LockOptions, std::string>> cases{
      {{.ttl = 0ms}, "ttl is 0 ms"},
      {{.ttl = std::chrono::milliseconds::min()}, "positive"},
      {{.ttl = 2ms}, "no validity"},
      {{.ttl = 60'001ms}, "max_ttl"},
      {{.ttl = forever}, "max_ttl"},
      {{.wait = -1ms}, "wait"},
      {{.max_hold = 0ms}, "max_hold"},
      {{.stop_margin = -1ms}, "stop_margin"},
      {{.ttl = 1s, .stop_margin = 988ms}, "stop_margin"},
      {{.stop_margin = forever}, "stop_margin"},
  };
  for (const auto& [options, cause] : cases) {
    EXPECT_TRUE(failed_with(complete(options), Errc::invalid_argument, cause));
  }
}

TEST(LockOptions, AtTheirLimitsAreAccepted) {
  EXPECT_TRUE(succeeded(complete({.ttl = 3ms, .max_hold = 1ms, .stop_margin = 0ms})));
  EXPECT_TRUE(succeeded(complete({.ttl = 60s, .wait = forever, .max_hold = forever})));
  EXPECT_TRUE(succeeded(complete({.ttl = 1s, .stop_margin = 987ms})));
}

TEST(Names, HaveFromOneTo4096BytesOutsideTheReservedSpace) {
  EXPECT_TRUE(succeeded(detail::check_name(std::string(4096, '\0'))));
  EXPECT_TRUE(succeeded(detail::check_name("my__redlock__:")));
  EXPECT_TRUE(failed_with(detail::check_name(""), Errc::invalid_argument, "empty"));
  EXPECT_TRUE(failed_with(detail::check_name(std::string(4097, 'n')), Errc::invalid_argument, "4096"));
  EXPECT_TRUE(failed_with(detail::check_name("__redlock__:floors"), Errc::invalid_argument, "reserved"));
}

TEST(Names, AreSortedAndCountedWithoutRepeats) {
  EXPECT_TRUE(
      std::ranges::equal(complete({}, {.names = {"b", "a", "b"}}).value().names, std::vector<std::string>{"a", "b"}));
  EXPECT_TRUE(failed_with(complete({}, {}), Errc::invalid_argument, "0 names"));

  std::vector<std::string> names{"0"};
  for (int name = 0; name < 1000; ++name) {
    names.push_back(std::to_string(name));
  }
  EXPECT_TRUE(succeeded(complete({}, {.names = core::Names(names)})));
  names.emplace_back("one more");
  EXPECT_TRUE(failed_with(complete({}, {.names = core::Names(names)}), Errc::invalid_argument, "1001 names"));
}

TEST(Kinds, WithSeveralHoldersHaveNoFenceAndALimit) {
  for (const Kind kind : {Kind::shared, Kind::permit}) {
    const Request request{.kind = kind, .names = {"order"}, .permits = 1000};
    EXPECT_TRUE(succeeded(complete({}, request)));
    EXPECT_TRUE(failed_with(complete({.fenced = true}, request), Errc::invalid_argument, "fenced"));
  }
  for (const int permits : {-1, 0, 1001}) {
    EXPECT_TRUE(failed_with(complete({}, {.kind = Kind::permit, .names = {"order"}, .permits = permits}),
                            Errc::invalid_argument, "permits"));
  }
}

}  // namespace
}  // namespace redlock::support
