#include <fmt/format.h>

#include <polykos/array/range.hpp>
#include <polykos/support/error.hpp>

namespace pk::detail {

Box box_of(const Extents& extents, std::string_view name, int rank) {
  // Leaves room to count bytes in an Index.
  constexpr Index most_items = Index{1} << 52;
  Box box;
  box.rank = rank;
  Index items = 1;
  for (int dimension = 0; dimension < max_rank; ++dimension) {
    const Index extent = extents[dimension];
    if (extent < 0) throw UsageError(fmt::format("{} cannot have the extent {}", name, extent));
    if (extent > most_items / items) {
      throw MemoryError(fmt::format("{} would have more than 2^52 items", name));
    }
    items *= greater<Index>(extent, 1);
    box.along[dimension] = {0, extent};
  }
  return box;
}

int require_dimension(int dimension, int rank, std::string_view owner) {
  if (dimension >= 0 && dimension < rank) return dimension;
  throw UsageError(fmt::format("{} of rank {} has no dimension {}", owner, rank, dimension));
}

Box narrowed(Box box, int dimension, Interval part) {
  const Interval all = box.along[require_dimension(dimension, box.rank, "a range")];
  if (part.begin < all.begin || part.end < part.begin || all.end < part.end) {
    throw UsageError(fmt::format("the slice [{}, {}) is not within the range's [{}, {})",
                                 part.begin, part.end, all.begin, all.end));
  }
  box.along[dimension] = part;
  return box;
}

Box shrunk(Box box, Index margin) {
  if (margin < 0) throw UsageError(fmt::format("an interior cannot have the margin {}", margin));
  for (int dimension = 0; dimension < box.rank; ++dimension) {
    Interval& indices = box.along[dimension];
    indices = margin > indices.size() / 2 ? Interval{indices.begin, indices.begin}
                                          : Interval{indices.begin + margin, indices.end - margin};
  }
  return box;
}

}  // namespace pk::detail
