// Node lists, as people type them and mistype them.

#include "address/address.hpp"

#include <fmt/format.h>

#include "addresses.hpp"
#include "support/matchers.hpp"

namespace redlock::support {
namespace {

using address::Address;
using address::parse_addresses;

TEST(Address, FullFormHasEveryPart) {
  const Address address = parse("rediss://locker:sesame@node.test:7001/3");
  EXPECT_EQ(address.host, "node.test");
  EXPECT_EQ(address.port, 7001);
  EXPECT_EQ(address.database, 3);
  EXPECT_TRUE(address.tls);
  EXPECT_EQ(address.credentials.user, "locker");
  EXPECT_EQ(address.credentials.password, "sesame");
  EXPECT_EQ(address.label(), "node.test:7001");
}

TEST(Address, AllButTheHostMayBeLeftOut) {
  for (const char* text :
       {"node.test", "node.test:6379", "redis://node.test", "redis://node.test/", "REDIS://Node.Test"}) {
    const Address address = parse(text);
    EXPECT_EQ(address.label(), "node.test:6379") << text;
    EXPECT_EQ(address.database, 0);
    EXPECT_FALSE(address.tls);
    EXPECT_EQ(address.credentials.user + address.credentials.password, "");
  }
}

TEST(Address, LoneCredentialIsThePasswordAndKeepsItsCaseAndPlus) {
  for (const char* text : {"redis://:Se+same@node.test", "redis://Se+same@node.test", ":Se+same@node.test:1"}) {
    EXPECT_EQ(parse(text).credentials.user, "") << text;
    EXPECT_EQ(parse(text).credentials.password, "Se+same") << text;
  }
  EXPECT_EQ(parse("redis://locker:@node.test").credentials.user, "locker");
  EXPECT_EQ(parse("redis://locker:a:b@node.test").credentials.password, "a:b");
}

TEST(Address, Ipv6GoesInBrackets) {
  EXPECT_EQ(parse("redis://[::1]:7001").host, "::1");
  EXPECT_EQ(labels_of({"[::1]", "[::1]:7001"}), (Labels{"[::1]:6379", "[::1]:7001"}));
}

TEST(Address, UnixSocketKeepsItsPath) {
  EXPECT_EQ(parse("UNIX:///Run/my%20redis.sock").socket_path, "/Run/my redis.sock");
  const Address with_password = parse("unix://:sesame@/run/redis.sock");
  EXPECT_EQ(with_password.credentials.password, "sesame");
  EXPECT_EQ(with_password.label(), "unix:///run/redis.sock");
}

TEST(Address, MalformedOneIsNamedByItsPositionWithTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"http://node.test", "scheme"},
      {"redis://", "host"},
      {":7001", "host"},
      {"::1", "brackets"},
      {"[::1", "host"},
      {"a.test&b.test", "host"},
      {"node.test:0", "port"},
      {"node.test:65536", "port"},
      {"node.test:-1", "port"},
      {"node.test:x", "port"},
      {"node.test/x", "database"},
      {"node.test/-1", "database"},
      {"node.test/99999999999", "database"},
      {"node.test?db=x", "database"},
      {"node.test#x", "'#'"},
      {"unix:///a%00b", "zero byte"},
      {std::string("node\0.test", 10), "character"},
      {"unix://run/redis.sock", "absolute"},
      {"unix:///" + std::string(107, 'p'), "107"},
  };
  for (const auto& [text, cause] : cases) {
    const auto parsed = parse_addresses({"fine.test", text});
    EXPECT_TRUE(failed_with(parsed, Errc::invalid_argument, "address 2")) << text;
    EXPECT_TRUE(failed_with(parsed, Errc::invalid_argument, cause)) << text;
  }
}

TEST(Address, PasswordThatIsCutShortIsRefusedAndNotQuoted) {
  for (const char* text : {"redis://:x,hunter2@node.test", "redis://locker:hunter2 x@node.test", "redis://:hunter2"}) {
    const auto parsed = parse_addresses({text});
    ASSERT_TRUE(failed_with(parsed, Errc::invalid_argument, "percent-encoded")) << text;
    EXPECT_FALSE(failed_with(parsed, Errc::invalid_argument, "hunter2"));
  }
}

TEST(Address, StartOfAPasswordWithACommaIsNotTakenForAHost) {
  for (const char* text :
       {"redis://hunter2,x@node.test", "redis://locker:1234,x@node.test", "redis://a,b,c@node.test"}) {
    EXPECT_TRUE(failed_with(parse_addresses({text}), Errc::invalid_argument, "percent-encoded")) << text;
  }
}

TEST(NodeList, SplitsAtCommasAndWhiteSpace) {
  EXPECT_EQ(labels_of({" a:1, b:2\r\nc:3,\n", "", "\td:4 e:5,,"}), (Labels{"a:1", "b:2", "c:3", "d:4", "e:5"}));
}

TEST(NodeList, MustNotBeEmpty) {
  EXPECT_TRUE(failed_with(parse_addresses({}), Errc::invalid_argument, "empty"));
  EXPECT_TRUE(failed_with(parse_addresses({"", " ,\n"}), Errc::invalid_argument, "empty"));
}

TEST(NodeList, OneServerIsADuplicateHoweverItIsWritten) {
  for (const char* twin : {"node.test", "NODE.test:6379", "rediss://node.test", "redis://:hunter2@node.test/1"}) {
    EXPECT_TRUE(failed_with(parse_addresses({"node.test", "other.test", twin}), Errc::invalid_argument,
                            "node.test:6379 is a duplicate, at positions 1 and 3"));
  }
}

TEST(NodeList, HoldsAtMost64) {
  std::vector<std::string> entries;
  for (int port = 1; port <= 64; ++port) {
    entries.push_back("node.test:" + std::to_string(port));
  }
  EXPECT_TRUE(succeeded(parse_addresses(entries)));
  entries.emplace_back("node.test:65");
  EXPECT_TRUE(failed_with(parse_addresses(entries), Errc::invalid_argument, "64"));
}

}  // namespace
}  // namespace redlock::support
