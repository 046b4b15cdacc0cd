#pragma once

#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <polykos/kernels/detail/launch.hpp>
#include <polykos/particles/detail/as_array.hpp>
#include <polykos/particles/detail/items.hpp>
#include <polykos/particles/detail/resizing.hpp>

namespace pk {
namespace detail {

template <class Functor, class... Row>
struct EmitRows;

template <class Target>
struct EmittedRow;

template <class T, int Rank, class Layout>
struct EmittedRow<Array<T, Rank, Layout>> {
  static_assert(Rank == 1 || (Rank == 2 && LayoutTraits<Layout>::fixed_count == 1),
                "emit takes arrays of rank 1, or with rows of a fixed length, as "
                "pk::ArrayOf<double*[3]> has");
  using type =
      std::conditional_t<Rank == 1, T, Kokkos::Array<T, LayoutTraits<Layout>::fixed_extent(0)>>;
};

}  // namespace detail

/// What a kernel of `emit` makes new rows with. It has a type for each array: the element's, or for
/// an array such as `ArrayOf<double*[3]>`, `Kokkos::Array<double, 3>`.
template <class... Row>
class Emitter {
 public:
  /// Adds one row to each array.
  POLYKOS_FUNCTION void operator()(const Row&... rows) {
    if (next_ < end_) {
      int array = 0;
      ((static_cast<Row*>(outboxes_[array++])[next_] = rows), ...);
    }
    ++next_;
  }

  /// False while the rows are only counted. A kernel may write to its views only when it is true.
  POLYKOS_FUNCTION bool is_final() const { return is_final_; }

 private:
  template <class, class...>
  friend struct detail::EmitRows;

  void* outboxes_[sizeof...(Row)] = {};
  Index next_ = 0;
  Index end_ = 0;
  bool is_final_ = false;
};

namespace detail {

/// One compiled copy both counts and writes, so that they agree.
template <class Functor, class... Row>
struct EmitRows {
  Functor functor;
  Index first;
  Index* offsets;
  Emitter<Row...> blank{};

  void open(const RowCounts& counts, DeviceId device, std::vector<Access>& accesses) {
    blank.is_final_ = true;
    for (std::size_t array = 0; array < sizeof...(Row); ++array) {
      blank.outboxes_[array] =
          access<std::byte>(counts.outbox(array, device), Usage::write, accesses);
    }
  }

  POLYKOS_BEGIN_ANY_INDEX_TYPE
  POLYKOS_FUNCTION void operator()(Index item) const {
    Emitter<Row...> out = blank;
    if (blank.is_final_) {
      out.next_ = offsets[item];
      out.end_ = offsets[item + 1];
    }
    functor(first + item, out);
    if (!blank.is_final_) offsets[item] = out.next_;
  }
  POLYKOS_END_ANY_INDEX_TYPE
};

}  // namespace detail

/// Runs `functor(i, out)` over the range, where each call of the Emitter `out` adds a row to the
/// end of the arrays or fields. The new rows are in the order of i, and then of the calls. The
/// functor runs twice, first to count them, and must make the same calls both times. It may read
/// the arrays that grow. They are then split again as by `resize`. Waits, and returns how many rows
/// were added. If memory runs out, MemoryError leaves all the arrays as they were.
template <class Functor, class... Arrays>
Index emit(const std::string& label, const Range<1>& range, const Functor& functor,
           const Arrays&... arrays) {
  using namespace detail;
  static_assert(sizeof...(Arrays) > 0, "emit takes the arrays that grow after its functor");
  const Group& group = range.group();
  const std::array to = changed_states(arrays...);
  require_appendable(group, to);
  std::optional<RowCounts> counts;
  {
    const Launch launch(group, label, Launch::Kind::split, Internals::state(range),
                        AnyFunctor(functor));
    counts.emplace(group, label, launch.partition(), launch.box().rows());
    const auto run = [&](bool is_final) {
      for (const DeviceId device : group.local_devices()) {
        const Segment segment{{device}, counts->items_on(device)};
        if (segment.rows.empty()) continue;
        std::vector<Access> accesses = launch.accesses(segment);
        EmitRows<Functor, typename EmittedRow<AsArray<Arrays>>::type...> body{
            launch.bind(functor, segment), segment.rows.begin,
            access<Index>(counts->offsets_on(device), Usage::write, accesses)};
        if (is_final) body.open(*counts, device, accesses);
        emit_items(launch.group(), device, label, std::move(accesses), segment.rows.size(), body);
      }
    };
    run(false);
    counts->add_up();
    counts->prepare_append(to);
    run(true);
  }
  counts->append();
  return counts->total();
}

/// The same over the indices from 0 to `count`, on the arrays' group.
template <class Functor, detail::ArrayOrField First, class... Arrays>
Index emit(const std::string& label, Index count, const Functor& functor, const First& array,
           const Arrays&... more) {
  return pk::emit(label, range(array.group(), count), functor, array, more...);
}

}  // namespace pk
