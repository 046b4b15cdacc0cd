#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include <polykos/device/trace.hpp>
#include <polykos/io/detail/checkpoint_file.hpp>
#include <polykos/io/detail/hdf5.hpp>

namespace pk::io::detail {
namespace {

/// Reads the HDF5 structure of a file whose seal holds.
class Parser {
 public:
  Parser(const std::filesystem::path& path, const StoredBytes& bytes) : bytes_(bytes) {
    const Handle access = own(H5Pcreate(H5P_FILE_ACCESS));
#if H5_VERSION_GE(1, 10, 7) && !(H5_VERS_MINOR == 12 && H5_VERS_RELEASE == 0)
    // A published file never changes, so neither a viewer nor a disk without locks need stop us.
    check(H5Pset_file_locking(access.id(), false, true));
#endif
    file_ = own(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access.id()));
  }

  Index format_version() const { return number(file_, "polykos_format_version"); }

  CheckpointHeader header() const {
    CheckpointHeader header{number(file_, "step"),
                            {},
                            {number(file_, "segments_bytes"),
                             static_cast<std::uint32_t>(number(file_, "segments_crc32"))},
                            number(file_, "segments_discarded") != 0};
    const Handle group = own(H5Gopen2(file_.id(), "parameters", H5P_DEFAULT));
    std::vector<std::string> names;
    check(H5Aiterate2(group.id(), H5_INDEX_NAME, H5_ITER_INC, nullptr, note_name, &names));
    for (const std::string& name : names) header.parameters.emplace_back(name, text(group, name));
    return header;
  }

  std::map<std::string, CheckpointFile::Dataset> datasets() const {
    std::vector<std::string> names;
    check(H5Literate(file_.id(), H5_INDEX_NAME, H5_ITER_INC, nullptr, note_name, &names));
    std::map<std::string, CheckpointFile::Dataset> found;
    for (const std::string& name : names) {
      if (name != "parameters") found[name] = dataset(name);
    }
    return found;
  }

 private:
  template <class Info>
  static herr_t note_name(hid_t /*owner*/, const char* name, const Info* /*info*/, void* names) {
    static_cast<std::vector<std::string>*>(names)->emplace_back(name);
    return 0;
  }

  CheckpointFile::Dataset dataset(const std::string& name) const {
    const Handle handle = own(H5Dopen2(file_.id(), name.c_str(), H5P_DEFAULT));
    const Handle space = own(H5Dget_space(handle.id()));
    std::vector<hsize_t> extents(H5S_MAX_RANK);
    const int rank = H5Sget_simple_extent_dims(space.id(), extents.data(), nullptr);
    check(rank);
    return {{name, type_of(handle), {extents.begin(), extents.begin() + rank}},
            static_cast<Index>(H5Dget_offset(handle.id())),
            static_cast<std::uint32_t>(number(handle, "crc32"))};
  }

  ElementType type_of(const Handle& dataset) const {
    const Handle stored = own(H5Dget_type(dataset.id()));
    for (int k = 0; k <= static_cast<int>(ElementType::float64); ++k) {
      const auto type = static_cast<ElementType>(k);
      if (H5Tequal(stored.id(), native_type(type)) > 0) return type;
    }
    bytes_.refuse("was written on a machine of another byte order");
  }

  Handle open_attribute(const Handle& owner, const std::string& name) const {
    Handle attribute = own(H5Aopen(owner.id(), name.c_str(), H5P_DEFAULT));
    const Handle space = own(H5Aget_space(attribute.id()));
    check(H5Sget_simple_extent_npoints(space.id()) == 1 ? 0 : -1);
    return attribute;
  }

  Index number(const Handle& owner, const std::string& name) const {
    const Handle attribute = open_attribute(owner, name);
    std::int64_t value = 0;
    check(H5Aread(attribute.id(), H5T_NATIVE_INT64, &value));
    return value;
  }

  std::string text(const Handle& owner, const std::string& name) const {
    const Handle attribute = open_attribute(owner, name);
    const Handle type = own(H5Aget_type(attribute.id()));
    check(H5Tis_variable_str(type.id()) > 0 ? 0 : -1);
    char* characters = nullptr;
    check(H5Aread(attribute.id(), type.id(), static_cast<void*>(&characters)));
    const std::unique_ptr<char, herr_t (*)(void*)> owned(characters, H5free_memory);
    return owned ? owned.get() : "";
  }

  void check(herr_t status) const {
    if (status < 0) bytes_.refuse(fmt::format("is damaged ({})", last_failure()));
  }

  Handle own(hid_t id) const {
    check(id < 0 ? -1 : 0);
    return Handle(id);
  }

  LibraryLock lock_;
  const StoredBytes& bytes_;
  Handle file_;
};

}  // namespace

CheckpointFile::CheckpointFile(const std::filesystem::path& path) : path_(path), bytes_(path) {
  verify_seal();
  const Parser parser(path, bytes_);
  format_version_ = parser.format_version();
  if (format_version_ > checkpoint_format_version) return;
  header_ = parser.header();
  datasets_ = parser.datasets();
}

void CheckpointFile::verify_seal() const {
  std::string seal(seal_bytes, '\0');
  bytes_.read(0, std::as_writable_bytes(std::span(seal)));
  if (!seal.starts_with("Polykos checkpoint\n")) bytes_.refuse("is damaged, or no checkpoint");
  if (seal != seal_for(bytes_.checksum(seal_bytes, bytes_.size()))) {
    bytes_.refuse("is damaged (its size or checksum is wrong)");
  }
}

const CheckpointFile::Dataset* CheckpointFile::find(const std::string& name) const {
  const auto found = datasets_.find(name);
  return found == datasets_.end() ? nullptr : &found->second;
}

void CheckpointFile::read(const Dataset& dataset, Index row_bytes, const TakeSlab& take) const {
  const Index total = dataset.layout.bytes();
  if (total == 0) return;
  const pk::detail::IoSpan span("read", path_, total);
  const Index slab_bytes = std::max<Index>((Index{16} << 20) / row_bytes, 1) * row_bytes;
  Checksum sum;
  std::vector<std::byte> slab;
  while (sum.bytes < total) {
    slab.resize(std::min(slab_bytes, total - sum.bytes));
    bytes_.read(dataset.offset + sum.bytes, slab);
    sum.add(slab);
    take(slab);
  }
  if (sum.crc32 != dataset.crc32) bytes_.refuse("changed while it was being read; resume again");
}

}  // namespace pk::io::detail
