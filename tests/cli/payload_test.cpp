#include "command.hpp"

namespace redlock::support {
namespace {

using Payload = Command;

TEST_F(Payload, IsShownAsItWasGiven) {
  for (const std::string& payload :
       Words{R"({"build": [1, 2]})", "[a,b]", "-x", "gr\xc3\xbcn", std::string(1024, 'x')}) {
    const Finished shown = redlock({"run", "--payload", payload, "job", "--", REDLOCK_COMMAND, "list", "--json"});
    EXPECT_EQ(nlohmann::json::parse(shown.output).at(0)["holders"].at(0)["payload"], payload);
  }
  for (const std::string action : {"inspect job", "list"}) {
    const Finished shown = shell("$R run --payload 'build 17' job -- $R " + action);
    EXPECT_TRUE(exited(shown, 0, "PAYLOAD\n"));
    EXPECT_TRUE(exited(shown, 0, "  \"build 17\"\n"));
  }
}

TEST_F(Payload, TakesNoRoomIfThereIsNone) {
  const auto lease = nodes.open().acquire("job");
  EXPECT_TRUE(exited(redlock({"list"}), 0, "HOLDER\n"));
  EXPECT_TRUE(report({"inspect", "job"})["holders"].at(0).at("payload").is_null());
}

TEST_F(Payload, MayComeFromAnEmptyVariable) {
  for (const std::string flag : {"--payload=", "--payload ''", "--key-prefix="}) {
    EXPECT_TRUE(exited(shell("$R run " + flag + " job -- $R list --json"), 0, R"("payload": null)")) << flag;
  }
}

TEST_F(Payload, OfAnyBytesStaysTextAndLosesNothing) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string payload = "\xc2\x9b\xe2\x80\xae\xe2\x80\xac";
  std::string hex = "c29be280aee280ac";
  for (std::size_t byte = 0; byte < 256; ++byte) {
    payload += static_cast<char>(byte);
    hex += {digits[byte / 16], digits[byte % 16]};
  }
  const auto lease = nodes.open().acquire("job", {.payload = payload});
  for (const std::string words : {"inspect job", "inspect job --json", "list", "list --json", "watch job | head -n 1",
                                  "watch job --json | head -n 1", "acquire -w 2s job"}) {
    const std::string output = shell("$R " + words).output;
    EXPECT_TRUE(contains(output, "ABCDEFG") && is_printable(output)) << words << ": " << output;
  }
  EXPECT_EQ(report({"inspect", "job"})["holders"].at(0)["payload_hex"], hex);
}

}  // namespace
}  // namespace redlock::support
