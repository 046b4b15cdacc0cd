#pragma once

#include <memory>
#include <string>

#include <polykos/array/array.hpp>
#include <polykos/array/detail/replicated_state.hpp>
#include <polykos/array/detail/tiling.hpp>
#include <polykos/resample/detail/outboxes.hpp>

namespace pk {

/// What `weigh` learns about one item.
struct Sample {
  double log_weight = 0;  ///< Anything that is not finite counts as no weight.
  double value = 0;       ///< Only for the summary's mean and variance.
};

/// What `weigh` learns about all items.
struct WeightSummary {
  double log_mean_weight = 0;  ///< Minus infinity if no item has any weight.
  double effective_size = 0;   ///< (sum of weights)^2 / (sum of squared weights).
  double mean = 0;             ///< Weighted; NaN if no item has any weight.
  double variance = 0;         ///< Weighted, about that mean.
};

namespace detail {

/// The start of the table that `weigh` leaves on every device. After it comes, for each tile and
/// for the end, the weight of all earlier tiles. Weights there are whole numbers below 2^53, so
/// they add exactly in any order.
struct WeightScale {
  double log_reference;
  /// The whole-number weight of an item whose log weight is `log_reference`.
  double units;
  double total;
  double items_per_unit;
};

class WeightsState {
 public:
  explicit WeightsState(Array<double> log_weights);

  const Array<double>& log_weights() const { return log_weights_; }
  const Tiling& tiling() const { return tiling_; }
  Region table(DeviceId device) const { return table_.region(device); }

  void mark_weighed() { is_weighed_ = true; }
  /// Checks the arguments of `resample`, and notes the call.
  void begin_resampling(ArrayState& to, const ArrayState& from, const ReplicatedState& offset);
  /// For a local device.
  Inbox inbox(const ArrayState& to, DeviceId device);
  Outboxes& outboxes() { return outboxes_; }

 private:
  Array<double> log_weights_;
  Tiling tiling_;
  ReplicatedState table_;
  PerDevice<BufferPtr> marks_;
  PerDevice<BufferPtr> pinned_values_;
  Outboxes outboxes_;
  bool is_weighed_ = false;
};

}  // namespace detail

/// One weight for each item of an array: `weigh` sets them, and `resample` draws by them. It is a
/// handle, like Array, and takes 9 bytes an item.
class Weights {
 public:
  /// Split like `items`.
  template <class T>
  Weights(const Array<T>& items, const std::string& name)
      : state_(std::make_shared<detail::WeightsState>(zeros_like<double>(items, name))) {}

  /// The log weights from the last `weigh`.
  View<const double> read() const { return detail::require_state(state_).log_weights().read(); }

 private:
  friend detail::Internals;
  detail::Handle<detail::WeightsState> state_;
};

}  // namespace pk
