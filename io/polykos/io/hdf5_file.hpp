#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include <polykos/io/reader.hpp>

namespace pk::io {

/// Something that an HDF5 file holds.
struct Item {
  /// A compound dataset is `records`, and each of its numeric fields is `numbers`.
  enum class Kind {
    numbers,  ///< What a Reader opens.
    records,  ///< A compound dataset.
    matrix,   ///< A group that holds a sparse matrix.
    other,    ///< Anything else, such as text.
  };

  Kind kind = Kind::other;     ///< What it is.
  std::string name;            ///< As a location writes it: "/group/dataset", or "/table:field".
  std::vector<Index> shape{};  ///< Its extents, in C order.
  std::string dtype{};         ///< The name of its elements' type.
  std::string note{};          ///< For a person.
  /// It only serves other data, as netCDF's coordinates, pandas' index and a matrix's arrays do.
  bool is_auxiliary = false;
  std::string field{};  ///< The end of `name` that names a field, with its colon.
  /// A soft or external link was followed to find it, in the listing of a group.
  bool is_link = false;
  /// It is one of a sparse matrix's arrays, which mean nothing without their group's attributes.
  bool is_part_of_matrix = false;
};

/// An attribute of a dataset or group.
struct Attribute {
  std::string name;  ///< Within its dataset or group.
  /// In C order. What is neither text nor up to 1024 numbers has a word for its kind in brackets.
  std::variant<std::vector<std::string>, std::vector<Index>, std::vector<std::uint64_t>,
               std::vector<double>>
      values;
};

/// The numbers and matrices that are no links, and not auxiliary unless all are.
std::vector<Item> main_items(const std::vector<Item>& items);

/// Which values a Reader gives.
enum class Values {
  as_meant,   ///< After the file's packing and fill values have been applied.
  as_stored,  ///< Without that, and with numbers wider than 64 bits rounded.
};

/// An HDF5 file, open for finding what it holds. Each InputError lists what could be named.
class Hdf5File {
 public:
  /// Throws InputError unless the file can be opened as HDF5.
  explicit Hdf5File(std::filesystem::path path, ReadOptions options = {});
  ~Hdf5File();

  /// What the name stands for: a field, a dataset with its fields, or all that is in a group. An
  /// empty name is the whole file.
  std::vector<Item> items(const std::string& name) const;

  /// Those of a dataset or group, by name. A field has its dataset's. The dimension scales of a
  /// dataset are given by their paths.
  std::vector<Attribute> attributes(const std::string& name) const;

  /// Opens a dataset or a field, following links; with an empty name, the file's only numbers. The
  /// reader may outlive this.
  Reader open(const std::string& name, Values values = Values::as_meant) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pk::io
