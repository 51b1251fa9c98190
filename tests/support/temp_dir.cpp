#include "support/temp_dir.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace redlock::support {

TempDir::TempDir() : path_(std::filesystem::temp_directory_path() / "redlock-XXXXXX") {
  if (!mkdtemp(path_.data())) {
    throw std::system_error(errno, std::generic_category(), "mkdtemp");
  }
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempDir::write(const std::string& name, const std::string& content) const {
  std::string path = path_ + "/" + name;
  std::ofstream(path + ".new", std::ios::binary) << content;
  std::filesystem::rename(path + ".new", path);
  return path;
}

std::string TempDir::read(const std::string& name) const {
  std::ostringstream content;
  content << std::ifstream(path_ + "/" + name, std::ios::binary).rdbuf();
  return content.str();
}

}  // namespace redlock::support
