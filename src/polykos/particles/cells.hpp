#pragma once

#include <array>
#include <memory>
#include <string>

#include <polykos/kernels/parallel_reduce.hpp>
#include <polykos/particles/cell_grid.hpp>
#include <polykos/particles/detail/as_array.hpp>
#include <polykos/particles/detail/cells_state.hpp>

namespace pk {
namespace detail {

/// The first particle that is outside the grid.
template <int Dim>
struct FirstOutside {
  struct Particle {
    Index row;
    double position[Dim];
  };
  using value_type = Particle;
  static constexpr Index none = Extremes<Index>::highest;

  POLYKOS_FUNCTION Particle identity() const { return {none, {}}; }
  POLYKOS_FUNCTION void join(Particle& into, const Particle& other) const {
    if (other.row < into.row) into = other;
  }
};

template <int Dim, class Locate>
struct FindCells {
  CellGrid<Dim> grid;
  Locate locate;
  View<std::uint32_t> cells;

  POLYKOS_FUNCTION void operator()(Index i, typename FirstOutside<Dim>::Particle& first) const {
    const auto position = locate(i);
    typename FirstOutside<Dim>::Particle own{i, {}};
    Index cell = 0;
    bool is_inside = true;
    POLYKOS_UNROLL()
    for (int d = 0; d < Dim; ++d) {
      own.position[d] = position[d];
      is_inside = is_inside && grid.contains(d, own.position[d]);
      cell = is_inside ? cell * grid.cells[d] + grid.index_of(d, own.position[d]) : 0;
    }
    cells(i) = static_cast<std::uint32_t>(cell);
    if (!is_inside && i < first.row) first = own;
  }
};

template <int Dim, class Positions>
struct ReadPosition {
  Positions positions;

  POLYKOS_FUNCTION Kokkos::Array<double, Dim> operator()(Index i) const {
    Kokkos::Array<double, Dim> position;
    POLYKOS_UNROLL()
    for (int d = 0; d < Dim; ++d) {
      if constexpr (Positions::rank == 2) {
        position[d] = positions(i, d);
      } else if constexpr (std::is_arithmetic_v<typename Positions::value_type>) {
        position[d] = positions(i);
      } else {
        position[d] = positions(i)[d];
      }
    }
    return position;
  }
};

}  // namespace detail

/// Keeps particles in the order of a grid's cells. A particle is a row of several arrays or
/// fields. Those stay ordinary ones, split by their rows, so each device has a run of cells and its
/// share of the particles, however they cluster; a crowded cell may span devices. It is a handle,
/// like Array.
template <int Dim>
class Cells {
 public:
  Cells() = default;
  /// Throws UsageError for a grid without cells or without volume.
  Cells(const Group& group, const std::string& name, const CellGrid<Dim>& grid)
      : grid_(grid),
        state_(std::make_shared<detail::CellsState>(
            group, name,
            detail::GridFacts{grid.lower, grid.upper, grid.cells, grid.ends, grid.reach})) {}

  /// The grid that it was made with.
  const CellGrid<Dim>& grid() const { return grid_; }

  /// Sorts the positions and the other arrays by cell, as `sort_by_key` does, so that only
  /// particles which change device travel. A position is a row of numbers, an element with `[]`, or
  /// in one dimension a number.
  ///
  /// Each of the arrays that has a halo, of any width, then gets the one that holds all the
  /// particles in near cells: about `reach + 1` layers of cells across the first dimension, and
  /// every particle if all are in one. `exchange_halo` fills it.
  ///
  /// It waits, so no step of `repeat` may call it; its hook may. A particle outside the grid, in a
  /// periodic dimension too, is a UsageError with the first one's row and position, and no array
  /// changes. After a MemoryError, every particle is whole, in the old order or in the new.
  template <detail::ArrayOrField Positions, class... Arrays>
  void bin(const Positions& positions, const Arrays&... arrays) const {
    const auto array = detail::as_array(positions);
    constexpr int rank = decltype(array)::rank;
    constexpr bool has_numbers = std::is_arithmetic_v<typename Positions::value_type>;
    static_assert(rank == 2 || (rank == 1 && (Dim == 1 || !has_numbers)),
                  "bin takes the positions as an array of n x dimensions; for others, use bin_by");
    if (rank == 2 && (array.extent(1) < Dim || array.along().dimension != 0)) {
      throw UsageError("bin: '" + array.name() + "' needs a row of " + std::to_string(Dim) +
                       " coordinates for each particle");
    }
    bin_by(detail::ReadPosition<Dim, decltype(array.read())>{array.read()}, positions, arrays...);
  }

  /// The same, where the kernel `position(i)` returns something with `[]`, such as a Position.
  template <class Locate, detail::ArrayOrField First, class... Arrays>
  void bin_by(const Locate& position, const First& array, const Arrays&... more) const {
    const std::array all = detail::changed_states(array, more...);
    state().begin_binning(all);
    const auto first =
        parallel_reduce("bin " + state().name(), keys().range(),
                        detail::FindCells<Dim, Locate>{grid_, position, keys().write()},
                        detail::FirstOutside<Dim>{})
            .value();
    if (first.row != detail::FirstOutside<Dim>::none) {
      state().throw_outside(*all.front(), first.row, first.position);
    }
    state().finish_binning(all);
  }

  /// For a kernel over the particles. It follows later calls of `bin`.
  CellView<Dim> read() const {
    using detail::Internals;
    return Internals::make<CellView<Dim>>(
        grid_, keys().read(),
        Internals::make<View<const Index>>(state().id(), detail::Mode::read, detail::Extents{}));
  }

  /// A plan for arrays on the grid, which have this split of its first dimension's cells or nodes.
  /// Through the plan's `add` and `read`, a particle in layer k reaches the rows from k - reach to
  /// k + 1 + reach, wrapped at periodic ends. Ask again after each `bin`: it gives the same plan
  /// without waiting, unless the particles have moved beyond that one.
  Ghosts ghosts(const Split& rows) const { return state().ghosts(rows); }

 private:
  detail::CellsState& state() const { return detail::require_state(state_); }
  Array<std::uint32_t> keys() const {
    return detail::Internals::make<Array<std::uint32_t>>(state().keys());
  }

  CellGrid<Dim> grid_;
  detail::Handle<detail::CellsState> state_;
};

}  // namespace pk
