#include <algorithm>
#include <map>

#include <polykos/io/checkpoint/file.hpp>
#include <polykos/io/detail/agreement.hpp>
#include <polykos/io/hdf5/output_driver.hpp>
#include <polykos/trace/detail/trace.hpp>

namespace pk::io::detail {
namespace {

class CheckpointWriter {
 public:
  explicit CheckpointWriter(StagedFile& staged) : staged_(staged), driver_(staged) {
    const LibraryLock lock;
    const Handle options = own(H5Pcreate(H5P_FILE_CREATE));
    check(H5Pset_userblock(options.id(), seal_bytes));
    file_ =
        own(H5Fcreate(staged.path().c_str(), H5F_ACC_TRUNC, options.id(), driver_.file_access()));
    // At once, so that the next run can tell what a killed save left from somebody's file.
    staged.write(0, std::as_bytes(std::span(seal_title)));
  }

  void write(const CheckpointHeader& header) {
    const LibraryLock lock;
    set_number(file_, "polykos_format_version", checkpoint_format_version);
    set_number(file_, "step", header.step);
    set_number(file_, "segments_bytes", header.segments.bytes);
    set_number(file_, "segments_crc32", header.segments.crc32);
    set_number(file_, "segments_discarded", header.were_segments_discarded ? 1 : 0);
    const Handle group =
        own(H5Gcreate2(file_.id(), "parameters", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    const Handle text = driver_.text_type();
    for (const auto& [name, value] : header.parameters) {
      const char* characters = value.c_str();
      driver_.set_attribute(group.id(), name.c_str(), text.id(),
                            static_cast<const void*>(&characters));
    }
  }

  /// Returns the offset of its values in the file.
  Index add(const CheckpointLayout& layout) {
    auto [dataset, offset] = create(layout);
    set_number(dataset, "crc32", 0);
    datasets_.push_back({std::move(dataset), offset, layout.bytes()});
    return offset;
  }

  // The datasets' checksums are known, so only what lies between them is read back.
  void close_and_seal(std::span<const std::uint32_t> crcs) {
    // By their offset in the file.
    std::map<Index, Checksum> values;
    for (std::size_t k = 0; k < crcs.size(); ++k) {
      const LibraryLock lock;
      auto& [dataset, offset, bytes] = datasets_[k];
      const std::int64_t crc32 = crcs[k];
      check(H5Awrite(own(H5Aopen(dataset.id(), "crc32", H5P_DEFAULT)).id(), H5T_NATIVE_INT64,
                     &crc32));
      check(dataset.close());
      if (bytes > 0) values[offset] = {bytes, crcs[k]};
    }
    {
      const LibraryLock lock;
      check(file_.close());
    }
    values[static_cast<Index>(staged_.size())] = {};
    Checksum rest;
    for (const auto& [offset, sum] : values) {
      std::vector<std::byte> between(offset - seal_bytes - rest.bytes);
      staged_.read(seal_bytes + rest.bytes, between);
      rest.add(between);
      rest.add(sum);
    }
    const std::string seal = seal_for(rest);
    staged_.write(0, std::as_bytes(std::span(seal)));
    staged_.throw_if_failed();
  }

 private:
  struct Placed {
    Handle dataset;
    Index offset;
    Index bytes;
  };

  /// Also gives the offset of its values in the file.
  std::pair<Handle, Index> create(const CheckpointLayout& layout) const {
    const LibraryLock lock;
    const std::vector<hsize_t> extents(layout.shape.begin(), layout.shape.end());
    const Handle space =
        own(H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr));
    const Handle link_options = own(H5Pcreate(H5P_LINK_CREATE));
    check(H5Pset_char_encoding(link_options.id(), H5T_CSET_UTF8));
    const Handle options = own(H5Pcreate(H5P_DATASET_CREATE));
    check(H5Pset_obj_track_times(options.id(), false));
    check(H5Pset_alloc_time(options.id(), H5D_ALLOC_TIME_EARLY));
    check(H5Pset_fill_time(options.id(), H5D_FILL_TIME_NEVER));
    Handle dataset = own(H5Dcreate2(file_.id(), layout.name.c_str(), native_type(layout.type),
                                    space.id(), link_options.id(), options.id(), H5P_DEFAULT));
    const auto offset = static_cast<Index>(H5Dget_offset(dataset.id()));
    return {std::move(dataset), offset};
  }

  void set_number(const Handle& owner, const char* name, std::int64_t value) const {
    driver_.set_attribute(owner.id(), name, native_type(ElementType::int64), &value);
  }

  void check(herr_t status) const { driver_.check(status); }
  Handle own(hid_t id) const { return driver_.own(id); }

  StagedFile& staged_;
  OutputDriver driver_;
  Handle file_;
  std::vector<Placed> datasets_;
};

}  // namespace

std::string write_checkpoint(const Ranks& ranks, StagedFile* file, const CheckpointHeader& header,
                             const std::vector<CheckpointLayout>& datasets,
                             const StreamItem& stream) {
  std::optional<CheckpointWriter> writer;
  std::vector<Index> offsets(datasets.size());
  const SharedFile shared(ranks, [&] {
    writer.emplace(*file).write(header);
    for (std::size_t k = 0; k < datasets.size(); ++k) offsets[k] = writer->add(datasets[k]);
    return file->share(ranks.size() > 1);
  });
  ranks.broadcast(std::as_writable_bytes(std::span(offsets)));

  pk::detail::IoSpan span("write", shared.path());
  std::vector<CrcTerm> terms;
  Index bytes_of_values = 0;
  shared.write_parts([&](const PutBytes& put) {
    for (std::size_t k = 0; k < datasets.size(); ++k) {
      terms.emplace_back(datasets[k].bytes());
      bytes_of_values += datasets[k].bytes();
      stream(k, [&](Index offset, std::span<const std::byte> bytes) {
        put(offsets[k] + offset, bytes);
        terms.back().add(offset, bytes);
        span.add_bytes(std::ssize(bytes));
      });
    }
  });
  const std::vector<std::uint32_t> crcs = join_terms(ranks, terms);
  on_first_rank(ranks, [&] {
    writer->close_and_seal(crcs);
    span.add_bytes(static_cast<Index>(file->size()) - bytes_of_values);
  });
  return shared.warning();
}

}  // namespace pk::io::detail
