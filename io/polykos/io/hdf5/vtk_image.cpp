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
  if (shape.empty() || shape.size() > 3) {
    throw UsageError(
        fmt::format("VTK cannot show {}; name a dataset of rank 1 to 3", printable(dataset)));
  }
  std::array<std::int64_t, 6> extent{};
  std::array<double, 3> origin{};
  std::array<double, 3> spacing{1, 1, 1};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::size_t xyz = shape.size() - 1 - axis;
    const EvenAxis even =
        axis < axes.size() ? as_even(axes[axis]).value_or(EvenAxis{}) : EvenAxis{};
    extent.at(2 * xyz + 1) = shape[axis] - 1;
    origin.at(xyz) = even.origin;
    spacing.at(xyz) = even.spacing;
  }
  constexpr std::array<std::int64_t, 2> version{1, 0};
  constexpr std::array<double, 9> direction{1, 0, 0, 0, 1, 0, 0, 0, 1};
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
  driver.check(
      H5Lcreate_soft(dataset.c_str(), points.id(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
}

}  // namespace pk::io::detail
