#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <polykos/farm/collector.hpp>
#include <polykos/farm/interrupt.hpp>
#include <polykos/farm/shipping.hpp>
#include <polykos/farm/worker.hpp>

namespace pk {

/// How a Farm spreads its work over threads and ranks.
struct FarmOptions {
  /// The tasks in flight on each device, so that one's copies and waits hide behind the others.
  int workers_per_device = 4;
  /// With more than one, `load` is called from several threads at once.
  int loaders = 1;
  /// Whether Ctrl-C stops a run, instead of reaching the program's own handler.
  bool stop_on_interrupt = true;
  /// Whether `store` runs on the rank that computed the result, so that no result travels. All
  /// ranks give the same. `io::SharedOutput` lets them store into one file.
  bool stores_on_own_rank = false;
};

/// What became of a run's tasks.
struct FarmReport {
  /// A task that has no result.
  struct Failure {
    Index task = 0;       ///< Its number.
    std::string message;  ///< The error's.
    /// From another rank, it is the nearest of the library's errors.
    std::exception_ptr error;
  };

  /// How many results were stored, on all ranks together.
  Index stored = 0;
  /// The tasks whose `load` or `compute` threw, in order.
  std::vector<Failure> failures;
  /// After Ctrl-C, some tasks may be neither stored nor failed.
  bool interrupted = false;
};

namespace detail {

struct FarmTask {
  Index number = 0;
  double share = 1;
  /// The input, and later the result.
  std::shared_ptr<void> value{};
};

struct FarmStages {
  std::function<void(FarmTask&)> load;
  std::function<std::vector<std::shared_ptr<void>>(Worker&, std::span<const FarmTask>)> compute;
  std::function<void(const FarmTask&)> store;
  /// Both are empty for a result that cannot travel.
  std::function<Ranks::Bytes(const FarmTask&)> pack;
  std::function<void(Index, std::span<const std::byte>)> store_packed;
};

}  // namespace detail

/// Runs independent tasks of unknown cost, each on the device that has the least to do. Its workers
/// keep their handles and memory from run to run. One thread at a time may use a farm.
///
/// Where the group spans ranks, each task is loaded and computed by one that is free, and stored by
/// rank 0, for which its result needs `Shipping`; or see `FarmOptions::stores_on_own_rank`. Rank 0
/// hands out the tasks' numbers: one at a time, or on 16 ranks or more in short runs while many are
/// left. Every rank gets the same report, or throws.
class Farm {
 public:
  /// Makes workers for this rank's devices. Throws UsageError for a count of threads outside 1
  /// to 64.
  explicit Farm(const Group& group, const FarmOptions& options = {});
  Farm(Farm&&) noexcept;
  Farm& operator=(Farm&&) noexcept;
  ~Farm();

  /// Takes tasks 0 to `count` - 1 through three stages that overlap, and waits:
  /// - `load(task)` returns an input. It runs on a thread of its own, a bounded way ahead.
  /// - `compute(worker, input)` queues work and returns a result. It runs on every worker at once.
  /// - `store(task, result)` runs on this thread, in the order in which results arrive.
  ///
  /// A task whose `load` or `compute` throws fails alone. If `store` throws or a GPU fails, the
  /// farm stops and throws that. After Ctrl-C, no task starts, and those that finish are stored.
  template <class Load, class Compute, class Store>
  FarmReport run(Index count, const Load& load, const Compute& compute, const Store& store) {
    using Input = std::invoke_result_t<Load, Index>;
    const auto compute_one = [&](Worker& worker, std::span<Input* const> inputs) {
      std::vector<std::invoke_result_t<Compute, Worker&, Input&>> results;
      results.push_back(compute(worker, *inputs.front()));
      return results;
    };
    const auto whole = [](const Input& /*input*/) { return 1.0; };
    return run_joined(count, load, whole, compute_one, store);
  }

  /// Like `run`, for tasks that may be too small to fill a device. `share(input)`, above 0 and at
  /// most 1, says how much of a worker a task takes. `compute(worker, inputs)` gets a span of
  /// pointers to as many loaded inputs as fit, and returns a vector with a result for each. No task
  /// waits for company. If `compute` throws, it is tried again on each of those inputs alone.
  template <class Load, class Share, class Compute, class Store>
  FarmReport run_joined(Index count, const Load& load, const Share& share, const Compute& compute,
                        const Store& store) {
    using Input = std::invoke_result_t<Load, Index>;
    using Inputs = std::span<Input* const>;
    using Result = typename std::invoke_result_t<Compute, Worker&, Inputs>::value_type;
    detail::FarmStages stages;
    stages.load = [&](detail::FarmTask& task) {
      const auto input = std::make_shared<Input>(load(task.number));
      task.share = share(std::as_const(*input));
      task.value = input;
    };
    stages.compute = [&](Worker& worker, std::span<const detail::FarmTask> tasks) {
      std::vector<Input*> inputs;
      for (const auto& task : tasks) inputs.push_back(static_cast<Input*>(task.value.get()));
      std::vector<std::shared_ptr<void>> results;
      for (auto&& result : compute(worker, Inputs(inputs))) {
        results.push_back(std::make_shared<Result>(std::move(result)));
      }
      return results;
    };
    stages.store = [&](const detail::FarmTask& task) {
      store(task.number, *static_cast<Result*>(task.value.get()));
    };
    if constexpr (detail::Shippable<Result>) {
      stages.pack = [](const detail::FarmTask& task) {
        return Shipping<Result>::pack(*static_cast<const Result*>(task.value.get()));
      };
      stages.store_packed = [&store](Index task, std::span<const std::byte> bytes) {
        Result result = Shipping<Result>::unpack(bytes);
        store(task, result);
      };
    }
    return run_stages(count, stages);
  }

  /// With `stores_on_own_rank`: sets what takes the messages of `tell` and `ask`. It runs on rank
  /// 0, on the thread of `store`. If it throws, the farm stops as if `store` had.
  void on_message(Collector::Handler handler) { handler_ = std::move(handler); }
  /// Within such a `store`: sends rank 0 a message, whose subject is not negative.
  void tell(Index subject, Ranks::Bytes bytes);
  /// The same, and waits for the handler's answer. That is -1 once a store has failed on rank 0.
  Index ask(Index subject, Ranks::Bytes bytes = {});

 private:
  Collector& collector_for(Index subject) const;
  FarmReport run_stages(Index count, const detail::FarmStages& stages);

  Group group_;
  FarmOptions options_;
  std::vector<std::unique_ptr<detail::WorkerState>> workers_;
  Collector::Handler handler_;
  /// Set during a run that stores on each rank.
  Collector* collector_ = nullptr;
};

}  // namespace pk
