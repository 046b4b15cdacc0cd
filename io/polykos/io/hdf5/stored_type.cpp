#include <polykos/io/hdf5/stored_type.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <optional>

namespace pk::io::detail {
namespace {

using Steps = std::vector<StoredNumbers::Step>;

std::optional<StoredNumbers> as_integers(hid_t type, bool is_signed) {
  const std::size_t bytes = H5Tget_size(type);
  if (bytes == 0 || bytes > wide_bytes) return std::nullopt;
  return StoredNumbers{.steps = {},
                       .type = integer_type(is_signed, std::min<std::size_t>(bytes, 8)),
                       .is_wide = bytes > 8,
                       .is_bit_field = H5Tget_class(type) == H5T_BITFIELD,
                       .dtype = fmt::format("{}int{}", is_signed ? "" : "u", 8 * bytes)};
}

std::optional<StoredNumbers> as_floats(hid_t type) {
  std::size_t exponent = 0;
  std::size_t mantissa = 0;
  if (H5Tget_fields(type, nullptr, nullptr, &exponent, nullptr, &mantissa) < 0 || exponent > 15 ||
      mantissa > 112) {
    return std::nullopt;
  }
  return StoredNumbers{
      .steps = {},
      .type = exponent <= 8 && mantissa <= 23 ? ElementType::float32 : ElementType::float64,
      .is_wide = exponent > 11 || mantissa > 52,
      .dtype = fmt::format("float{}", 8 * H5Tget_size(type))};
}

std::string member_name(hid_t type, unsigned member) {
  char* stored = H5Tget_member_name(type, member);
  std::string name = stored == nullptr ? "" : stored;
  H5free_memory(stored);
  return name;
}

void collect(hid_t type, const Steps& steps, std::vector<StoredNumbers>& found) {
  constexpr std::size_t deepest = 16;
  const auto descend = [&](const Handle& inner, StoredNumbers::Step step) {
    Steps longer = steps;
    longer.push_back(std::move(step));
    if (longer.size() <= deepest) collect(inner.id(), longer, found);
  };
  std::optional<StoredNumbers> numbers;
  switch (H5Tget_class(type)) {
    case H5T_INTEGER:
    case H5T_ENUM:
      numbers = as_integers(type, H5Tget_sign(type) != H5T_SGN_NONE);
      break;
    case H5T_BITFIELD:
      if (H5Tget_size(type) <= 8) numbers = as_integers(type, false);
      break;
    case H5T_FLOAT:
      numbers = as_floats(type);
      break;
    case H5T_ARRAY: {
      std::vector<hsize_t> extents(std::max(0, H5Tget_array_ndims(type)));
      H5Tget_array_dims2(type, extents.data());
      descend(Handle(H5Tget_super(type)), extents);
      break;
    }
    case H5T_COMPOUND:
      for (int member = 0; member < H5Tget_nmembers(type); ++member) {
        descend(Handle(H5Tget_member_type(type, member)), member_name(type, member));
      }
      break;
    default:
      break;
  }
  if (!numbers) return;
  numbers->steps = steps;
  found.push_back(std::move(*numbers));
}

}  // namespace

std::string StoredNumbers::field() const {
  std::string names;
  for (const Step& step : steps) {
    if (const auto* member = std::get_if<std::string>(&step)) names += ':' + *member;
  }
  return names;
}

std::vector<Index> StoredNumbers::extents() const {
  std::vector<Index> all;
  for (const Step& step : steps) {
    if (const auto* some = std::get_if<std::vector<hsize_t>>(&step)) {
      all.insert(all.end(), some->begin(), some->end());
    }
  }
  return all;
}

Handle StoredNumbers::wide_type() const {
  Handle wide(H5Tcopy(native_type(type)));
  H5Tset_size(wide.id(), wide_bytes);
  H5Tset_precision(wide.id(), 8 * wide_bytes);
  if (type == ElementType::float64) {
    // IEEE's quadruple precision, which also holds every long double of x86.
    H5Tset_fields(wide.id(), 127, 112, 15, 0, 112);
    H5Tset_ebias(wide.id(), 16383);
  }
  return wide;
}

Handle StoredNumbers::memory_type() const {
  const std::size_t bytes = size_of(type);
  const hid_t bits = bytes == 1   ? H5T_NATIVE_B8
                     : bytes == 2 ? H5T_NATIVE_B16
                     : bytes == 4 ? H5T_NATIVE_B32
                                  : H5T_NATIVE_B64;
  Handle inner = is_wide ? wide_type() : Handle(H5Tcopy(is_bit_field ? bits : native_type(type)));
  for (const Step& step : Steps(steps.rbegin(), steps.rend())) {
    if (const auto* array = std::get_if<std::vector<hsize_t>>(&step)) {
      inner =
          Handle(H5Tarray_create2(inner.id(), static_cast<unsigned>(array->size()), array->data()));
      continue;
    }
    Handle record(H5Tcreate(H5T_COMPOUND, H5Tget_size(inner.id())));
    H5Tinsert(record.id(), std::get<std::string>(step).c_str(), 0, inner.id());
    inner = std::move(record);
  }
  return inner;
}

std::vector<StoredNumbers> numbers_in(hid_t type) {
  std::vector<StoredNumbers> found;
  collect(type, {}, found);
  return found;
}

std::string kind_of_type(hid_t type) {
  switch (H5Tget_class(type)) {
    case H5T_STRING:
      return "text";
    case H5T_COMPOUND:
      return "compound";
    case H5T_ARRAY:
      return kind_of_type(Handle(H5Tget_super(type)).id());
    case H5T_VLEN:
      return "variable-length";
    case H5T_REFERENCE:
      return "reference";
    default:
      return "opaque";
  }
}

}  // namespace pk::io::detail
