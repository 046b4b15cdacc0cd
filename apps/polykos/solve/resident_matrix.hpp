#pragma once

#include <cstdint>

#include <polykos/backend/resident_teams.hpp>
#include <polykos/solve/system.hpp>

namespace pk::solve::detail {

/// A small matrix in its team's shared memory, as Jagged lays it out, with one vector that it
/// multiplies and the product. If there is no room for all the diagonals, the first and fullest are
/// far: they stay in the device's memory. A row's terms are added in their stored order.
class ResidentMatrix {
 public:
  /// What it needs with no diagonal in shared memory, and with all of them.
  POLYKOS_FUNCTION static int least_bytes(const System& system) {
    return static_cast<int>(system.rows) * bytes_per_row + chunk * Jagged::bytes_per_entry +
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
        far_values_(system.spare_values()) {
    const std::int32_t* starts = system.jagged.starts;
    const int room = (bytes - least_bytes(system)) / Jagged::bytes_per_entry;
    while (starts[diagonals_] - starts[far_diagonals_] > room) ++far_diagonals_;
    far_entries_ = starts[far_diagonals_];
    near_entries_ = starts[diagonals_] - far_entries_;
    load(team, system);
  }

  POLYKOS_FUNCTION double* operand() const { return reinterpret_cast<double*>(resident_memory()); }
  POLYKOS_FUNCTION double* product() const { return operand() + rows_; }

  /// Sets the product for the whole team, once all have set the operand.
  POLYKOS_FUNCTION void multiply(const FixedTeam& team, const System& system) const {
    FixedTeam::barrier();
    POLYKOS_UNROLL(1)
    for (int first = team.warp() * chunk; first < rows_; first += FixedTeam::warp_count * chunk) {
      const int slot = first + team.lane_in_warp();
      int rows[at_once];
      POLYKOS_UNROLL()
      for (int k = 0; k < at_once; ++k) rows[k] = row_in()[slot + k * FixedTeam::warp_size];
      ChunkSums sums{first, slot};
      add_diagonals<2>(sums, far_diagonals_, far_values_, far_columns());
      add_diagonals<1>(sums, far_diagonals_, far_values_, far_columns());
      add_diagonals<2>(sums, diagonals_, near_values(), near_columns());
      add_diagonals<1>(sums, diagonals_, near_values(), near_columns());
      POLYKOS_UNROLL()
      for (int k = 0; k < at_once; ++k) {
        if (slot + k * FixedTeam::warp_size < rows_) product()[rows[k]] = sums.of_slot[k];
      }
    }
    FixedTeam::barrier();
    if (long_rows_ == 0) return;
    if (team.lane() < long_rows_) add_rest(system, row_in()[team.lane()]);
    FixedTeam::barrier();
  }

 private:
  static constexpr int bytes_per_row = 2 * sizeof(double) + sizeof(std::uint16_t);
  /// A warp takes a chunk of slots at a time, and each lane so many of those. A team that is alone
  /// on its SM has little else to hide a load's latency.
  static constexpr int chunk = Jagged::overrun;
  static constexpr int at_once = chunk / 32;

  struct ChunkSums {
    int first_slot;
    int own_slot;
    int next_diagonal = 0;
    double of_slot[at_once] = {};
  };

  POLYKOS_FUNCTION void load(const FixedTeam& team, const System& system) const {
    for (int j = team.lane(); j <= diagonals_; j += FixedTeam::size) {
      starts()[j] = system.jagged.starts[j];
    }
    if (team.lane() < chunk) {
      if (far_diagonals_ > 0) far_columns()[far_entries_ + team.lane()] = 0;
      near_columns()[far_entries_ + near_entries_ + team.lane()] = 0;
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
        (is_far ? far_columns() : near_columns())[place] =
            static_cast<std::uint16_t>(system.indices[begin + j]);
      }
    }
  }

  /// Adds `count` diagonals at a time, for as long as they come before `end` and reach the chunk.
  /// Where one ends inside it, the lanes read on and drop what they get, because the compiler would
  /// make conditional loads wait for each other.
  template <int count>
  POLYKOS_FUNCTION void add_diagonals(ChunkSums& sums, int end, const double* values,
                                      const std::uint16_t* columns) const {
    POLYKOS_UNROLL(1)
    for (int& j = sums.next_diagonal; j + count <= end; j += count) {
      int bounds[count + 1];
      POLYKOS_UNROLL()
      for (int d = 0; d <= count; ++d) bounds[d] = starts()[j + d];
      if (bounds[count] - bounds[count - 1] <= sums.first_slot) return;
      double factors[count * at_once];
      int picks[count * at_once];
      POLYKOS_UNROLL()
      for (int n = 0; n < count * at_once; ++n) {
        const int place = bounds[n / at_once] + sums.own_slot;
        picks[n] = (columns + place)[n % at_once * FixedTeam::warp_size];
        factors[n] = (values + place)[n % at_once * FixedTeam::warp_size];
      }
      // The barriers keep the compiler from saving registers by loading one entry at a time.
      FixedTeam::warp_barrier();
      double terms[count * at_once];
      POLYKOS_UNROLL()
      for (int n = 0; n < count * at_once; ++n) terms[n] = operand()[picks[n]];
      FixedTeam::warp_barrier();
      POLYKOS_UNROLL()
      for (int n = 0; n < count * at_once; ++n) {
        const int left = bounds[n / at_once + 1] - bounds[n / at_once] - sums.own_slot;
        double& sum = sums.of_slot[n % at_once];
        const double next = std::fma(factors[n], terms[n], sum);
        sum = n % at_once * FixedTeam::warp_size < left ? next : sum;
      }
    }
  }

  POLYKOS_FUNCTION void add_rest(const System& system, int row) const {
    const Index end = system.indptr[row + 1];
    double sum = product()[row];
    for (Index k = system.indptr[row] + diagonals_; k < end; ++k) {
      sum = std::fma(system.data[k], operand()[system.indices[k]], sum);
    }
    product()[row] = sum;
  }

  // An entry has the same place whether it is near or far. Each array has room for the overrun.
  POLYKOS_FUNCTION std::uint16_t* far_columns() const {
    return reinterpret_cast<std::uint16_t*>(far_values_ + far_entries_ + chunk);
  }
  POLYKOS_FUNCTION double* near_values() const { return product() + (rows_ - far_entries_); }
  POLYKOS_FUNCTION std::int32_t* starts() const {
    return reinterpret_cast<std::int32_t*>(product() + rows_ + near_entries_ + chunk);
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
};

}  // namespace pk::solve::detail
