#include <polykos/io/hdf5/packing.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include <polykos/io/detail/convert.hpp>
#include <polykos/io/detail/text.hpp>
#include <polykos/io/hdf5/attribute.hpp>
#include <polykos/support/error.hpp>

namespace pk::io::detail {
namespace {

// What netCDF leaves in a float that was never written, without any attribute to say so.
constexpr double default_fill = 0x1.ep122;

template <class Stored>
struct Packing {
  std::vector<Stored> missing;
  std::optional<double> scale;
  std::optional<double> offset;
  bool is_unsigned = false;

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
    throw InputError(fmt::format(
        "{} holds {}, which float64 cannot hold exactly, and its netCDF attributes call for "
        "float64; remove them",
        about().name, stored));
  }

  template <class Number>
  double widened(Number stored) const {
    if constexpr (std::is_integral_v<Number> && sizeof(Number) == 8) return exactly(stored);
    return static_cast<double>(stored);
  }

  double meaning_of(Stored stored) const {
    if (std::ranges::count(packing_.missing, stored) > 0) return std::nan("");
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

bool has_default_fill(hid_t dataset) {
  const Handle properties(H5Dget_create_plist(dataset));
  double fill = 0;
  return H5Pget_fill_value(properties.id(), H5T_NATIVE_DOUBLE, &fill) >= 0 && fill == default_fill;
}

template <class Stored>
std::vector<Stored> missing_values(hid_t dataset) {
  std::vector<Stored> missing;
  for (const char* attribute : {"_FillValue", "missing_value"}) {
    const std::vector<Stored> values = number_attribute<Stored>(dataset, attribute);
    const std::vector<double> unclamped = number_attribute<double>(dataset, attribute);
    for (std::size_t i = 0; i < std::min(values.size(), unclamped.size()); ++i) {
      const auto value = static_cast<double>(values[i]);
      const bool is_rounded = std::is_floating_point_v<Stored> && std::isfinite(value);
      if (value == unclamped[i] || is_rounded) missing.push_back(values[i]);
    }
  }
  if constexpr (std::is_floating_point_v<Stored>) {
    if (has_default_fill(dataset)) missing.push_back(static_cast<Stored>(default_fill));
  }
  return missing;
}

}  // namespace

std::unique_ptr<Source> unpacked(std::unique_ptr<Source> stored, hid_t dataset) {
  Source::Description about = stored->about();
  return visit_type(about.type, [&]<class Stored>(Stored /*zero*/) -> std::unique_ptr<Source> {
    Packing<Stored> packing{missing_values<Stored>(dataset),
                            factor(dataset, "scale_factor", 1, about.name),
                            factor(dataset, "add_offset", 0, about.name),
                            lower_case(text_attribute(dataset, "_Unsigned")) == "true"};
    if (packing.missing.empty() && !packing.scale && !packing.offset && !packing.is_unsigned) {
      return std::move(stored);
    }
    about.type = packing.keeps_float32() ? ElementType::float32 : ElementType::float64;
    about.backing_bytes *= static_cast<double>(size_of(about.type)) / sizeof(Stored);
    return std::make_unique<Unpacked<Stored>>(about, std::move(stored), std::move(packing));
  });
}

std::string describe_packing(hid_t dataset) {
  std::vector<std::string> parts;
  for (const char* attribute : {"scale_factor", "add_offset", "_FillValue", "missing_value"}) {
    const std::vector<double> values = number_attribute<double>(dataset, attribute);
    if (values.empty() || std::isnan(values[0])) continue;
    parts.push_back(fmt::format("{} {}", attribute, fmt::join(values, " ")));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace pk::io::detail
