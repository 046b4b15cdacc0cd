#include <polykos/io/hdf5/vtk_image.hpp>

#include <fmt/format.h>

#include <array>
#include <cmath>

#include <polykos/io/detail/text.hpp>
#include <polykos/io/hdf5/dataset.hpp>
#include <polykos/support/error.hpp>

namespace pk::io::detail {

std::optional<EvenAxis> as_even(std::span<const double> coordinates) {
  if (coordinates.size() < 2) return EvenAxis{coordinates.empty() ? 0 : coordinates.front()};
  // Far less than a picture shows, and more than float32's rounding on most grids.
  constexpr double tolerance = 1e-3;
  const EvenAxis even{coordinates.front(), (coordinates.back() - coordinates.front()) /
                                               static_cast<double>(coordinates.size() - 1)};
  for (std::size_t k = 0; k < coordinates.size(); ++k) {
    const double error = coordinates[k] - (even.origin + static_cast<double>(k) * even.spacing);
    if (!(std::fabs(error) < tolerance * std::fabs(even.spacing))) return std::nullopt;
  }
  return even;
}

void write_vtk_image(const OutputDriver& driver, hid_t file, const std::string& dataset,
                     const std::vector<std::vector<double>>& axes) {
  const Handle shown(H5Dopen2(file, dataset.c_str(), H5P_DEFAULT));
  const std::vector<Index> shape = shown ? shape_of(shown.id()) : std::vector<Index>();
  if (shape.size() != 2 && shape.size() != 3) {
    throw UsageError(
        fmt::format("VTK cannot show {}; name a dataset of rank 2 or 3", printable(dataset)));
  }
  // VTK 9.1 crashes on an image that is flat in z. So a plane is flat in x, and turned to face z.
  const bool is_plane = shape.size() == 2;
  using Direction = std::array<double, 9>;
  const Direction direction =
      is_plane ? Direction{0, 1, 0, 0, 0, 1, 1, 0, 0} : Direction{1, 0, 0, 0, 1, 0, 0, 0, 1};
  std::array<std::int64_t, 6> extent{};
  std::array<double, 3> origin{};
  std::array<double, 3> spacing{1, 1, 1};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const EvenAxis even =
        axis < axes.size() ? as_even(axes[axis]).value_or(EvenAxis{}) : EvenAxis{};
    extent.at(2 * (2 - axis) + 1) = shape[axis] - 1;
    origin.at(shape.size() - 1 - axis) = even.origin;
    spacing.at(2 - axis) = even.spacing;
  }
  constexpr std::array<std::int64_t, 2> version{1, 0};
  const Handle root = driver.own(H5Gcreate2(file, "VTKHDF", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  const auto set_list = [&]<class T, std::size_t Size>(const char* name,
                                                       const std::array<T, Size>& values) {
    driver.set_attribute(root.id(), name, native_type(element_type_of<T>), values.data(), Size);
  };
  // VTK reads only ASCII of a fixed length.
  const auto set_text = [&](const Handle& owner, const char* name, std::string_view text) {
    const Handle type = driver.own(H5Tcopy(H5T_C_S1));
    driver.check(H5Tset_size(type.id(), text.size()));
    driver.check(H5Tset_strpad(type.id(), H5T_STR_NULLPAD));
    driver.set_attribute(owner.id(), name, type.id(), text.data());
  };
  set_list("Version", version);
  set_text(root, "Type", "ImageData");
  set_list("WholeExtent", extent);
  set_list("Origin", origin);
  set_list("Spacing", spacing);
  set_list("Direction", direction);
  const Handle points =
      driver.own(H5Gcreate2(root.id(), "PointData", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  const std::string name = dataset.substr(dataset.rfind('/') + 1);
  set_text(points, "Scalars", name);
  std::vector<hsize_t> extents(shape.begin(), shape.end());
  extents.resize(3, 1);
  const Handle space = driver.own(H5Screate_simple(3, extents.data(), nullptr));
  const Handle type = driver.own(H5Dget_type(shown.id()));
  const Handle source_space = driver.own(H5Dget_space(shown.id()));
  const Handle options = driver.own(H5Pcreate(H5P_DATASET_CREATE));
  driver.check(H5Pset_obj_track_times(options.id(), false));
  std::string source;
  for (const char letter : dataset) source.append(letter == '%' ? 2 : 1, letter);
  driver.check(H5Pset_virtual(options.id(), space.id(), ".", source.c_str(), source_space.id()));
  driver.own(H5Dcreate2(points.id(), name.c_str(), type.id(), space.id(), H5P_DEFAULT, options.id(),
                        H5P_DEFAULT));
}

}  // namespace pk::io::detail
