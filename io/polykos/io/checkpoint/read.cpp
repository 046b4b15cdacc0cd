#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <utility>

#include <polykos/io/checkpoint/file.hpp>
#include <polykos/io/detail/agreement.hpp>
#include <polykos/io/detail/text.hpp>
#include <polykos/io/hdf5/hdf5.hpp>
#include <polykos/support/error.hpp>
#include <polykos/trace/detail/trace.hpp>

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

std::string seal_of(const StoredBytes& bytes) {
  std::string seal(seal_bytes, '\0');
  bytes.read(0, std::as_writable_bytes(std::span(seal)));
  return seal;
}

Checksum joined(const Ranks& ranks, const Checksum& own) {
  return ranks.all_reduce(own, [](Checksum lower, const Checksum& higher) {
    lower.add(higher);
    return lower;
  });
}

}  // namespace

CheckpointFile::CheckpointFile(const std::filesystem::path& path, Ranks ranks)
    : path_(path), ranks_(std::move(ranks)) {
  verify(open_on_every_rank());
  together(ranks_, [&] {
    const Parser parser(path, *bytes_);
    format_version_ = parser.format_version();
    if (format_version_ > checkpoint_format_version) return;
    header_ = parser.header();
    datasets_ = parser.datasets();
  });
}

std::string CheckpointFile::open_on_every_rank() {
  std::string seal(seal_bytes, '\0');
  on_first_rank(ranks_, [&] {
    seal = seal_of(bytes_.emplace(path_));
    if (!seal.starts_with(seal_title)) bytes_->refuse("is damaged, or no checkpoint");
  });
  ranks_.broadcast(std::as_writable_bytes(std::span(seal)));
  const Index size = from_first_rank(ranks_, bytes_ ? bytes_->size() : 0);
  // Another machine's stale or separate view is no damage, and must not cost the newest checkpoint.
  together(ranks_, [&] {
    std::string fault = printable(path_.native()) + " differs";
    try {
      if (bytes_ || (seal_of(bytes_.emplace(path_)) == seal && bytes_->size() == size)) return;
    } catch (const InputError& error) {
      fault = error.what();
    }
    throw UsageError(fmt::format(
        "the checkpoint that rank 0 has is not seen here, where {}; keep it in a folder that all "
        "ranks share, and resume again",
        fault));
  });
  return seal;
}

void CheckpointFile::verify(const std::string& seal) const {
  const Index share = divide_up(bytes_->size() - seal_bytes, Index{ranks_.size()});
  const Index begin = seal_bytes + ranks_.rank() * share;
  Checksum own;
  together(ranks_, [&] { own = bytes_->checksum(begin, std::min(begin + share, bytes_->size())); });
  if (seal != seal_for(joined(ranks_, own))) {
    bytes_->refuse("is damaged (its size or checksum is wrong)");
  }
}

const CheckpointFile::Dataset* CheckpointFile::find(const std::string& name) const {
  const auto found = datasets_.find(name);
  return found == datasets_.end() ? nullptr : &found->second;
}

void CheckpointFile::read_parts(const Dataset& dataset,
                                const std::function<void(const GetBytes&)>& work) const {
  CrcTerm own(dataset.layout.bytes());
  together(ranks_, [&] {
    pk::detail::IoSpan span("read", path_);
    work([&](Index offset, std::span<std::byte> bytes) {
      bytes_->read(dataset.offset + offset, bytes);
      own.add(offset, bytes);
      span.add_bytes(std::ssize(bytes));
    });
  });
  require_unchanged(dataset, join_terms(ranks_, {&own, 1}).front());
}

void CheckpointFile::read_whole(const Dataset& dataset, const TakeSlab& take) const {
  if (dataset.layout.bytes() == 0) return;
  together(ranks_, [&] {
    const pk::detail::IoSpan span("read", path_, dataset.layout.bytes());
    std::vector<std::byte> all(dataset.layout.bytes());
    bytes_->read(dataset.offset, all);
    Checksum sum;
    sum.add(all);
    require_unchanged(dataset, sum.crc32);
    take(all);
  });
}

void CheckpointFile::require_unchanged(const Dataset& dataset, std::uint32_t crc32) const {
  if (crc32 != dataset.crc32) bytes_->refuse("changed while it was being read; resume again");
}

}  // namespace pk::io::detail
