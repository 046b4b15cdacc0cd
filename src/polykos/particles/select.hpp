#pragma once

#include <array>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <polykos/kernels/detail/launch.hpp>
#include <polykos/particles/detail/as_array.hpp>
#include <polykos/particles/detail/items.hpp>
#include <polykos/particles/detail/resizing.hpp>

namespace pk {
namespace detail {

/// The view makes the kernel follow that array's rows.
template <class Predicate, class Leader>
struct MarkRows {
  Predicate predicate;
  Leader leader;
  bool wanted;
  Index first = 0;
  Index* counts = nullptr;

  POLYKOS_BEGIN_ANY_INDEX_TYPE
  POLYKOS_FUNCTION void operator()(Index item) const {
    counts[item] = static_cast<bool>(predicate(first + item)) == wanted ? 1 : 0;
  }
  POLYKOS_END_ANY_INDEX_TYPE
};

template <class Predicate, class Leading>
Index select_rows(const char* call, const std::string& label, const Predicate& predicate,
                  bool wanted, const Leading& leading, Arrays to, Arrays from) {
  require_selectable(to, from, call);
  const Group& group = leading.group();
  const MarkRows<Predicate, decltype(reader_of(leading))> mark{predicate, reader_of(leading),
                                                               wanted};
  std::optional<RowCounts> counts;
  {
    const Box rows = box_of({from.front()->rows()}, label);
    const Launch launch(group, label, Launch::Kind::split, rows, AnyFunctor(mark));
    counts.emplace(group, label, launch.partition(), rows.rows());
    for (const DeviceId device : group.local_devices()) {
      const Segment segment{{device}, counts->items_on(device)};
      std::vector<Access> accesses = launch.accesses(segment);
      auto bound = launch.bind(mark, segment);
      bound.first = segment.rows.begin;
      bound.counts = access<Index>(counts->offsets_on(device), Usage::write, accesses);
      emit_items(launch.group(), device, label, std::move(accesses), segment.rows.size(), bound);
    }
  }
  counts->add_up();
  counts->select(to, from);
  return counts->total();
}

template <class Predicate, class All, std::size_t... Pair>
Index select_pairs(const std::string& label, const Predicate& predicate, const All& arrays,
                   std::index_sequence<Pair...>) {
  static_assert((std::is_same_v<AsArray<std::tuple_element_t<2 * Pair, All>>,
                                AsArray<std::tuple_element_t<2 * Pair + 1, All>>> &&
                 ...),
                "select does not convert: give `to` and `from` the same type");
  return select_rows("select", label, predicate, true, std::get<1>(arrays),
                     changed_states(std::get<2 * Pair>(arrays)...),
                     std::array{&state_of(as_array(std::get<2 * Pair + 1>(arrays)))...});
}

}  // namespace detail

/// Removes from all the arrays or fields, which have one split, each row i for which the kernel
/// `predicate(i)` is true. It reads arrays through `read()` views. The other rows keep their order,
/// and are split again as by `resize`. Waits, and returns how many remain. If memory runs out,
/// MemoryError leaves all the arrays as they were.
template <class Predicate, detail::ArrayOrField First, class... Arrays>
Index remove_if(const std::string& label, const Predicate& predicate, const First& array,
                const Arrays&... more) {
  const std::array all = detail::changed_states(array, more...);
  return detail::select_rows("remove_if", label, predicate, false, array, all, all);
}

/// Makes `to` the rows i of `from` for which `predicate(i)` is true, in their order. More pairs of
/// `to` and `from` may follow, and an array may be its own partner. The rest is as in `remove_if`.
template <class Predicate, detail::ArrayOrField To, class From, class... Arrays>
Index select(const std::string& label, const Predicate& predicate, const To& to, const From& from,
             const Arrays&... more) {
  static_assert(sizeof...(Arrays) % 2 == 0, "select takes its arrays in pairs: to, from, to, from");
  return detail::select_pairs(label, predicate, std::tie(to, from, more...),
                              std::make_index_sequence<1 + sizeof...(Arrays) / 2>{});
}

}  // namespace pk
