// The errors of each server version, and of proxies.

#include "redis/errors.hpp"

#include <gtest/gtest.h>

#include "redis/info.hpp"

namespace redlock::redis {
namespace {

using core::Trouble;

TEST(Errors, AreToldApartInEveryVersionsWording) {
  const std::string in_old_script = "ERR Error running script (call to f_0a1): @user_script:12: @user_script: 12: ";
  for (const auto& [error, trouble] : std::vector<std::pair<std::string, Trouble>>{
           {"NOPERM this user has no permissions to run the 'set' command or its subcommand", Trouble::denies_command},
           {"NOPERM User keyholder has no permissions to run the 'set' command", Trouble::denies_command},
           {"NOPERM this user has no permissions to access one of the keys used as arguments", Trouble::denies_keys},
           {"NOPERM No permissions to access a key", Trouble::denies_keys},
           {"NOPERM User a has no permissions to access the 'READONLY channel' key", Trouble::denies_keys},
           {"NOPERM No permissions to access a channel", Trouble::denies_channel},
           {in_old_script + "The user executing the script can't run this command", Trouble::denies_a_script_command},
           {"ERR The user executing the script can't access at least one of the keys", Trouble::denies_keys},
           {"ERR ACL failure in script: User a has no permissions to run the 'del' command", Trouble::denies_command},
           {in_old_script + "-OOM command not allowed when used memory > 'maxmemory'.", Trouble::full},
           {"OOM command not allowed when used memory > 'maxmemory'. script: 0a1, on @user_script:3.", Trouble::full},
           {in_old_script + "-READONLY You can't write against a read only replica.", Trouble::replica},
           {in_old_script + "Unknown Redis command called from Lua script", Trouble::lacks_command},
           {"ERR unknown command `SCRIPT`, with args beginning with: `LOAD`, `OOM`", Trouble::lacks_command},
           {"ERR unsupported command 'SCRIPT'", Trouble::lacks_command},
           {"ERR invalid password", Trouble::wrong_password},
           {"DENIED Redis is running in protected mode", Trouble::protected_mode},
           {"MOVED 3999 127.0.0.1:6381", Trouble::cluster},
           {"LOADING Redis is loading the dataset in memory", Trouble::loading},
           {"BUSY Redis is busy running a script.", Trouble::busy},
           {"MISCONF Redis is configured to save RDB snapshots", Trouble::cannot_save},
           {"ERR no upstream host", Trouble::other_error},
           {"ERR Error running script", Trouble::other_error},
           {"", Trouble::other_error}}) {
    EXPECT_EQ(trouble_in(error), trouble) << error;
  }
}

TEST(Errors, EveryTroubleHasACauseAndARemedy) {
  for (int each = 0; each <= static_cast<int>(Trouble::other_error); ++each) {
    const std::string text = fault_of(static_cast<Trouble>(each), "{\x1b}").cause;
    EXPECT_NE(text.find(": "), std::string::npos) << text;
    EXPECT_EQ(text.find('\x1b'), std::string::npos) << text;
  }
}

TEST(Errors, NothingOfAnAnswerToAuthIsRepeated) {
  for (const char* error : {"ERR unknown command 'hunter'", "ERR hunter", "WRONGPASS hunter", "WRONGTYPE hunter",
                            "NOPERM no permissions to run the 'hunter' command"}) {
    EXPECT_EQ(explain_login_error(error).cause.find("hunter"), std::string::npos) << error;
  }
}

TEST(Errors, OnlyAVersionBeforeTheOldestSupportedIsTooOld) {
  const auto is_refused = [](const std::string& version) {
    return find_wrong_kind("redis_version:" + version + "\r\nrun_id:a\r\nuptime_in_seconds:1\r\nrole:master\r\n")
        .has_value();
  };
  for (const char* version : {"2.8.4", "5.0.14", "6.0.20"}) {
    EXPECT_TRUE(is_refused(version)) << version;
  }
  for (const char* version : {"6.2.0", "6.10.1", "7.0.0", "10.0.0", "255.255.255", ""}) {
    EXPECT_FALSE(is_refused(version)) << version;
  }
}

}  // namespace
}  // namespace redlock::redis
