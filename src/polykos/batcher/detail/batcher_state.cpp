#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include <polykos/batcher/detail/batcher_state.hpp>
#include <polykos/batcher/detail/dispatcher.hpp>

namespace pk::detail {
namespace {

void require_valid(const std::string& label, const BatcherOptions& options,
                   const RecordSizes& element) {
  const auto require = [&](std::string_view name, Index value, Index least) {
    if (value >= least) return;
    throw UsageError(
        fmt::format("the batcher '{}' has {} = {}; give at least {}", label, name, value, least));
  };
  require("channels", options.channels, 1);
  require("input_size", options.input_size, 0);
  require("output_size", options.output_size, 1);
  require("state_size", options.state_size, 0);
  require("scratch_size", options.scratch_size, 0);
  require("batch_size", options.batch_size, 1);
  require("queue_size", options.queue_size, 1);
  // Beyond this, sizes in bytes could overflow before an allocation refuses them.
  constexpr double most_bytes = 0x1p50;
  const auto fits = [](Index records, Index size, Index bytes) {
    return static_cast<double>(records) * (static_cast<double>(size) + 1) <
           most_bytes / static_cast<double>(bytes);
  };
  if (!fits(options.queue_size, options.input_size, element.input) ||
      !fits(options.queue_size, options.output_size, element.output) ||
      !fits(options.queue_size, options.scratch_size, element.scratch) ||
      !fits(options.channels, options.state_size, element.state)) {
    throw MemoryError(fmt::format(
        "not enough memory: the batcher '{}' needs more than a petabyte; use smaller sizes",
        label));
  }
}

// Copies are quickest in whole cache lines.
RecordSizes record_sizes(const BatcherOptions& options, const RecordSizes& element) {
  const auto in_lines = [](Index bytes) { return divide_up(bytes, 128) * 128; };
  return {in_lines(Index{sizeof(ItemHeader)} + options.input_size * element.input),
          in_lines(options.output_size * element.output), options.state_size * element.state,
          options.scratch_size * element.scratch};
}

// A rank that has no share of the arrays may still submit items.
std::vector<double> local_balance(const Group& group) {
  std::vector<double> weights(group.size());
  const std::vector<DeviceId> local = group.local_devices();
  const bool has_share = std::ranges::any_of(
      local, [&](DeviceId device) { return group.balance()[device.index] > 0; });
  for (const DeviceId device : local) {
    weights[device.index] = has_share ? group.balance()[device.index] : 1;
  }
  return weights;
}

}  // namespace

BatcherState::BatcherState(const Group& group, const std::string& label,
                           const BatcherOptions& options, const RecordSizes& element,
                           const AnyFunctor& function, const Bind& bind)
    : group_(group), label_(label), options_(options) {
  require_valid(label, options, element);
  Internals::state(group)->require_outside_step("makes the batcher", label);
  partition_ = Partition(options.channels, local_balance(group));
  const Launch launch(group, label, Launch::Kind::per_device, {}, function);
  // The dispatchers' queues know nothing of the work that fills the tables.
  group.fence();
  for (const DeviceId device : Internals::state(group)->ids()) {
    const Interval channels = partition_.rows_of(device);
    dispatchers_.emplace_back();
    if (channels.empty()) continue;
    const Segment segment{{device}, {}};
    for (Access& table : launch.accesses(segment)) {
      if (table.usage != Usage::read) {
        throw UsageError(fmt::format(
            "the batcher '{}' holds a write view, and the group cannot wait for its writes; write "
            "to an item's state or output",
            label));
      }
      tables_.push_back(std::move(table));
    }
    BatcherPlan plan{label, options, record_sizes(options, element), channels,
                     bind(launch, segment)};
    plan.options.batch_size =
        std::min({options.batch_size, options.queue_size,
                  options.state_size > 0 ? channels.size() : options.batch_size});
    dispatchers_.back() = std::make_unique<Dispatcher>(group.subgroup({device}), std::move(plan));
  }
}

BatcherState::~BatcherState() = default;

DeviceId BatcherState::device_of(Index channel) const {
  if (channel < 0 || channel >= options_.channels) {
    throw UsageError(fmt::format("the batcher '{}' has no channel {}; use 0 to {}", label_, channel,
                                 options_.channels - 1));
  }
  return partition_.owner_of(channel);
}

Index BatcherState::batches() const {
  Index total = 0;
  for (const auto& dispatcher : dispatchers_) total += dispatcher ? dispatcher->batches() : 0;
  return total;
}

}  // namespace pk::detail
