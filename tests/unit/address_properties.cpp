// What must hold for any node list. These are the only tests that need RapidCheck.

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>

#include "addresses.hpp"

namespace redlock::support {
namespace {

using address::Address;
using address::parse_addresses;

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
