#include <polykos/io/hdf5/netcdf.hpp>

#include <algorithm>
#include <array>
#include <optional>

#include <polykos/io/hdf5/attribute.hpp>
#include <polykos/io/hdf5/dataset.hpp>

namespace pk::io::detail {
namespace {

class Padded final : public Source {
 public:
  Padded(Description about, std::unique_ptr<Source> inner)
      : Source(std::move(about)), inner_(std::move(inner)) {}

  void read(Interval elements, std::byte* out) const override {
    const Index length = about().shape.back();
    const auto bytes = static_cast<Index>(size_of(about().type));
    if (about().type == ElementType::float32) {
      std::fill_n(reinterpret_cast<float*>(out), elements.size(), std::nanf(""));
    } else {
      std::fill_n(reinterpret_cast<double*>(out), elements.size(), std::nan(""));
    }
    for (Index row = elements.begin / length; row * length < elements.end; ++row) {
      const Index first = row * length;
      const Interval part = elements.intersection({first, first + inner_->about().shape.back()});
      const std::optional<Index> stored = start_of_stored(row);
      if (part.empty() || !stored) continue;
      inner_->read({*stored + part.begin - first, *stored + part.end - first},
                   out + (part.begin - elements.begin) * bytes);
    }
  }

 private:
  // A row runs along the last dimension.
  std::optional<Index> start_of_stored(Index row) const {
    const std::vector<Index>& extents = inner_->about().shape;
    Index start = 0;
    Index stride = extents.back();
    for (Index axis = std::ssize(extents) - 2; axis >= 0; --axis) {
      const Index index = row % about().shape[axis];
      if (index >= extents[axis]) return std::nullopt;
      start += index * stride;
      stride *= extents[axis];
      row /= about().shape[axis];
    }
    return start;
  }

  std::unique_ptr<Source> inner_;
};

// Empty unless the attribute can be read as `type`, which is that of a T.
template <class T>
std::vector<T> list_attribute(hid_t dataset, const char* name, const Handle& type) {
  if (H5Aexists(dataset, name) <= 0) return {};
  const Handle attribute(H5Aopen(dataset, name, H5P_DEFAULT));
  const Handle space(H5Aget_space(attribute.id()));
  std::vector<T> values(std::max<hssize_t>(H5Sget_simple_extent_npoints(space.id()), 0));
  if (H5Aread(attribute.id(), type.id(), values.data()) < 0) return {};
  return values;
}

Handle referred_to(hid_t anywhere, const void* reference) {
  return Handle(H5Rdereference2(anywhere, H5P_DEFAULT, H5R_OBJECT, reference));
}

std::vector<Handle> dimensions_of(hid_t variable) {
  std::vector<Handle> dimensions = scales_of(variable);
  if (dimensions.empty()) dimensions.emplace_back(H5Oopen(variable, ".", H5P_DEFAULT));
  return dimensions;
}

Index length_of_dimension(hid_t dimension) {
  const Handle type = scale_use_type();
  const auto extent = [](hid_t dataset, std::size_t axis) {
    const std::vector<Index> shape = shape_of(dataset);
    return axis < shape.size() ? shape[axis] : 0;
  };
  Index length = is_bare_dimension(dimension) ? 0 : extent(dimension, 0);
  for (const ScaleUse& use : list_attribute<ScaleUse>(dimension, "REFERENCE_LIST", type)) {
    length = std::max(length, extent(referred_to(dimension, &use.variable).id(), use.axis));
  }
  return length;
}

}  // namespace

Handle scale_use_type() {
  Handle type(H5Tcreate(H5T_COMPOUND, sizeof(ScaleUse)));
  H5Tinsert(type.id(), "dataset", offsetof(ScaleUse, variable), H5T_STD_REF_OBJ);
  H5Tinsert(type.id(), "dimension", offsetof(ScaleUse, axis), H5T_NATIVE_INT);
  return type;
}

std::vector<Handle> scales_of(hid_t variable) {
  std::vector<Handle> scales;
  const Handle type(H5Tvlen_create(H5T_STD_REF_OBJ));
  for (const hvl_t& attached : list_attribute<hvl_t>(variable, "DIMENSION_LIST", type)) {
    scales.push_back(attached.len > 0 ? referred_to(variable, attached.p) : Handle());
    H5free_memory(attached.p);
  }
  return scales;
}

bool has_netcdf_marks(hid_t dataset) {
  const auto has = [&](const char* object, const char* attribute) {
    return H5Aexists_by_name(dataset, object, attribute, H5P_DEFAULT) > 0;
  };
  return has("/", "_NCProperties") || has("/", "_nc3_strict") || has(".", "_Netcdf4Dimid") ||
         has(".", "_Netcdf4Coordinates");
}

bool is_bare_dimension(hid_t dataset) {
  return text_attribute(dataset, "NAME").starts_with("This is a netCDF dimension but not");
}

std::vector<Index> netcdf_shape(hid_t dataset) {
  std::vector<Index> shape = shape_of(dataset);
  std::array<hsize_t, H5S_MAX_RANK> limits{};
  H5Sget_simple_extent_dims(Handle(H5Dget_space(dataset)).id(), nullptr, limits.data());
  if (std::ranges::count(limits, H5S_UNLIMITED) == 0) return shape;
  const std::vector<Handle> dimensions = dimensions_of(dataset);
  for (std::size_t axis = 0; axis < std::min(shape.size(), dimensions.size()); ++axis) {
    if (limits[axis] != H5S_UNLIMITED || !dimensions[axis]) continue;
    shape[axis] = std::max(shape[axis], length_of_dimension(dimensions[axis].id()));
  }
  return shape;
}

std::unique_ptr<Source> padded(std::unique_ptr<Source> inner, std::vector<Index> shape) {
  Source::Description about = inner->about();
  about.shape = std::move(shape);
  return std::make_unique<Padded>(std::move(about), std::move(inner));
}

}  // namespace pk::io::detail
