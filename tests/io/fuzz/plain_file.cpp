#include <filesystem>
#include <vector>

#include <polykos/io/detail/shape.hpp>
#include <polykos/io/hdf5/plain_file.hpp>

#include "fuzz.hpp"

namespace pk::fuzz {
namespace {

using io::detail::Handle;
using io::detail::PlainFile;

/// A file with one plain dataset, whose header each input damages in place.
struct Sample {
  Sample() {
    const io::detail::LibraryLock lock;
    const Handle access(H5Pcreate(H5P_FILE_ACCESS));
    H5Pset_fapl_core(access.id(), 4096, false);
    const Handle made(H5Fcreate("sample", H5F_ACC_TRUNC, H5P_DEFAULT, access.id()));
    const hsize_t extents[] = {3, 5};
    const Handle space(H5Screate_simple(2, extents, nullptr));
    const Handle dataset(H5Dcreate2(made.id(), "data", H5T_NATIVE_DOUBLE, space.id(), H5P_DEFAULT,
                                    H5P_DEFAULT, H5P_DEFAULT));
    H5Dwrite(dataset.id(), H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT,
             std::vector(15, 0.5).data());
    H5Fflush(made.id(), H5F_SCOPE_LOCAL);
    image.resize(H5Fget_file_image(made.id(), nullptr, 0));
    H5Fget_file_image(made.id(), image.data(), image.size());

    // HDF5 opens only a file that has a name.
    std::string path = std::filesystem::temp_directory_path() / "polykos-fuzz-XXXXXX";
    descriptor = mkstemp(path.data());
    store(image);
    const Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
    unlink(path.c_str());
    plain = PlainFile::of(file.id());
    require(plain.has_value(), "the sample is plain");
    while (header < image.size() && !plain->find(header)) ++header;
    require(header < image.size(), "the sample's dataset is found");
  }

  void store(std::string_view bytes) const {
    require(pwrite(descriptor, bytes.data(), bytes.size(), 0) == ssize(bytes), "it can be stored");
  }

  int descriptor = -1;
  std::string image;
  std::optional<PlainFile> plain;
  std::size_t header = 0;
};

}  // namespace

// The input is pairs of a position in the header and the byte to put there.
void parse(std::string_view bytes) {
  // Never destroyed, since HDF5 may have shut down by then.
  static const Sample& sample = *new Sample;
  std::string image = sample.image;
  for (; bytes.size() >= 2; bytes.remove_prefix(2)) {
    image.at(sample.header + static_cast<unsigned char>(bytes[0])) = bytes[1];
  }
  sample.store(image);
  const auto dataset = sample.plain->find(sample.header);
  if (!dataset) return;
  const std::size_t size = io::detail::element_count(dataset->shape) * size_of(dataset->type);
  require(dataset->offset >= 0 && dataset->offset + size <= image.size(),
          "the values lie in the file");
  const io::Reader reader = sample.plain->open(*dataset, {"sample.h5", "/data"});
  require(std::ssize(reader.read_all<double>()) == reader.size(), "every value is read");
}

}  // namespace pk::fuzz
