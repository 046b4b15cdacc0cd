#pragma once

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <system_error>

namespace pk::test {

/// A new, empty folder that is removed with its contents on destruction.
class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string name = (std::filesystem::temp_directory_path() / "polykos-test-XXXXXX").string();
    if (mkdtemp(name.data()) == nullptr)
      throw std::system_error(errno, std::generic_category(), name);
    path_ = name;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

/// A file's bytes; none if it cannot be read.
inline std::string contents(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

/// The path of a program that was built beside this one.
inline std::string built_program(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

/// A file of the reference data, which lie outside the repository: under $POLYKOS_DATA, else under
/// the macro POLYKOS_DATA_DIR. Nothing if it is absent; the test should then skip and say why.
inline std::optional<std::filesystem::path> reference_data(std::string_view relative) {
  const char* variable = std::getenv("POLYKOS_DATA");
  std::filesystem::path folder = variable != nullptr ? variable : "";
#ifdef POLYKOS_DATA_DIR
  if (folder.empty()) folder = POLYKOS_DATA_DIR;
#endif
  std::error_code ignored;
  if (folder.empty() || !std::filesystem::exists(folder / relative, ignored)) return std::nullopt;
  return folder / relative;
}

}  // namespace pk::test
