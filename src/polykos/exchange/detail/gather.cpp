#include <fmt/format.h>

#include <polykos/exchange/gather.hpp>

namespace pk::detail {

void require_indexed_copy(const std::string& call, const ArrayState& to, const ArrayState& from,
                          const ArrayState& indices, const ArrayState& indexed) {
  to.require_same_group(from, call);
  to.require_same_group(indices, call);
  if (&to == &from || &to == &indices) {
    throw UsageError(
        fmt::format("{} cannot write '{}' while it reads it; use a second array", call, to.name()));
  }
  ArrayShape alike = from.shape();
  alike.extents[alike.split] = to.rows();
  if (to.shape() != alike) {
    throw UsageError(fmt::format(
        "{}: the rows of '{}' and '{}' differ in shape, or are not of the same dimension", call,
        to.name(), from.name()));
  }
  if (indexed.partition() != indices.partition()) {
    throw UsageError(fmt::format("{}: '{}' needs one index for each row of '{}', split alike", call,
                                 indices.name(), indexed.name()));
  }
}

void gather(ArrayState& to, ArrayState& from, const ArrayState& indices) {
  require_indexed_copy("gather", to, from, indices, to);
  to.group_state().note({"gather", {to.as_argument(), from.as_argument(), indices.as_argument()}});
  emit_gather(to, from, indices);
  to.mark_written();
}

}  // namespace pk::detail
