#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>

namespace pk::channels::detail {

/// Records that wait on the disk, in a file without a name. Every fault is a WriteError.
class Spool {
 public:
  /// In the folder of this file, which has to find room for them in the end.
  explicit Spool(std::filesystem::path beside);

  void add(std::span<const std::byte> record);
  /// In order. Nothing may be added afterwards.
  void for_each(const std::function<void(std::span<const std::byte>)>& visit);

 private:
  void check(bool has_worked) const;

  std::filesystem::path beside_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
};

}  // namespace pk::channels::detail
