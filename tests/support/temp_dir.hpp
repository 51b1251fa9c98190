#pragma once

#include <string>

namespace redlock::support {

/// A new folder, removed with all that is in it.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::string& path() const { return path_; }

  /// Creates or replaces a file in one step, and returns its path.
  std::string write(const std::string& name, const std::string& content) const;

  /// Empty if there is no such file.
  std::string read(const std::string& name) const;

 private:
  std::string path_;
};

}  // namespace redlock::support
