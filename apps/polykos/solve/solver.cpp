#include <algorithm>
#include <chrono>
#include <thread>

#include <polykos/solve/attempts.hpp>
#include <polykos/solve/result_store.hpp>
#include <polykos/solve/solver.hpp>
#include <polykos/solve/spreading.hpp>

namespace pk::solve::detail {
namespace {

Status status_of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const Unsuitable& unsuitable) {
    return unsuitable.status();
  } catch (const InputError&) {
    return Status::unreadable;
  } catch (const MemoryError&) {
    return Status::out_of_memory;
  } catch (const std::bad_alloc&) {
    return Status::out_of_memory;
  } catch (...) {
    return Status::failed;
  }
}

// Only the rank that met an unsuitable matrix knows what was wrong with it.
std::vector<Status> statuses_of(const Ranks& ranks, const FarmReport& report) {
  std::vector<Status> statuses;
  statuses.reserve(report.failures.size());
  for (const auto& failure : report.failures) statuses.push_back(status_of(failure.error));
  const std::vector<Status> all = ranks.all_gather<Status>(statuses);
  for (std::size_t k = 0; k < all.size(); ++k) {
    if (all[k] != Status::unreadable) statuses[k % statuses.size()] = all[k];
  }
  return statuses;
}

FarmOptions farm_options(const Group& group, Index systems) {
  // Simulated devices take turns on one CPU, so more in flight would only cost memory.
  if (group.is_simulated()) return {.workers_per_device = 2};
  const auto cpus = static_cast<int>(std::thread::hardware_concurrency());
  FarmOptions options{.loaders = std::clamp(cpus / 2, 1, 8)};
  // So many systems must be small, and then a device solves them faster than four workers copy
  // them.
  const auto devices = static_cast<int>(group.local_devices().size());
  if (systems >= Index{256} * group.size()) {
    options.workers_per_device = std::clamp(3 * cpus / 4 / std::max(devices, 1), 4, 12);
  }
  return options;
}

}  // namespace

// A simulated device runs one team at a time, so it takes fewer systems at once.
Solver::Solver(const Group& group) : group_(group), share_factor_(group.is_simulated() ? 16 : 1) {}

Farm& Solver::farm_for(Index systems) {
  FarmOptions options = farm_options(group_, systems);
  options.stores_on_own_rank = true;
  return farms_.try_emplace(options.workers_per_device, group_, options).first->second;
}

Result Solver::run(const Sources& sources, const Options& given, io::Writer* output) {
  Options options = given;
  options.settings.is_only_system = sources.size() == 1;
  Result result{std::vector<Outcome>(sources.size())};
  const Ranks& ranks = group_.ranks();
  sources.require_same_on(ranks);
  ResultStore store(group_, sources, options, output, result);
  const std::vector<Index> left = store.restore();
  Farm& farm = farm_for(std::ssize(left));
  const auto start = std::chrono::steady_clock::now();
  Spreading spreading(group_, sources, options, store, result);
  const std::vector<Index> tasks = spreading.run(left);
  farm.on_message(std::bind_front(&ResultStore::take_message, &store));
  const FarmReport report = farm.run_joined(
      std::ssize(tasks),
      [&](Index turn) {
        Problem problem(sources.read_system(tasks[turn]), options.settings);
        problem.tried = spreading.unconverged(tasks[turn]);
        return problem;
      },
      [&](const Problem& problem) { return std::min(problem.share() * share_factor_, 1.0); },
      [&](Worker& worker, std::span<Problem* const> problems) {
        return solve_on(worker, problems, options.settings);
      },
      [&](Index turn, const Solution& solution) { store.deliver(farm, tasks[turn], solution); });
  const std::vector<Status> statuses = statuses_of(ranks, report);
  for (std::size_t k = 0; k < statuses.size(); ++k) {
    const FarmReport::Failure& failure = report.failures[k];
    result.outcomes[tasks[failure.task]] = {.status = statuses[k], .message = failure.message};
  }
  result.interrupted = result.interrupted || report.interrupted;
  store.finish();
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

}  // namespace pk::solve::detail
