#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include <polykos/io/detail/source.hpp>
#include <polykos/io/hdf5/item.hpp>

namespace pk::io::detail {

class Handle;

/// An HDF5 file, open for finding what it holds. Each InputError lists what could be named.
class Hdf5Input {
 public:
  explicit Hdf5Input(std::filesystem::path path);
  ~Hdf5Input();

  /// What the name stands for: a field, a dataset with its fields, or all that is in a group. An
  /// empty name is the whole file.
  std::vector<Item> items(const std::string& name) const;

  /// Opens a dataset or a field, following links; with an empty name, the file's only numbers. The
  /// source may outlive this.
  std::unique_ptr<Source> open(const std::string& name, Values values) const;

 private:
  struct Found;
  Found find(const std::string& name) const;
  [[noreturn]] void refuse(const std::string& name, const std::string& problem,
                           const std::vector<Item>& nearby = {}) const;

  std::filesystem::path path_;
  std::unique_ptr<Handle> file_;
};

/// The numbers and matrices that are no links, and not auxiliary unless all are.
std::vector<Item> main_items(const std::vector<Item>& items);

}  // namespace pk::io::detail
