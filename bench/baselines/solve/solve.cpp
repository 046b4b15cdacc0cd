#include "baselines/solve/solve.hpp"

#include <atomic>
#include <chrono>
#include <future>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "baselines/porting/library_cg.hpp"

namespace pk::bench {

SolveTally naive_solve(const std::filesystem::path& input, const std::filesystem::path& output,
                       int threads, int gpus) {
  if (threads < 1 || gpus < 1) {
    throw std::invalid_argument("the threads and the GPUs must each be 1 or more");
  }
  std::vector<LibraryCg> solvers;
  solvers.reserve(threads);
  for (int thread = 0; thread < threads; ++thread) solvers.emplace_back(thread % gpus);

  auto start = std::chrono::steady_clock::now();
  const auto lap = [&] {
    const auto begin = std::exchange(start, std::chrono::steady_clock::now());
    return std::chrono::duration<double>(start - begin).count();
  };
  io::require_distinct(output, input);
  const io::CsrFile systems(input.native());
  io::Writer writer(output, io::Writer::Mode::replace);
  SolveTally tally{.file_seconds = lap()};
  std::atomic<std::size_t> next = 0;
  std::mutex writing;
  const auto work = [&](LibraryCg* solver) {
    for (std::size_t i = next++; i < systems.names().size(); i = next++) {
      const std::string& name = systems.names()[i];
      const LibraryCg::Solution solution = solver->solve(systems.read(name), solve_rtol);
      const std::lock_guard lock(writing);
      writer.write<double>(name + "/x", solution.x);
      ++tally.systems;
      tally.iterations += solution.iterations;
    }
  };

  std::vector<std::future<void>> workers;
  workers.reserve(threads);
  for (LibraryCg& solver : solvers) {
    workers.push_back(std::async(std::launch::async, work, &solver));
  }
  for (std::future<void>& worker : workers) worker.get();
  tally.seconds = lap();
  writer.commit();
  tally.file_seconds += lap();
  return tally;
}

}  // namespace pk::bench
