#include <polykos/io/hdf5/labels.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <sstream>

#include <polykos/io/detail/text.hpp>
#include <polykos/io/file/input_file.hpp>
#include <polykos/io/format.hpp>
#include <polykos/io/hdf5/attribute.hpp>
#include <polykos/io/hdf5/dataset.hpp>
#include <polykos/io/hdf5/netcdf.hpp>
#include <polykos/io/hdf5_file.hpp>
#include <polykos/support/error.hpp>

namespace pk::io {
namespace detail {

struct LabelSource {
  static const LabelSource* of(const Labels& labels) { return labels.source_.get(); }

  Handle dataset;
  std::vector<Index> shape;
  /// One for each axis, and invalid where that has none.
  std::vector<Handle> scales;
};

namespace {

std::string group_of_path(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

// These hold addresses or numbers that mean something only in their own file.
bool belongs_to_file(const std::string& attribute) {
  return attribute == "DIMENSION_LIST" || attribute == "REFERENCE_LIST" ||
         attribute.starts_with("_Netcdf4");
}

// These say how the input's values were stored, or what range they had.
bool belongs_to_values(const std::string& attribute) {
  constexpr std::array names{
      "scale_factor", "add_offset", "missing_value", "actual_range", "CLASS",
      "NAME",         "VERSION",    "FLAVOR",        "crc32",        "DIMENSION_LABELS"};
  return std::ranges::count(names, attribute) > 0 || attribute.starts_with('_') ||
         attribute.starts_with("valid_") || attribute.starts_with("MATLAB_");
}

std::vector<double> coordinates_in(const std::filesystem::path& file, const Handle& scale) {
  if (!scale) return {};
  try {
    std::vector<double> values = Hdf5File(file).open(path_of(scale.id())).read_all<double>();
    if (std::ranges::all_of(values, [](double x) { return std::isfinite(x); })) return values;
    return {};
  } catch (const InputError&) {
    // Text, or a dimension without values.
    return {};
  }
}

class LabelCopier {
 public:
  LabelCopier(const OutputDriver& driver, hid_t file, const LabelSource& source)
      : driver_(driver), file_(file), source_(source) {}

  void label(const std::string& name) {
    const Handle dataset(H5Dopen2(file_, name.c_str(), H5P_DEFAULT));
    const std::string steps = group_of_path(name) + "step";
    std::vector<Index> shape = dataset ? shape_of(dataset.id()) : std::vector<Index>();
    const bool is_series = shape.size() > source_.shape.size() && has(steps);
    if (is_series) shape.erase(shape.begin());
    if (!dataset || shape != source_.shape) {
      throw UsageError(fmt::format(
          "{} cannot take the labels of an input of shape {}; name a dataset of that shape",
          printable(name), shape_text(source_.shape)));
    }
    copy_attributes(source_.dataset.id(), dataset.id(), belongs_to_values);
    copy_named_variables(source_.dataset.id());
    copy_axis_names(dataset.id(), is_series);

    std::vector<std::string> scales;
    scales.reserve(source_.scales.size() + 1);
    for (const Handle& scale : source_.scales) scales.push_back(scale ? copied(scale.id()) : "");
    if (std::ranges::all_of(scales, &std::string::empty)) return;
    if (is_series) scales.insert(scales.begin(), steps);
    attach(name, dataset.id(), scales);
  }

  /// Marks the scales as HDF5's high-level library would, which not every build of HDF5 has.
  void finish() const {
    const Handle type = scale_use_type();
    constexpr std::string_view mark = "DIMENSION_SCALE";
    const Handle text = driver_.own(H5Tcopy(H5T_C_S1));
    driver_.check(H5Tset_size(text.id(), mark.size() + 1));
    for (const auto& [name, uses] : uses_) {
      const Handle scale = driver_.own(H5Dopen2(file_, name.c_str(), H5P_DEFAULT));
      driver_.set_attribute(scale.id(), "CLASS", text.id(), std::string(mark).c_str());
      driver_.set_attribute(scale.id(), "REFERENCE_LIST", type.id(), uses.data(), uses.size());
    }
  }

 private:
  bool has(const std::string& name) const {
    return H5Lexists(file_, name.c_str(), H5P_DEFAULT) > 0;
  }

  // One that cannot be read or stored, such as a huge one, is not worth the run's results.
  void copy_attributes(hid_t from, hid_t to, bool (*is_left_out)(const std::string&)) const {
    for (const std::string& name : attribute_names(from)) {
      if (belongs_to_file(name) || is_left_out(name)) continue;
      const Handle original(H5Aopen(from, name.c_str(), H5P_DEFAULT));
      const Handle type(H5Tcopy(Handle(H5Aget_type(original.id())).id()));
      const Handle space(H5Aget_space(original.id()));
      const hssize_t count = H5Sget_simple_extent_npoints(space.id());
      if (count < 0 || H5Tdetect_class(type.id(), H5T_REFERENCE) != 0) continue;
      std::vector<std::byte> values(std::max<hssize_t>(count, 1) * H5Tget_size(type.id()));
      if (H5Aread(original.id(), type.id(), values.data()) < 0) continue;
      const Handle copy(
          H5Acreate2(to, name.c_str(), type.id(), space.id(), H5P_DEFAULT, H5P_DEFAULT));
      const herr_t status = copy ? H5Awrite(copy.id(), type.id(), values.data()) : 0;
      reclaim(type.id(), space.id(), values.data());
      driver_.check(status);
    }
  }

  static void reclaim(hid_t type, hid_t space, void* values) {
#if H5_VERSION_GE(1, 12, 0)
    H5Treclaim(type, space, H5P_DEFAULT, values);
#else
    H5Dvlen_reclaim(type, space, H5P_DEFAULT, values);
#endif
  }

  void copy_axis_names(hid_t dataset, bool is_series) const {
    std::vector<std::string> names = text_list_attribute(source_.dataset.id(), "DIMENSION_LABELS");
    if (names.size() != source_.shape.size() || names.empty()) return;
    if (is_series) names.insert(names.begin(), "step");
    std::vector<const char*> texts(names.size());
    std::ranges::transform(names, texts.begin(), &std::string::c_str);
    const Handle type = driver_.text_type();
    // The high-level library asks for ASCII, which HDF5 does not convert to.
    driver_.check(H5Tset_cset(type.id(), H5T_CSET_ASCII));
    driver_.set_attribute(dataset, "DIMENSION_LABELS", type.id(),
                          static_cast<const void*>(texts.data()), texts.size());
  }

  void copy_named_variables(hid_t owner) {
    for (const char* attribute : {"coordinates", "grid_mapping", "bounds"}) {
      std::istringstream names(text_attribute(owner, attribute));
      for (std::string name; names >> name;) {
        for (const std::string& group : {group_of_path(path_of(owner)), std::string("/")}) {
          const Handle variable(
              H5Dopen2(owner, (name.starts_with('/') ? name : group + name).c_str(), H5P_DEFAULT));
          if (!variable) continue;
          copied(variable.id());
          break;
        }
      }
    }
  }

  /// The name of the variable's copy, which is made once. Empty if it cannot be read.
  std::string copied(hid_t variable) {
    const std::string path = path_of(variable);
    if (const auto known = copies_.find(path); known != copies_.end()) return known->second;
    std::string name = '/' + path.substr(path.rfind('/') + 1);
    while (has(name)) name += '_';
    const Handle options = driver_.own(H5Pcreate(H5P_OBJECT_COPY));
    driver_.check(H5Pset_copy_object(options.id(), H5O_COPY_WITHOUT_ATTR_FLAG));
    const herr_t status = H5Ocopy(variable, ".", file_, name.c_str(), options.id(), H5P_DEFAULT);
    driver_.check(0);  // only a failure to write counts
    if (status < 0) return {};
    copies_[path] = name;
    const Handle copy = driver_.own(H5Dopen2(file_, name.c_str(), H5P_DEFAULT));
    copy_attributes(variable, copy.id(), [](const std::string& /*name*/) { return false; });
    copy_named_variables(variable);
    std::vector<std::string> scales;
    for (const Handle& scale : scales_of(variable))
      scales.push_back(scale ? copied(scale.id()) : "");
    if (!std::ranges::all_of(scales, &std::string::empty)) attach(name, copy.id(), scales);
    return name;
  }

  hobj_ref_t reference_to(const std::string& name) const {
    hobj_ref_t reference{};
    driver_.check(H5Rcreate(&reference, file_, name.c_str(), H5R_OBJECT, -1));
    return reference;
  }

  void attach(const std::string& name, hid_t dataset, const std::vector<std::string>& scales) {
    std::vector<hobj_ref_t> references(scales.size());
    std::vector<hvl_t> lists(scales.size());
    for (std::size_t axis = 0; axis < scales.size(); ++axis) {
      if (scales[axis].empty()) continue;
      references[axis] = reference_to(scales[axis]);
      lists[axis] = {1, &references[axis]};
      uses_[scales[axis]].push_back({reference_to(name), static_cast<int>(axis)});
    }
    const Handle type = driver_.own(H5Tvlen_create(H5T_STD_REF_OBJ));
    driver_.set_attribute(dataset, "DIMENSION_LIST", type.id(), lists.data(), lists.size());
  }

  const OutputDriver& driver_;
  hid_t file_;
  const LabelSource& source_;
  /// By the path in the input.
  std::map<std::string, std::string> copies_;
  std::map<std::string, std::vector<ScaleUse>> uses_;
};

}  // namespace

void copy_labels(const OutputDriver& driver, hid_t file, const std::vector<std::string>& datasets,
                 const Labels& labels) {
  const LabelSource* source = LabelSource::of(labels);
  if (source == nullptr) return;
  LabelCopier copier(driver, file, *source);
  for (const std::string& dataset : datasets) copier.label(absolute_name(dataset));
  copier.finish();
}

}  // namespace detail

Labels::Labels(const Reader& input) : axes_(input.shape().size()) {
  const Location& where = input.location();
  std::error_code ignored;
  if (!is_regular_file(where.file, ignored) || format_of(where) != Format::hdf5) return;
  const detail::LibraryLock lock;
  const detail::Handle file = detail::open_input_file(where.file);
  detail::Handle dataset(H5Dopen2(file.id(), where.dataset.c_str(), H5P_DEFAULT));
  // A field or a column has no attributes of its own.
  if (!dataset || detail::is_bare_dimension(dataset.id())) return;
  std::vector<detail::Handle> scales = detail::scales_of(dataset.id());
  scales.resize(axes_.size());
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    axes_[axis] = detail::coordinates_in(where.file, scales[axis]);
    if (std::ssize(axes_[axis]) != input.shape()[axis]) axes_[axis].clear();
  }
  source_ = std::make_shared<detail::LabelSource>(
      detail::LabelSource{std::move(dataset), input.shape(), std::move(scales)});
}

}  // namespace pk::io
