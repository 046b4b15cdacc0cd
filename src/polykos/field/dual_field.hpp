#pragma once

#include <cstddef>
#include <string>

#include <polykos/field/mirror.hpp>

namespace pk {

/// What a Kokkos DualView becomes: a field, its mirror on the host, and which of them is newer.
/// Copies share all three. The methods that take a space as a template argument are missing, since
/// on simulated devices both spaces are the same.
template <class Data, class... Properties>
class DualField {
 public:
  // NOLINTBEGIN(readability-identifier-naming): these are Kokkos's names.
  ///@{
  /// The field's type, the same with const elements, and the mirror's.
  using t_dev = Field<Data, Properties...>;
  using t_dev_const = typename t_dev::const_type;
  using t_host = typename t_dev::host_mirror_type;
  ///@}
  // NOLINTEND(readability-identifier-naming)

  DualField() = default;
  /// The arguments are those of a Field.
  template <detail::FieldLabel Label, class... Arguments>
  explicit DualField(const Label& label, const Arguments&... arguments)
      : d_view(label, arguments...), h_view(create_mirror_view(d_view)) {}

  /// A kernel's copy has no mirror.
  POLYKOS_FUNCTION DualField(const DualField& other) : d_view(other.d_view) {
#if !POLYKOS_ON_GPU
    if (!detail::is_copying_a_kernel()) h_view = other.h_view;
#endif
  }
  DualField& operator=(const DualField&) = default;

  /// The field.
  POLYKOS_FUNCTION const t_dev& view_device() const { return d_view; }
  /// The mirror.
  POLYKOS_FUNCTION const t_host& view_host() const { return h_view; }
  /// The whole field's extent.
  POLYKOS_FUNCTION std::size_t extent(int dimension) const { return d_view.extent(dimension); }

  ///@{
  /// Marks this side as newer. Throws UsageError if the other side has changes that were not
  /// synchronised.
  void modify_host() const { mark(Side::host); }
  void modify_device() const { mark(Side::device); }
  ///@}
  ///@{
  /// Whether the other side is newer.
  bool need_sync_host() const { return newer() == Side::device; }
  bool need_sync_device() const { return newer() == Side::host; }
  ///@}
  /// Declares both sides equal.
  void clear_sync_state() const { newer() = Side::neither; }

  ///@{
  /// Copies to this side, if the other is newer.
  void sync_host() const {
    if (!need_sync_host()) return;
    deep_copy(h_view, d_view);
    clear_sync_state();
  }
  void sync_device() const {
    if (!need_sync_device()) return;
    deep_copy(d_view, h_view);
    clear_sync_state();
  }
  ///@}

  /// The values that still fit are kept, from the side that is newer.
  template <class... Extent>
  void resize(Extent... extents) {
    sync_device();
    pk::resize(d_view, extents...);
    h_view = create_mirror_view_and_copy(Kokkos::HostSpace{}, d_view);
  }

  /// The field.
  t_dev d_view;
  /// The mirror.
  t_host h_view;

 private:
  using Side = detail::FieldState::Side;

  Side& newer() const { return detail::state_of_field(d_view).newer_side; }

  void mark(Side side) const {
    if (newer() != Side::neither && newer() != side) {
      throw UsageError("'" + d_view.label() +
                       "' is modified on both the host and the devices; call sync_host() or "
                       "sync_device() in between");
    }
    newer() = side;
  }
};

}  // namespace pk
