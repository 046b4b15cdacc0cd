#pragma once

#include <cstdint>
#include <optional>

#include <polykos/array/array.hpp>
#include <polykos/workload/progress.hpp>

namespace pk::io {
class Series;
}

namespace pk::heat::detail {

struct Options {
  Index steps = 0;
  /// Stops after the first step whose residual is at most this.
  std::optional<double> tolerance{};
  ProgressCallback progress{};
  /// If not null, the run goes on from it and saves to it.
  io::Checkpoint* checkpoint = nullptr;
  /// If not null, it gets the field at each multiple of `frame_every` steps.
  io::Series* frames = nullptr;
  Index frame_every = 0;
};

struct Result {
  Index steps = 0;
  /// The largest change in the last step. NaN after no step, and if the field holds a NaN.
  double residual = 0;
  double seconds = 0;
};

struct Survey {
  std::uint64_t digest = 0;
  bool has_nan = false;
  /// Of the magnitudes, where NaN counts as infinite.
  double largest = 0;
};

/// Jacobi relaxation of a 2-D or 3-D field whose boundary is kept.
template <int Rank>
class Relaxation {
 public:
  /// Takes over `field`, which gets a second copy.
  explicit Relaxation(const Array<double, Rank>& field);

  /// Carries on from the last run, and waits. With a checkpoint, `steps` counts from that one's
  /// beginning, and the tolerance may differ from that run's.
  Result run(const Options& options);

  const Array<double, Rank>& field() const { return current_; }
  /// Of the field as it is, and as it was given.
  Survey survey() const;
  const Survey& first_survey() const { return first_survey_; }
  std::uint64_t digest() const { return survey().digest; }

 private:
  void restore(const Options& options);
  Index advance_in_batches(Index first, const Options& options);
  Index advance(Index steps, std::optional<double> tolerance);

  Array<double, Rank> current_;
  Survey first_survey_;
  /// Of the last step.
  double residual_ = 0;
};

}  // namespace pk::heat::detail
