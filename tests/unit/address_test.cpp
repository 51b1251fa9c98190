// Node lists, as people type them and mistype them.

#include "address/address.hpp"

#include <fmt/format.h>
#include <rapidcheck.h>

#include <cstdlib>

#include "support/matchers.hpp"

namespace redlock::support {
namespace {

using address::Address;
using address::parse_addresses;
using Labels = std::vector<std::string>;

Address parse(const std::string& text) { return parse_addresses({text}).value().at(0); }

Labels labels_of(const std::vector<std::string>& entries) {
  const auto addresses = parse_addresses(entries);
  Labels labels;
  for (const Address& address : addresses.value()) {
    labels.push_back(address.label());
  }
  return labels;
}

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

// Seeded, unless RC_PARAMS asks for something else.
template <class Property>
bool holds(Property property) {
  setenv("RC_PARAMS", "seed=1 max_success=1000", 0);  // NOLINT(concurrency-mt-unsafe)
  return rc::check(property);
}

std::string percent_encoded(const std::string& bytes) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  std::string encoded;
  for (const char each : bytes) {
    const auto byte = static_cast<unsigned char>(each);
    encoded += {'%', digits[byte / 16], digits[byte % 16]};
  }
  return encoded;
}

TEST(AddressProperty, AnyCredentialsSurvivePercentEncoding) {
  EXPECT_TRUE(holds([] {
    const auto any_bytes = rc::gen::container<std::string>(rc::gen::arbitrary<char>());
    const std::string user = *any_bytes;
    const std::string password = *any_bytes;
    const Address address = parse("redis://" + percent_encoded(user) + ":" + percent_encoded(password) + "@node.test");
    return address.credentials.user == user && address.credentials.password == password &&
           address.label() == "node.test:6379";
  }));
}

std::string joined_pieces(const std::vector<std::string>& pieces) {
  std::string text;
  for (int left = *rc::gen::inRange(1, 9); left > 0; --left) {
    text += *rc::gen::elementOf(pieces);
  }
  return text;
}

// A password may have any of these in any order. It has no port, scheme or known option, which would make it a list.
TEST(AddressProperty, NoPieceOfAPasswordIsInALabelOrAMessage) {
  const std::vector<std::string> pieces{"zq", "zq", "zq", "zq.zq", "zq=", ",", ",",  ";", " ", "@",  "@", "/",
                                        ":",  "?",  "&",  "#",     "%",   "'", "\"", "[", "]", "\\", "-"};
  const std::vector<std::string> forms{"redis://:{}@a",
                                       "rediss://me:{}@a:1/2,redis://b",
                                       "b:1 redis://:{}@a?db=1",
                                       "unix://:{}@/run/a",
                                       "redis://a?password={}",
                                       "redis://a?password={0}&db=1;redis://b?password={0}",
                                       "a:1,password={}",
                                       "a:1,password={0},ssl=True,b:1,password={0},ssl=True",
                                       "redis-cli -h a -a {}",
                                       "redis-cli -a '{}' -h a",
                                       "redli --host=a --auth={}",
                                       "redis-cli -u redis://:{}@a"};
  EXPECT_TRUE(holds([&] {
    const std::string password = joined_pieces(pieces);
    for (const std::string& form : forms) {
      const std::string plain = fmt::format(fmt::runtime(form), password);
      for (const std::string& text : {plain, "'" + plain + "'", "[\"" + plain + "\"]"}) {
        const auto parsed = parse_addresses({text});
        for (const std::string& shown : parsed ? labels_of({text}) : Labels{parsed.error().message()}) {
          RC_ASSERT(shown.find("zq") == std::string::npos);
        }
      }
    }
  }));
}

TEST(AddressProperty, AListMeansTheSameHoweverItIsWritten) {
  // Those with a password as an option come last, since a bare host may not follow them.
  const Labels addresses{"a:1",
                         "[::1]",
                         "redis://:x;y@c",
                         "/run/d",
                         "unix:///e;f",
                         "rediss://g/1?password=x&protocol=3",
                         "redis://h,i:1,password=x,ssl=true"};
  EXPECT_TRUE(holds([&] {
    const std::string quote = *rc::gen::element<std::string>("", "'", "\"");
    const std::string gap = *rc::gen::element<std::string>(",", ", ", ";", " ", "\n", ",\r\n");
    Labels chosen;
    std::string list;
    for (const std::string& address : addresses) {
      if (chosen.empty() || *rc::gen::arbitrary<bool>()) {
        chosen.push_back(address);
        list += fmt::format("{0}{1}{0}{2}", quote, address, gap);
      }
    }
    return labels_of({*rc::gen::arbitrary<bool>() ? list : "[" + list + "]"}) == labels_of(chosen);
  }));
}

TEST(AddressProperty, AnyTextIsRefusedOrHasLabelsThatReadBackTheSame) {
  EXPECT_TRUE(holds([] {
    const std::vector<std::string> pieces{"redis://", "rediss://", "unix://", "node", "7001", "[::1]", ":",   "/",
                                          "@",        ",",         " ",       "%41",  "[",    "?",     "\xff"};
    const std::string text = joined_pieces(pieces);
    const auto parsed = parse_addresses({text});
    return parsed ? labels_of(labels_of({text})) == labels_of({text}) : parsed.error().code() == Errc::invalid_argument;
  }));
}

}  // namespace
}  // namespace redlock::support
