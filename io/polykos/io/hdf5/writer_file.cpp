#include <polykos/io/hdf5/writer_file.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <polykos/io/detail/text.hpp>
#include <polykos/io/file/input_file.hpp>
#include <polykos/io/hdf5/writer_access.hpp>
#include <polykos/support/error.hpp>
#include <polykos/trace/detail/trace.hpp>

namespace pk::io {
namespace {

namespace fs = std::filesystem;
using detail::format_version_name;
using detail::Handle;
using detail::LibraryLock;
using detail::printable;
using detail::ValueType;

constexpr std::int64_t format_version = 1;

void require_updatable(const fs::path& path) {
  const Handle file = detail::open_input_file(path);
  if (H5Aexists(file.id(), format_version_name) <= 0) return;

  const Handle attribute(H5Aopen(file.id(), format_version_name, H5P_DEFAULT));
  const Handle space(H5Aget_space(attribute.id()));
  std::int64_t version = 0;
  const bool readable = H5Sget_simple_extent_npoints(space.id()) == 1 &&
                        H5Aread(attribute.id(), H5T_NATIVE_INT64, &version) >= 0;
  if (readable && version <= format_version) return;
  throw InputError(fmt::format(
      "{} has format version {}, but this Polykos writes version {}; upgrade Polykos or write to "
      "another file",
      printable(path.native()), readable ? std::to_string(version) : "unknown", format_version));
}

Handle stored_type_of(ValueType type) {
  const hid_t part = detail::native_type(type.part);
  if (!type.is_complex) return Handle(H5Tcopy(part));
  Handle pair(H5Tcreate(H5T_COMPOUND, type.bytes()));
  H5Tinsert(pair.id(), "r", 0, part);
  H5Tinsert(pair.id(), "i", size_of(type.part), part);
  return pair;
}

}  // namespace

void detail::throw_not_created(const std::string& described, ValueType type) {
  throw UsageError(fmt::format("{} was not created as {}{}; call create() with that type first",
                               described, type.is_complex ? "complex " : "", name_of(type.part)));
}

Writer::OpenFile::OpenFile(fs::path path, Mode mode)
    : staged_(std::make_shared<detail::StagedFile>(std::move(path))), driver_(*staged_) {
  const bool keeps_contents = mode == Mode::update && staged_->target_has_contents();
  began_empty_ = !keeps_contents;
  const char* name = staged_->path().c_str();
  const LibraryLock lock;
  if (keeps_contents) require_updatable(staged_->path());
  if (mode == Mode::update) staged_->copy_target();
  file_ = own(keeps_contents ? H5Fopen(name, H5F_ACC_RDWR, driver_.file_access())
                             : H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, driver_.file_access()));
  set_attribute(format_version_name, H5T_NATIVE_INT64, &format_version);
  check(H5Fflush(file_.id(), H5F_SCOPE_LOCAL));  // finds a full disk before the work is done
}

Writer::OpenFile::OpenFile(detail::Revision revision)
    : staged_(revision.file), revision_(std::move(revision)), driver_(*staged_, &*revision_) {
  const LibraryLock lock;
  file_ =
      own(H5Fcreate(staged_->path().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, driver_.file_access()));
  set_attribute(format_version_name, H5T_NATIVE_INT64, &format_version);
}

void Writer::OpenFile::create(const std::string& name, ValueType type, std::span<const Index> shape,
                              bool is_placed, std::optional<std::uint64_t> offset) {
  if (shape.size() > H5S_MAX_RANK || !detail::is_addressable(shape)) {
    throw UsageError(
        fmt::format("{} cannot have shape {}; give at most {} extents, none negative or huge",
                    describe(name), detail::shape_text(shape), H5S_MAX_RANK));
  }
  const LibraryLock lock;
  make_way_for(name);
  const std::vector<hsize_t> extents(shape.begin(), shape.end());
  const Handle space =
      own(H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr));
  if (!link_options_) make_options();
  // HDF5 rebuilds a group to take its first UTF-8 name.
  const bool is_ascii = std::ranges::all_of(name, [](unsigned char c) { return c < 128; });
  check(H5Pset_char_encoding(link_options_.id(),
                             is_ascii && !revision_ ? H5T_CSET_ASCII : H5T_CSET_UTF8));
  if (revision_) revision_->adopted = offset;
  const Handle& options = is_placed ? placing_options_ : dataset_options_;
  Handle dataset = own(H5Dcreate2(file_.id(), name.c_str(), stored_type_of(type).id(), space.id(),
                                  link_options_.id(), options.id(), H5P_DEFAULT));
  if (revision_) revision_->adopted.reset();
  datasets_[name] = {std::move(dataset), type.part, {shape.begin(), shape.end()}, type.is_complex};
}

Index Writer::OpenFile::reserve(const std::string& name, ValueType type,
                                std::span<const Index> shape) {
  const LibraryLock lock;
  create(name, type, shape, true);
  if (detail::element_count(shape) == 0) return 0;
  const haddr_t offset = H5Dget_offset(datasets_.at(name).handle.id());
  check(offset == HADDR_UNDEF ? -1 : 0);
  return static_cast<Index>(offset);
}

bool Writer::OpenFile::flush_for_others() {
  if (!began_empty_) return false;
  const LibraryLock lock;
  check(H5Fflush(file_.id(), H5F_SCOPE_LOCAL));
  staged_->share(true);
  return true;
}

void Writer::OpenFile::write(const std::string& name, Index first_row, ValueType type,
                             const void* values, std::size_t count) {
  const detail::Dataset& dataset = created(name, type);
  const detail::Interval rows = dataset.whole_rows(first_row, count, describe(name));
  if (!rows.empty()) write_part(dataset, rows, values, count);
}

void Writer::OpenFile::write(const std::string& name, const Block& block, ValueType type,
                             const void* values, std::size_t count) {
  const detail::Dataset& dataset = created(name, type);
  dataset.require_block(block, count, describe(name));
  if (count > 0) write_part(dataset, block, values, count);
}

void Writer::OpenFile::close(const std::string& name) {
  const LibraryLock lock;
  check(datasets_.extract(name).mapped().handle.close());
  // In such a file, the system's part of the writing takes as long as HDF5's.
  constexpr Index many_datasets = 32;
  if (++closed_datasets_ == many_datasets && !revision_) staged_->write_behind();
}

void Writer::OpenFile::set_shape(const std::string& group, std::span<const Index> shape) {
  const LibraryLock lock;
  const Handle owner = own(H5Gopen2(file_.id(), group.c_str(), H5P_DEFAULT));
  driver_.set_attribute(owner.id(), "shape", H5T_NATIVE_INT64, shape.data(), shape.size());
}

void Writer::OpenFile::set_text_attribute(const std::string& name, const std::string& value) {
  const LibraryLock lock;
  const char* text = value.c_str();
  set_attribute(name, driver_.text_type().id(), static_cast<const void*>(&text));
}

void Writer::OpenFile::commit() {
  if (sharers_ > 0) staged_->refuse("the parts that its ranks write have not all been finished");
  {
    const LibraryLock lock;
    for (auto& [name, dataset] : datasets_) check(dataset.handle.close());
    check(file_.close());
  }
  if (revision_) return revision_->publish(*revision_);
  staged_->publish();
}

void Writer::OpenFile::make_options() {
  dataset_options_ = own(H5Pcreate(H5P_DATASET_CREATE));
  check(H5Pset_obj_track_times(dataset_options_.id(), false));  // equal results give equal files
  placing_options_ = own(H5Pcopy(dataset_options_.id()));
  check(H5Pset_alloc_time(placing_options_.id(), H5D_ALLOC_TIME_EARLY));
  check(H5Pset_fill_time(placing_options_.id(), H5D_FILL_TIME_NEVER));
  link_options_ = own(H5Pcreate(H5P_LINK_CREATE));
  check(H5Pset_create_intermediate_group(link_options_.id(), 1));
}

const detail::Dataset& Writer::OpenFile::created(const std::string& name, ValueType type) const {
  const auto found = datasets_.find(name);
  if (found == datasets_.end() || ValueType(found->second.type, found->second.is_complex) != type) {
    detail::throw_not_created(describe(name), type);
  }
  return found->second;
}

template <class RowsOrBlock>
void Writer::OpenFile::write_part(const detail::Dataset& dataset, const RowsOrBlock& part,
                                  const void* values, std::size_t count) {
  const ValueType type{dataset.type, dataset.is_complex};
  const pk::detail::IoSpan span("write", staged_->path(), static_cast<Index>(count * type.bytes()));
  const LibraryLock lock;
  if (!type.is_complex && static_cast<Index>(count) == detail::element_count(dataset.shape)) {
    return check(H5Dwrite(dataset.handle.id(), detail::native_type(type.part), H5S_ALL, H5S_ALL,
                          H5P_DEFAULT, values));
  }
  const detail::RowSelection selection(dataset, part);
  check(H5Dwrite(dataset.handle.id(), stored_type_of(type).id(), selection.in_memory.id(),
                 selection.in_file.id(), H5P_DEFAULT, values));
}

std::string Writer::OpenFile::describe(const std::string& dataset) const {
  return printable(Location{staged_->path(), dataset});
}

H5I_type_t Writer::OpenFile::kind_of(const std::string& name) const {
  const Handle object(H5Oopen(file_.id(), name.c_str(), H5P_DEFAULT));
  return object ? H5Iget_type(object.id()) : H5I_BADID;
}

bool Writer::OpenFile::has_link(const std::string& name) const {
  return H5Lexists(file_.id(), name.c_str(), H5P_DEFAULT) > 0;
}

void Writer::OpenFile::make_way_for(const std::string& name) {
  for (const std::string& parent : detail::parents_of(name)) {
    if (!has_link(parent)) return;
    if (kind_of(parent) != H5I_GROUP) {
      throw UsageError(
          fmt::format("cannot create {}: {} is not a group of this file; choose another name",
                      describe(name), printable(parent)));
    }
  }
  if (kind_of(name) == H5I_GROUP) {
    throw UsageError(fmt::format(
        "{} is a group, which a dataset never replaces; choose another name", describe(name)));
  }
  datasets_.erase(name);
  if (has_link(name)) check(H5Ldelete(file_.id(), name.c_str(), H5P_DEFAULT));
}

}  // namespace pk::io
