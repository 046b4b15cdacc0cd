#pragma once

#include <concepts>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <polykos/array/array.hpp>

namespace pk {
namespace detail {

/// Each shard of the offsets has one more row than it owns: where its last row ends.
class RowMapState final : public Resource {
 public:
  /// Split like `model`, or by entries if that is null.
  RowMapState(const Group& group, const std::string& name, std::span<const Index> offsets,
              Index multiple, const Partition* model);

  const ArrayState& offsets() const { return offsets_; }
  Partition entries() const { return offsets_.partition().of_entries(entries_); }
  void follow_rebalance() override;

 private:
  ArrayState offsets_;
  GranuleCounts entries_;
};

template <class Offsets>
concept OffsetList = std::integral<typename Offsets::value_type>;

}  // namespace detail

/// The row pointers of ragged arrays: row i has the entries from offsets[i] up to offsets[i + 1].
/// An array made from `entries()` keeps each entry on its row's device. It is a handle, like Array.
class RowMap {
 public:
  RowMap() = default;

  /// Splits the rows so that the devices' entries follow the group's balance. The offsets start at
  /// 0 and never fall; otherwise it throws UsageError. `multiple` is as in Split.
  template <detail::OffsetList Offsets>
  RowMap(const Group& group, const std::string& name, const Offsets& offsets, Index multiple = 1)
      : state_(std::make_shared<detail::RowMapState>(
            group, name, std::vector<Index>(offsets.begin(), offsets.end()), multiple, nullptr)) {}

  /// Keeps a split that the rows already have, such as another matrix's.
  template <detail::OffsetList Offsets>
  RowMap(const Split& rows, const std::string& name, const Offsets& offsets)
      : state_(std::make_shared<detail::RowMapState>(
            rows.group(), name, std::vector<Index>(offsets.begin(), offsets.end()), 1,
            &detail::Internals::state(rows))) {}

  /// The devices that hold it.
  const Group& group() const { return state().group(); }
  /// For arrays with one row for each of these rows.
  Split rows() const {
    return detail::Internals::make<Split>(group(), state().offsets().partition());
  }
  /// For ragged arrays. An iteration over the rows may use its own row's entries.
  Split entries() const { return detail::Internals::make<Split>(group(), state().entries()); }
  /// One index for each row.
  Range<1> range() const { return {group(), state().offsets().rows()}; }

  /// Iteration i may read the offsets i and i + 1.
  View<const Index> read() const {
    const detail::ArrayState& offsets = state().offsets();
    return detail::Internals::make<View<const Index>>(offsets.id(), detail::Mode::read_offsets,
                                                      detail::Extents{offsets.rows() + 1});
  }

 private:
  detail::RowMapState& state() const { return detail::require_state(state_); }

  detail::Handle<detail::RowMapState> state_;
};

}  // namespace pk
