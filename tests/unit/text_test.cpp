#include "base/text.hpp"

#include <gtest/gtest.h>

#include <limits>

namespace redlock::core {
namespace {

TEST(Text, AFractionIsReadAsServersPrintIt) {
  EXPECT_EQ(number_in<double>("-12"), -12);
  EXPECT_EQ(number_in<double>("0.25"), 0.25);
  EXPECT_EQ(number_in<double>("1.7e+15"), 1.7e15);
  EXPECT_EQ(number_in<double>("18446744073709551616"), 0x1p64);
  EXPECT_EQ(number_in<double>("-inf"), -std::numeric_limits<double>::infinity());
}

TEST(Text, AFractionIsTheWholeText) {
  using namespace std::string_view_literals;
  for (const auto text : {""sv, "."sv, "+1.5"sv, " 1.5"sv, "1.5 "sv, "1,5"sv, "0x10"sv, "1e999"sv, "1.5\0"sv}) {
    EXPECT_EQ(number_in<double>(text), std::nullopt) << text;
  }
  EXPECT_EQ(number_in<double>("1.55"sv.substr(0, 3)), 1.5);
}

}  // namespace
}  // namespace redlock::core
