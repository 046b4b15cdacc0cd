#include <polykos/io/hdf5/packing.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <optional>

#include <polykos/io/detail/convert.hpp>
#include <polykos/io/detail/text.hpp>
#include <polykos/io/hdf5/attribute.hpp>
#include <polykos/io/hdf5/netcdf.hpp>
#include <polykos/support/error.hpp>

namespace pk::io::detail {
namespace {

// What netCDF leaves where nothing was written, without any attribute to say so.
template <class Stored>
constexpr Stored default_fill() {
  using Limits = std::numeric_limits<Stored>;
  constexpr int margin = sizeof(Stored) == 8 ? 1 : 0;
  if constexpr (std::is_floating_point_v<Stored>) {
    return static_cast<Stored>(0x1.ep122);
  } else {
    return static_cast<Stored>(Limits::is_signed ? Limits::min() + 1 + margin
                                                 : Limits::max() - margin);
  }
}

template <class Stored>
struct Packing {
  std::vector<Stored> missing;
  std::optional<Stored> least;
  std::optional<Stored> greatest;
  std::optional<double> scale;
  std::optional<double> offset;
  bool is_unsigned = false;

  bool is_below(Stored left, Stored right) const {
    if constexpr (std::is_integral_v<Stored>) {
      using Unsigned = std::make_unsigned_t<Stored>;
      if (is_unsigned) return static_cast<Unsigned>(left) < static_cast<Unsigned>(right);
    }
    return left < right;
  }
  bool is_missing(Stored value) const {
    return std::find(missing.begin(), missing.end(), value) != missing.end() ||
           (least && is_below(value, *least)) || (greatest && is_below(*greatest, value));
  }
  bool keeps_float32() const { return std::is_same_v<Stored, float> && !scale && !offset; }
};

template <class Stored>
class Unpacked final : public Source {
 public:
  Unpacked(Description about, std::unique_ptr<Source> stored, Packing<Stored> packing)
      : Source(std::move(about)), stored_(std::move(stored)), packing_(std::move(packing)) {}

  void read(Interval elements, std::byte* out) const override {
    constexpr Index slab_size = Index{1} << 20;
    std::vector<Stored> slab;
    for (Index first = elements.begin; first < elements.end; first += slab_size) {
      slab.resize(std::min(slab_size, elements.end - first));
      stored_->read({first, first + std::ssize(slab)}, reinterpret_cast<std::byte*>(slab.data()));
      unpack(slab, out + (first - elements.begin) * size_of(about().type));
    }
  }

  void read_block(const Block& block, std::byte* out) const override {
    std::vector<Stored> slab(block.rows * block.columns);
    stored_->read_block(block, reinterpret_cast<std::byte*>(slab.data()));
    unpack(slab, out);
  }

  void expect(Interval elements) const override { stored_->expect(elements); }

 private:
  template <class Integer>
  double exactly(Integer stored) const {
    double value = 0;
    if (!convert_exactly(element_type_of<Integer>, reinterpret_cast<const std::byte*>(&stored),
                         ElementType::float64, reinterpret_cast<std::byte*>(&value), 1)) {
      return value;
    }
    throw InputError(
        fmt::format("{} holds {}, which float64 cannot hold exactly, and its missing values or "
                    "netCDF attributes call for "
                    "float64; save it without them",
                    about().name, stored));
  }

  template <class Number>
  double widened(Number stored) const {
    if constexpr (std::is_integral_v<Number> && sizeof(Number) == 8) return exactly(stored);
    return static_cast<double>(stored);
  }

  double meaning_of(Stored stored) const {
    if (packing_.is_missing(stored)) return std::nan("");
    double value = 0;
    if constexpr (std::is_integral_v<Stored>) {
      value = packing_.is_unsigned ? widened(static_cast<std::make_unsigned_t<Stored>>(stored))
                                   : widened(stored);
    } else {
      value = stored;
    }
    if (packing_.scale) value *= *packing_.scale;
    if (packing_.offset) value += *packing_.offset;
    return value;
  }

  void unpack(const std::vector<Stored>& slab, std::byte* out) const {
    if (packing_.keeps_float32()) {
      std::ranges::transform(slab, reinterpret_cast<float*>(out),
                             [&](Stored stored) { return static_cast<float>(meaning_of(stored)); });
    } else {
      std::ranges::transform(slab, reinterpret_cast<double*>(out),
                             [&](Stored stored) { return meaning_of(stored); });
    }
  }

  std::unique_ptr<Source> stored_;
  Packing<Stored> packing_;
};

std::optional<double> factor(hid_t dataset, const char* attribute, double neutral,
                             const std::string& name) {
  if (H5Aexists(dataset, attribute) <= 0) return std::nullopt;
  const std::vector<double> values = number_attribute<double>(dataset, attribute);
  if (values.size() != 1 || !std::isfinite(values[0])) {
    throw InputError(
        fmt::format("{} has an attribute {} that is not one finite number; correct it or remove it",
                    name, attribute));
  }
  return values[0] == neutral ? std::nullopt : std::optional(values[0]);
}

/// Finds a dataset's packing by the rules of netCDF4, the Python library.
template <class Stored>
class Unpacker {
 public:
  Unpacker(hid_t dataset, std::string name, const ReadOptions& options)
      : dataset_(dataset), name_(std::move(name)), options_(options), fill_(stored_fill()) {
    // Older versions of netCDF leave no other sign than the fill value and the dimensions.
    const bool has_dimensions = H5Aexists(dataset, "DIMENSION_LIST") > 0 ||
                                text_attribute(dataset, "CLASS") == "DIMENSION_SCALE";
    is_netcdf_ = has_netcdf_marks(dataset) || (has_dimensions && has_default_fill());
  }

  std::unique_ptr<Source> unpack(std::unique_ptr<Source> stored) const {
    Packing<Stored> packing;
    packing.scale = factor(dataset_, "scale_factor", 1, name_);
    packing.offset = factor(dataset_, "add_offset", 0, name_);
    packing.is_unsigned = lower_case(text_attribute(dataset_, "_Unsigned")) == "true";
    packing.missing = values_of("_FillValue");
    const bool needs_default = packing.missing.empty() && default_is_missing(packing.is_unsigned);
    for (const Stored value : values_of("missing_value")) packing.missing.push_back(value);
    const bool is_declared =
        !packing.missing.empty() || packing.scale || packing.offset || packing.is_unsigned;
    if (needs_default) packing.missing.push_back(default_fill<Stored>());
    if (is_netcdf_) find_valid_range(packing);

    Source::Description about = stored->about();
    const std::vector<Index> shape = is_netcdf_ ? netcdf_shape(dataset_) : about.shape;
    const bool is_short = shape.size() == about.shape.size() && shape != about.shape;
    if (!is_declared && !is_short && !may_miss_values(*stored, packing)) return stored;
    about.type = packing.keeps_float32() ? ElementType::float32 : ElementType::float64;
    about.backing_bytes *= static_cast<double>(size_of(about.type)) / sizeof(Stored);
    stored = std::make_unique<Unpacked<Stored>>(about, std::move(stored), std::move(packing));
    return is_short ? padded(std::move(stored), shape) : std::move(stored);
  }

 private:
  std::optional<Stored> stored_fill() const {
    const Handle properties(H5Dget_create_plist(dataset_));
    H5D_fill_value_t status = H5D_FILL_VALUE_UNDEFINED;
    H5Pfill_value_defined(properties.id(), &status);
    if (status != H5D_FILL_VALUE_USER_DEFINED) return std::nullopt;
    Stored fill{};
    H5Pget_fill_value(properties.id(), native_type(element_type_of<Stored>), &fill);
    return fill;
  }

  bool has_default_fill() const { return fill_ == default_fill<Stored>(); }

  bool default_is_missing(bool is_unsigned) const {
    if (std::is_floating_point_v<Stored>) return is_netcdf_ || has_default_fill();
    if (is_unsigned && std::is_signed_v<Stored>) return false;
    return is_netcdf_ && (sizeof(Stored) > 1 || fill_);
  }

  // netCDF4 ignores an attribute that the variable's type cannot hold. Other writers give a
  // float32 dataset a float64 attribute without a thought, so there it is rounded.
  std::vector<Stored> values_of(const char* attribute) const {
    const std::vector<Stored> cast = number_attribute<Stored>(dataset_, attribute);
    const std::vector<double> wide = number_attribute<double>(dataset_, attribute);
    std::vector<Stored> values;
    for (std::size_t i = 0; i < std::min(cast.size(), wide.size()); ++i) {
      const auto value = static_cast<double>(cast[i]);
      const bool may_round = std::is_floating_point_v<Stored> && !is_netcdf_;
      if (value == wide[i] || std::isnan(value) || (may_round && std::isfinite(value))) {
        values.push_back(cast[i]);
      }
    }
    if (!is_netcdf_ || H5Aexists(dataset_, attribute) <= 0) return values;
    if (!values.empty() && values.size() == wide.size()) return values;
    options_.warn(fmt::format(
        "{0} has an attribute {1} that {2} cannot hold exactly, so it is ignored, as netCDF4 does; "
        "store it as {2}",
        name_, attribute, name_of(element_type_of<Stored>)));
    return {};
  }

  void find_valid_range(Packing<Stored>& packing) const {
    if (const std::vector<Stored> range = values_of("valid_range"); range.size() == 2) {
      packing.least = range[0];
      packing.greatest = range[1];
      return;
    }
    for (const Stored value : values_of("valid_min")) packing.least = value;
    for (const Stored value : values_of("valid_max")) packing.greatest = value;
  }

  // Integers keep their type unless one of them is missing, which only reading them can tell.
  static bool may_miss_values(const Source& stored, const Packing<Stored>& packing) {
    if (packing.missing.empty() && !packing.least && !packing.greatest) return false;
    if (std::is_floating_point_v<Stored>) return true;
    constexpr Index slab_size = Index{1} << 20;
    std::vector<Stored> slab;
    for (Index first = 0; first < stored.size(); first += slab_size) {
      slab.resize(std::min(slab_size, stored.size() - first));
      stored.read({first, first + std::ssize(slab)}, reinterpret_cast<std::byte*>(slab.data()));
      for (const Stored value : slab) {
        if (packing.is_missing(value)) return true;
      }
    }
    return false;
  }

  hid_t dataset_;
  std::string name_;
  const ReadOptions& options_;
  std::optional<Stored> fill_;
  bool is_netcdf_ = false;
};

}  // namespace

std::unique_ptr<Source> unpacked(std::unique_ptr<Source> stored, hid_t dataset,
                                 const ReadOptions& options) {
  const Source::Description about = stored->about();
  return visit_type(about.type, [&]<class Stored>(Stored /*zero*/) {
    return Unpacker<Stored>(dataset, about.name, options).unpack(std::move(stored));
  });
}

std::string describe_packing(hid_t dataset) {
  std::vector<std::string> parts;
  for (const char* attribute : {"scale_factor", "add_offset", "_FillValue", "missing_value",
                                "valid_range", "valid_min", "valid_max"}) {
    const std::vector<double> values = number_attribute<double>(dataset, attribute);
    if (values.empty() || std::isnan(values[0])) continue;
    parts.push_back(fmt::format("{} {}", attribute, fmt::join(values, " ")));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace pk::io::detail
