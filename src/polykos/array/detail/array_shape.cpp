#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

#include <polykos/array/detail/array_shape.hpp>
#include <polykos/support/error.hpp>

namespace pk::detail {

Extents ArrayShape::strides(Index pitch) const {
  Extents result;
  fill_strides(result.data(), extents.data(), rank, is_left, split, pitch);
  return result;
}

Extents ArrayShape::packed_strides() const {
  ArrayShape one_row = *this;
  one_row.extents[split] = 1;
  Extents result = one_row.strides(0);
  result[split] = row_size();
  return result;
}

std::string ArrayShape::text() const {
  return fmt::format("{}", fmt::join(std::span(extents.data(), rank), " x "));
}

void require_declarable(const std::string& name, const ArrayShape& shape, int fixed,
                        const Extents& wanted) {
  if (shape.extents != wanted) {
    throw UsageError(fmt::format("array '{}' is given the extents {}, but its type says {}", name,
                                 shape.text(), ArrayShape{wanted, shape.rank}.text()));
  }
  const int axes = shape.third != -1 ? 3 : shape.second != -1 ? 2 : 1;
  for (int axis = 0; axis < axes; ++axis) {
    const int dimension = shape.dimension_of(axis);
    if (dimension < 0 || dimension >= shape.rank - fixed) {
      throw UsageError(fmt::format(
          "array '{}' cannot be split along dimension {}; use one of the first {}, whose extents "
          "are not fixed",
          name, dimension, shape.rank - fixed));
    }
    if (axis > 0 && dimension <= shape.dimension_of(axis - 1)) {
      throw UsageError(fmt::format(
          "array '{}' is split along dimension {} and then {}; name each once, in rising order",
          name, shape.dimension_of(axis - 1), dimension));
    }
    // Views count the indices of a box with 32 bits.
    if (axes > 1 && shape.extents[dimension] > Index{1} << 30) {
      throw UsageError(fmt::format(
          "array '{}' is {}, but boxes take at most 2^30 indices in each split dimension", name,
          shape.text()));
    }
  }
}

void require_extents(const std::string& name, const ArrayShape& shape, const std::string& other,
                     const Extents& extents) {
  if (shape.extents == extents) return;
  throw UsageError(fmt::format("deep_copy: '{}' is {}, and '{}' is {}", name, shape.text(), other,
                               ArrayShape{extents, shape.rank}.text()));
}

}  // namespace pk::detail
