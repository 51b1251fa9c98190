// The includes of lib/ point one way. docs/architecture.md draws the same picture.

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <regex>
#include <set>
#include <string>

namespace redlock {
namespace {

using Words = std::set<std::string>;

/// What each folder may include, beside itself and the public headers.
std::map<std::string, Words> allowed_folders() {
  return {{"core", {}},
          {"net", {}},
          {"prometheus", {}},
          {"admin", {"core"}},
          {"redis", {"core"}},
          {"address", {"core"}},
          {"runtime", {"address", "core", "net", "redis"}},
          {"api", {"admin", "core", "net", "runtime"}},
          {"c", {"api", "net"}},
          {"recipes", {"api", "core", "runtime"}},
          {"testing", {"api", "core", "redis", "runtime"}}};
}

/// Calls `check` with each folder of lib/, a file in it, and a header that the file includes.
template <class Check>
void for_each_include(Check check) {
  int includes = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(LIBRARY_FOLDER)) {
    std::ifstream file(entry.path());
    for (std::string line; entry.is_regular_file() && std::getline(file, line);) {
      if (line.starts_with("#include ")) {
        const std::filesystem::path path = entry.path().lexically_relative(LIBRARY_FOLDER);
        const std::regex core("^(\"?)(base|protocol|group|records|calls|waiting|leases|locks|engine)(?=/|$)");
        check(std::regex_replace(path.begin()->string(), core, "core"), path.string(),
              std::regex_replace(line.substr(9), core, "$1core"));
        ++includes;
      }
    }
  }
  EXPECT_GT(includes, 500);
}

TEST(Layers, AFolderIncludesOnlyThoseBelowIt) {
  const std::map<std::string, Words> allowed = allowed_folders();
  for_each_include([&](const std::string& folder, const std::string& file, const std::string& header) {
    const std::string target = header.substr(1, header.find('/') - 1);
    if (header.starts_with('"') && target != folder && target != "redlock") {
      EXPECT_TRUE(allowed.at(folder).contains(target)) << file << " includes " << header;
    }
  });
}

TEST(Layers, TheCoreAndTheOperatorsCallsUseNoThreadAndNoSystemHeader) {
  const Words threading{"<thread>", "<future>", "<condition_variable>", "<random>", "<ctime>"};
  for_each_include([&](const std::string& folder, const std::string& file, const std::string& header) {
    if (folder == "core" || folder == "admin") {
      const bool is_system = header.ends_with(".h>") && !header.starts_with("<fmt/");
      EXPECT_FALSE(is_system || threading.contains(header)) << file << " includes " << header;
    }
  });
}

}  // namespace
}  // namespace redlock
