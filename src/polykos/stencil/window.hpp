#pragma once

#include <polykos/backend/detail/opaque.hpp>
#include <polykos/stencil/detail/window_axis.hpp>

namespace pk {

/// What a stencil's rule sees of one field: a cell and its neighbours, as the last step left them.
template <class T, int Rank>
class Window {
  static_assert(Rank == 2 || Rank == 3, "a stencil's fields have rank 2 or 3");

 public:
  /// Only the library makes windows.
  POLYKOS_FUNCTION Window(const T* origin, const detail::WindowAxis& fast,
                          const detail::WindowAxis& middle, const detail::WindowAxis& slow,
                          const detail::WindowFrame& frame, int site)
      : origin_(origin), axes_{fast, middle, slow}, frame_(frame), site_(site) {}

  /// The element so far from the cell in each dimension: `u(0, 0)` is the cell's own. Where indices
  /// are checked, an offset beyond the radius is a UsageError.
  template <class... Offsets>
  POLYKOS_FUNCTION T operator()(Offsets... offsets) const {
    static_assert(sizeof...(Offsets) == Rank, "a window takes one offset for each dimension");
    const Index given[3] = {static_cast<Index>(offsets)...};
    const int first = checked(0, given[0]);
    const int last = checked(Rank - 1, given[Rank - 1]);
    return detail::apart(read(frame_.is_left ? first : last, Rank == 3 ? checked(1, given[1]) : 0,
                              frame_.is_left ? last : first),
                         frame_.copy);
  }

  /// The cell's index in the whole field.
  POLYKOS_FUNCTION Index index(int dimension) const {
    return frame_.cell[detail::axis_of_dimension(dimension, Rank, frame_.is_left)].inside(
        frame_.radius);
  }

 private:
  POLYKOS_FUNCTION T read(int x, int y, int z) const {
    if (frame_.held.have(x, y, z)) return *static_cast<const T*>(frame_.held.find(x, y, z));
    const T* plane = origin_ + axes_[2].offset(z);
    const T* row = plane + axes_[1].offset(y);
    return row[axes_[0].offset(x)];
  }

  POLYKOS_FUNCTION int checked([[maybe_unused]] int dimension, Index offset) const {
#if POLYKOS_CHECKS_INDICES
    if (offset < -frame_.radius || offset > frame_.radius) {
      frame_.report->file(site_, dimension, offset, {-frame_.radius, frame_.radius + 1});
      return 0;
    }
#endif
    return static_cast<int>(offset);
  }

  const T* origin_;
  detail::WindowAxis axes_[3];
  detail::WindowFrame frame_;
  int site_;
};

}  // namespace pk
