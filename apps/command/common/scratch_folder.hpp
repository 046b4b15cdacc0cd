#pragma once

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <string>

#include <polykos/support/error.hpp>

namespace pk::command {

/// A new folder under TMPDIR, which is deleted with all that it holds.
class ScratchFolder {
 public:
  /// `command` becomes part of its name. Throws WriteError.
  explicit ScratchFolder(const std::string& command) {
    const char* variable = std::getenv("TMPDIR");
    const std::string parent = variable != nullptr && *variable != '\0' ? variable : "/tmp";
    std::string name = std::filesystem::absolute(parent) / ("polykos-" + command + "-XXXXXX");
    if (mkdtemp(name.data()) == nullptr) {
      const std::string cause = std::strerror(errno);
      throw WriteError("cannot make a folder in " + parent + ": " + cause + "; set TMPDIR");
    }
    path_ = name;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  /// Absolute, so it holds for a child that changes its working folder.
  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace pk::command
