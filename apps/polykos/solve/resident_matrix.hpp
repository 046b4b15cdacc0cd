#pragma once

#include <cstdint>

#include <polykos/backend/resident_teams.hpp>
#include <polykos/solve/system.hpp>

namespace pk::solve::detail {

/// A small matrix in its team's shared memory, as Jagged lays it out, with one vector that it
/// multiplies and the product. The first diagonals, which are the fullest, stay in the device's
/// memory if there is no room for all. A row's terms are added in their stored order.
class ResidentMatrix {
 public:
  /// What it needs with no diagonal in shared memory, and with all of them.
  POLYKOS_FUNCTION static int least_bytes(const System& system) {
    return static_cast<int>(system.rows) * bytes_per_row +
           (system.jagged.diagonals + 1) * static_cast<int>(sizeof(std::int32_t));
  }
  POLYKOS_FUNCTION static int most_bytes(const System& system) {
    return least_bytes(system) + static_cast<int>(system.entries) * Jagged::bytes_per_entry;
  }

  ResidentMatrix() = default;
  /// All lanes make it together, in so many bytes of resident memory.
  POLYKOS_FUNCTION ResidentMatrix(const FixedTeam& team, const System& system, int bytes)
      : rows_(static_cast<int>(system.rows)),
        diagonals_(system.jagged.diagonals),
        long_rows_(system.jagged.long_rows),
        far_values_(system.spare_values()),
        far_columns_(reinterpret_cast<std::uint16_t*>(far_values_ + system.entries)) {
    const std::int32_t* starts = system.jagged.starts;
    const int room = (bytes - least_bytes(system)) / Jagged::bytes_per_entry;
    while (starts[diagonals_] - starts[far_diagonals_] > room) ++far_diagonals_;
    far_entries_ = starts[far_diagonals_];
    near_entries_ = starts[diagonals_] - far_entries_;
    load(team, system);
  }

  POLYKOS_FUNCTION double* operand() const { return reinterpret_cast<double*>(resident_memory()); }
  POLYKOS_FUNCTION double* product() const { return operand() + rows_; }

  /// Sets the product for the whole team, once all have set the operand. Each lane works on `at_once` rows
  /// together, since a team alone on its SM has little else to hide a load's latency.
  template <int at_once>
  POLYKOS_FUNCTION void multiply(const FixedTeam& team, const System& system) const {
    FixedTeam::barrier();
    for (int slot = team.lane(); slot < rows_; slot += at_once * FixedTeam::size) {
      double sums[at_once] = {};
      add_diagonals(sums, slot, 0, far_diagonals_, far_values_, far_columns_);
      add_diagonals(sums, slot, far_diagonals_, diagonals_, near_values(), near_columns());
      if (slot < long_rows_) sums[0] = add_rest(sums[0], system, row_in()[slot]);
      int rows[at_once];
      POLYKOS_UNROLL()
      for (int k = 0; k < at_once; ++k) {
        rows[k] = k * FixedTeam::size < rows_ - slot ? row_in()[slot + k * FixedTeam::size] : -1;
      }
      POLYKOS_UNROLL()
      for (int k = 0; k < at_once; ++k) {
        if (rows[k] >= 0) product()[rows[k]] = sums[k];
      }
    }
    FixedTeam::barrier();
  }

 private:
  static constexpr int bytes_per_row = 2 * sizeof(double) + sizeof(std::uint16_t);

  POLYKOS_FUNCTION void load(const FixedTeam& team, const System& system) const {
    for (int j = team.lane(); j <= diagonals_; j += FixedTeam::size) {
      starts()[j] = system.jagged.starts[j];
    }
    FixedTeam::barrier();
    for (int slot = team.lane(); slot < rows_; slot += FixedTeam::size) {
      const std::uint16_t row = system.jagged.rows[slot];
      row_in()[slot] = row;
      const Index begin = system.indptr[row];
      const Index length = system.indptr[row + 1] - begin;
      for (int j = 0; j < length && j < diagonals_; ++j) {
        const int place = starts()[j] + slot;
        const bool is_far = j < far_diagonals_;
        (is_far ? far_values_ : near_values())[place] = system.data[begin + j];
        (is_far ? far_columns_ : near_columns())[place] =
            static_cast<std::uint16_t>(system.indices[begin + j]);
      }
    }
  }

  template <int at_once>
  POLYKOS_FUNCTION void add_diagonals(double (&sums)[at_once], int slot, int first, int last,
                                      const double* values, const std::uint16_t* columns) const {
    int end = starts()[first];
    POLYKOS_UNROLL(1)
    for (int j = first; j < last; ++j) {
      const int place = end + slot;
      end = starts()[j + 1];
      const int left = end - place;
      if (left <= 0) break;
      double factors[at_once];
      double terms[at_once];
      POLYKOS_UNROLL()
      for (int k = 0; k < at_once; ++k) {
        const bool exists = k * FixedTeam::size < left;
        factors[k] = exists ? (values + place)[k * FixedTeam::size] : 0;
        const int column = exists ? (columns + place)[k * FixedTeam::size] : 0;
        terms[k] = exists ? operand()[column] : 0;
      }
      POLYKOS_UNROLL()
      for (int k = 0; k < at_once; ++k) {
        if (k * FixedTeam::size < left) sums[k] = std::fma(factors[k], terms[k], sums[k]);
      }
    }
  }

  POLYKOS_FUNCTION double add_rest(double sum, const System& system, int row) const {
    const Index end = system.indptr[row + 1];
    for (Index k = system.indptr[row] + diagonals_; k < end; ++k) {
      sum = std::fma(system.data[k], operand()[system.indices[k]], sum);
    }
    return sum;
  }

  // The two that are `near` take the same places as those that are far.
  POLYKOS_FUNCTION double* near_values() const { return product() + (rows_ - far_entries_); }
  POLYKOS_FUNCTION std::int32_t* starts() const {
    return reinterpret_cast<std::int32_t*>(product() + rows_ + near_entries_);
  }
  POLYKOS_FUNCTION std::uint16_t* row_in() const {
    return reinterpret_cast<std::uint16_t*>(starts() + diagonals_ + 1);
  }
  POLYKOS_FUNCTION std::uint16_t* near_columns() const { return row_in() + (rows_ - far_entries_); }

  int rows_ = 0;
  int diagonals_ = 0;
  int long_rows_ = 0;
  int far_diagonals_ = 0;
  int far_entries_ = 0;
  int near_entries_ = 0;
  double* far_values_ = nullptr;
  std::uint16_t* far_columns_ = nullptr;
};

}  // namespace pk::solve::detail
