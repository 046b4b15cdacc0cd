#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include <polykos/io/file/staged_file.hpp>
#include <polykos/io/hdf5/dataset.hpp>
#include <polykos/io/hdf5/output_driver.hpp>
#include <polykos/io/hdf5/revision.hpp>
#include <polykos/io/writer.hpp>

namespace pk::io {
namespace detail {

inline constexpr const char* format_version_name = "polykos_format_version";

}  // namespace detail

/// The HDF5 file behind a Writer, staged beside its target. Names are absolute.
class Writer::OpenFile {
 public:
  OpenFile(std::filesystem::path path, Mode mode);
  explicit OpenFile(detail::Revision revision);

  /// A dataset that `is_placed` gets its room at once: in a revision with an offset, the values
  /// that lie there.
  void create(const std::string& name, detail::ValueType type, std::span<const Index> shape,
              bool is_placed = false, std::optional<std::uint64_t> offset = {});
  Index reserve(const std::string& name, detail::ValueType type, std::span<const Index> shape);

  detail::OpenedFile begin_sharing(bool needs_name) {
    ++sharers_;
    return staged_->share(needs_name);
  }
  void end_sharing() { --sharers_; }

  bool flush_for_others();
  void write(const std::string& name, Index first_row, detail::ValueType type, const void* values,
             std::size_t count);
  void write(const std::string& name, const Block& block, detail::ValueType type,
             const void* values, std::size_t count);

  /// An open dataset holds kilobytes, which adds up in a file of many small ones.
  void close(const std::string& name);
  void set_shape(const std::string& group, std::span<const Index> shape);

  void set_attribute(const std::string& name, hid_t type, const void* value) {
    driver_.set_attribute(file_.id(), name.c_str(), type, value);
  }

  void set_text_attribute(const std::string& name, const std::string& value);

  /// For `detail::copy_labels` and its like.
  template <class Write, class... Arguments>
  void apply(const Write& write, const Arguments&... arguments) {
    const detail::LibraryLock lock;
    write(driver_, file_.id(), arguments...);
  }

  void commit();

 private:
  using Handle = detail::Handle;

  void make_options();
  const detail::Dataset& created(const std::string& name, detail::ValueType type) const;
  template <class RowsOrBlock>
  void write_part(const detail::Dataset& dataset, const RowsOrBlock& part, const void* values,
                  std::size_t count);
  void check(herr_t status) const { driver_.check(status); }
  Handle own(hid_t id) const { return driver_.own(id); }

  std::string describe(const std::string& dataset) const;
  H5I_type_t kind_of(const std::string& name) const;
  bool has_link(const std::string& name) const;

  /// Unlinks an older dataset of this name. Throws if anything else is in the way.
  void make_way_for(const std::string& name);

  // Each member uses those above it until it is destroyed.
  std::shared_ptr<detail::StagedFile> staged_;
  std::optional<detail::Revision> revision_;
  detail::OutputDriver driver_;
  Handle file_;
  Handle link_options_;
  Handle dataset_options_;
  Handle placing_options_;
  bool began_empty_ = false;
  int sharers_ = 0;
  Index closed_datasets_ = 0;
  std::map<std::string, detail::Dataset> datasets_;
};

}  // namespace pk::io
