#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <thread>
#include <utility>

#include <polykos/farm/detail/coordinator.hpp>
#include <polykos/farm/detail/shared_report.hpp>
#include <polykos/farm/detail/task_queues.hpp>
#include <polykos/farm/detail/worker_state.hpp>
#include <polykos/farm/farm.hpp>
#include <polykos/farm/interrupt.hpp>
#include <polykos/support/error.hpp>
#include <polykos/support/thread.hpp>

namespace pk {
namespace {

using namespace detail;

constexpr int most_threads = 64;

void require_thread_count(std::string_view name, int count) {
  if (count >= 1 && count <= most_threads) return;
  throw UsageError(
      fmt::format("a farm's {} must be from 1 to {}, not {}", name, most_threads, count));
}

void require_fit_for_ranks(const Group& group, Index count, bool can_store) {
  if (!can_store) {
    throw UsageError(
        "a farm on several ranks cannot send this result to rank 0; return a number, a vector or a "
        "span of plain values, or specialise pk::Shipping for it");
  }
  // The group's own messages must be out of the way.
  group.fence();
  const Index least = group.ranks().all_reduce(count, std::ranges::min);
  const Index most = group.ranks().all_reduce(count, std::ranges::max);
  if (least == most) return;
  throw UsageError(fmt::format(
      "one rank gave a farm {} tasks and another {}; give all the same number", least, most));
}

/// The loaders' and workers' loops for one run.
class Run {
 public:
  Run(TaskQueues& queues, const FarmStages& stages, bool stop_on_interrupt)
      : queues_(queues), stages_(stages) {
    if (stop_on_interrupt) interrupt_.emplace();
  }

  void load() {
    while (const std::optional<Index> number = queues_.next_to_load()) {
      queues_.post_input(load_task(*number));
    }
  }

  void compute(int index, WorkerState& worker) {
    worker.group().place_this_thread({});
    while (std::optional<Round> round = queues_.next_to_compute(index)) {
      try {
        worker.begin_task(round->outbox, queues_.is_stopping());
        const std::vector<FarmTask> inputs = std::exchange(round->tasks, {});
        if (!look_for_interrupt()) compute_tasks(worker, inputs, round->tasks);
      } catch (...) {
        queues_.stop(std::current_exception());
      }
      queues_.post_results(std::move(*round));
    }
  }

  bool look_for_interrupt() {
    const bool has_fired = interrupt_ && interrupt_->has_fired();
    if (has_fired) queues_.stop();
    return has_fired;
  }

 private:
  std::optional<FarmTask> load_task(Index number) {
    try {
      FarmTask task{number};
      stages_.load(task);
      if (task.share > 0 && task.share <= 1) return task;
      throw UsageError(
          fmt::format("a task's share must be above 0 and at most 1, not {}", task.share));
    } catch (...) {
      queues_.note_failure(number, std::current_exception());
      return std::nullopt;
    }
  }

  // Throws only if the GPU has failed, which no later task could survive.
  void compute_tasks(WorkerState& state, std::span<const FarmTask> tasks,
                     std::vector<FarmTask>& finished) {
    auto worker = Internals::make<Worker>(state);
    std::vector<std::shared_ptr<void>> results;
    try {
      results = stages_.compute(worker, tasks);
      worker.fence();
      if (results.size() != tasks.size()) {
        throw UsageError(fmt::format("compute returned {} results for {} inputs; give one for each",
                                     results.size(), tasks.size()));
      }
    } catch (const Abandoned&) {
      return settle(state);
    } catch (...) {
      settle(state);
      if (tasks.size() == 1) return queues_.note_failure(tasks[0].number, std::current_exception());
      for (const FarmTask& task : tasks) {
        state.memory().reset();
        if (!queues_.is_stopping()) compute_tasks(state, {&task, 1}, finished);
      }
      return;
    }
    for (std::size_t k = 0; k < tasks.size(); ++k) {
      finished.push_back({tasks[k].number, tasks[k].share, std::move(results[k])});
    }
  }

  // A failed task's work must end before its memory is used again.
  static void settle(WorkerState& state) {
    try {
      state.group().fence();
    } catch (const UsageError&) {
      // A kernel's wrong index, which is the task's fault and leaves the device sound.
      return;
    }
  }

  TaskQueues& queues_;
  const FarmStages& stages_;
  std::optional<InterruptWatch> interrupt_;
};

}  // namespace

Farm::Farm(const Group& group, const FarmOptions& options) : group_(group), options_(options) {
  require_thread_count("workers_per_device", options.workers_per_device);
  require_thread_count("loaders", options.loaders);
  const std::vector<DeviceId> devices = group.local_devices();
  for (int round = 0; round < options.workers_per_device; ++round) {
    for (const DeviceId device : devices) {
      workers_.push_back(std::make_unique<WorkerState>(group, device));
    }
  }
}

Farm::Farm(Farm&&) noexcept = default;
Farm& Farm::operator=(Farm&&) noexcept = default;
Farm::~Farm() = default;

Collector& Farm::collector_for(Index subject) const {
  if (collector_ != nullptr && subject >= 0) return *collector_;
  throw UsageError(
      "a farm's tell and ask are for `store` under stores_on_own_rank, with a subject of 0 or "
      "more");
}

void Farm::tell(Index subject, Ranks::Bytes bytes) {
  collector_for(subject).tell(subject, std::move(bytes));
}

Index Farm::ask(Index subject, Ranks::Bytes bytes) {
  return collector_for(subject).ask(subject, std::move(bytes));
}

FarmReport Farm::run_stages(Index count, const FarmStages& stages) {
  if (workers_.empty()) throw UsageError("a farm was used after a move; make a new one");
  if (count < 0) throw UsageError(fmt::format("a farm cannot run {} tasks", count));
  const int workers = static_cast<int>(workers_.size());
  const Ranks& ranks = group_.ranks();
  if (ranks.size() > 1)
    require_fit_for_ranks(group_, count, options_.stores_on_own_rank || stages.pack);
  TaskQueues queues(ranks.rank() == 0 ? std::optional(count) : std::nullopt,
                    workers / options_.workers_per_device, workers);
  Run run(queues, stages, options_.stop_on_interrupt);
  FarmReport report;
  std::vector<std::jthread> threads;
  try {
    for (int loader = 0; loader < options_.loaders; ++loader) {
      threads.push_back(start_thread("a farm's loader", [&] { run.load(); }));
    }
    for (int worker = 0; worker < workers; ++worker) {
      threads.push_back(
          start_thread("a farm's worker", [&, worker] { run.compute(worker, *workers_[worker]); }));
    }
    Coordinator coordinator(queues, stages, ranks, count,
                            options_.stores_on_own_rank ? &handler_ : nullptr);
    if (options_.stores_on_own_rank) collector_ = &coordinator.collector();
    report.stored = coordinator.run([&] { run.look_for_interrupt(); });
    collector_ = nullptr;
  } catch (...) {
    collector_ = nullptr;
    queues.stop();
    throw;
  }
  threads.clear();
  report.failures = queues.failures();
  report.interrupted = run.look_for_interrupt();
  share_report(ranks, report);
  if (!report.failures.empty() && report.failures.front().task == TaskQueues::whole_run) {
    std::rethrow_exception(report.failures.front().error);
  }
  return report;
}

}  // namespace pk
