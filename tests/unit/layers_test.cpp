// The includes of lib/ point one way. docs/architecture.md draws the same picture.

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "protocol/keys.hpp"

namespace redlock {
namespace {

using Words = std::set<std::string>;

/// For each folder, itself and all that it may include, beside the public headers. A folder rests only on folders that
/// are listed before it, so there can be no cycle.
std::map<std::string, Words> allowed_folders() {
  const std::vector<std::pair<std::string, Words>> rests_on{{"base", {}},
                                                            {"protocol", {"base"}},
                                                            {"group", {"protocol"}},
                                                            {"records", {"group"}},
                                                            {"calls", {"group"}},
                                                            {"waiting", {"calls"}},
                                                            {"leases", {"waiting", "records"}},
                                                            {"locks", {"leases"}},
                                                            {"engine", {"locks"}},
                                                            {"admin", {"waiting"}},
                                                            {"partitions", {"locks", "admin"}},
                                                            {"redis", {"protocol"}},
                                                            {"address", {"protocol"}},
                                                            {"net", {}},
                                                            {"runtime", {"engine", "redis", "address", "net"}},
                                                            {"api", {"runtime", "admin"}},
                                                            {"recipes", {"api", "partitions"}},
                                                            {"testing", {"api"}}};
  // These two use the public classes, and so see nothing of the core.
  std::map<std::string, Words> allowed{{"c", {"c", "api", "net"}}, {"prometheus", {"prometheus"}}};
  for (const auto& [folder, below] : rests_on) {
    allowed[folder] = {folder};
    for (const std::string& each : below) {
      allowed[folder].insert(allowed.at(each).begin(), allowed.at(each).end());
    }
  }
  allowed.at("testing").insert("c");
  return allowed;
}

/// Calls `check` with each folder of lib/, a file in it, and a line of that file.
template <class Check>
void for_each_line(Check check) {
  int lines = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(LIBRARY_FOLDER)) {
    const std::filesystem::path path = entry.path().lexically_relative(LIBRARY_FOLDER);
    std::ifstream file(entry.path());
    for (std::string line; entry.is_regular_file() && std::getline(file, line); ++lines) {
      check(path.begin()->string(), path.string(), line);
    }
  }
  EXPECT_GT(lines, 10'000);
}

TEST(Layers, AFolderIncludesOnlyThoseBelowIt) {
  const std::map<std::string, Words> allowed = allowed_folders();
  int includes = 0;
  for_each_line([&](const std::string& folder, const std::string& file, const std::string& line) {
    if (line.starts_with("#include \"") && !line.starts_with("#include \"redlock/")) {
      EXPECT_TRUE(allowed.at(folder).contains(line.substr(10, line.find('/') - 10))) << file << ": " << line;
      ++includes;
    }
  });
  EXPECT_GT(includes, 300);
}

TEST(Layers, TheCoreUsesNoThreadAndNoSystemHeader) {
  const Words threading{"<thread>", "<future>", "<condition_variable>", "<random>", "<ctime>"};
  Words core = allowed_folders().at("engine");
  core.insert("admin");
  for_each_line([&](const std::string& folder, const std::string& file, const std::string& line) {
    if (core.contains(folder) && line.starts_with("#include <")) {
      const std::string header = line.substr(9);
      const bool is_system = header.ends_with(".h>") && !header.starts_with("<fmt/");
      EXPECT_FALSE(is_system || threading.contains(header)) << file << " includes " << header;
    }
  });
}

TEST(Layers, OnlyTheTableOfKeysSpellsTheSidePrefix) {
  Words files;
  for_each_line([&](const std::string& /*folder*/, const std::string& file, const std::string& line) {
    if (line.find(keys::side) != std::string::npos) {
      files.insert(file);
    }
  });
  EXPECT_EQ(files, Words{"protocol/keys.hpp"});
}

TEST(Layers, TheMainHeaderIncludesAllThatNeedNoOtherLibrary) {
  const std::filesystem::path folder = std::filesystem::path(LIBRARY_FOLDER) / "../include/redlock";
  Words left_out;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    left_out.insert(entry.path().filename().string());
  }
  const std::string include = "#include \"redlock/";
  for (std::vector<std::string> unread{"redlock.hpp"}; !unread.empty();) {
    std::ifstream file(folder / unread.back());
    const bool is_new = left_out.erase(unread.back()) > 0;
    unread.pop_back();
    for (std::string line; is_new && std::getline(file, line);) {
      if (line.starts_with(include)) {
        unread.push_back(line.substr(include.size(), line.rfind('"') - include.size()));
      }
    }
  }
  EXPECT_EQ(left_out, (Words{"prometheus.hpp", "redlock.h", "testing.h", "testing.hpp"}));
}

TEST(Layers, OnlyTheTestingLibraryIncludesLua) {
  Words folders;
  for_each_line([&](const std::string& folder, const std::string& /*file*/, const std::string& line) {
    if (line.starts_with("#include <lua") || line.starts_with("#include <laux")) {
      folders.insert(folder);
    }
  });
  EXPECT_EQ(folders, Words{"testing"});
}

}  // namespace
}  // namespace redlock
