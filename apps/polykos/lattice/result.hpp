#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <polykos/lattice/point.hpp>
#include <polykos/lattice/rule.hpp>
#include <polykos/workload/progress.hpp>

namespace pk::lattice {

/// How an Integrator runs.
struct Options {
  /// At most the rule's.
  int dimension = 1;
  Index points = 65536;  ///< At most 2^40.
  Index shifts = 32;     ///< At most 2^20. With 0, the points are used once, as they are.
  /// It alone decides the shifts.
  std::uint64_t seed = 0;
  /// If it is set, it is told how far the run has come.
  ProgressCallback progress{};
  /// If not null, the run goes on from it and saves to it.
  io::Checkpoint* checkpoint = nullptr;
};

/// What an Integrator finds.
struct Result {
  /// The mean of the estimates.
  double integral = 0;
  /// From the spread over the shifts; NaN with fewer than two.
  double std_error = 0;
  /// The integrand's largest magnitude at any point.
  double max_abs = 0;
  /// One for each shift, or the only one.
  std::vector<double> estimates;
  /// How long this run took.
  double seconds = 0;

  /// The factor that brings every value into [-1, 1].
  double scale() const { return max_abs <= 1 ? 1 : 1 / max_abs; }
  /// A hash of the bits of the estimates and of `max_abs`.
  std::uint64_t digest() const;
};

namespace detail {

inline constexpr Index most_points = Index{1} << 40;
inline constexpr Index most_shifts = Index{1} << 20;

/// Throws UsageError for options that are out of range, or that the rule cannot serve.
std::vector<Axis> make_axes(const Rule& rule, const Options& options);
/// A hash of the components that the options use.
std::uint64_t digest_of(const Rule& rule, const Options& options);
/// Why a finite result may have no correct digit, if there is a reason.
std::optional<std::string> doubt_about(const Result& result, Index points);
Result summarise(std::vector<double> estimates, double max_abs);

}  // namespace detail
}  // namespace pk::lattice
