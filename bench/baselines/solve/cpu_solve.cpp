#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>
#include <thread>

#include "baselines/solve/cpu_cg.hpp"
#include "baselines/solve/solve.hpp"

namespace pk::bench {
namespace {

std::vector<double> solve_on_this_core(const io::CsrMatrix& matrix) {
  thread_local CpuCg solver;
  return solver.solve(matrix, solve_rtol);
}

}  // namespace

void on_all_cores(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&] {
    for (std::size_t k = next++; k < count; k = next++) work(k);
  };
  std::vector<std::future<void>> threads(std::max(1U, std::thread::hardware_concurrency()));
  for (std::future<void>& thread : threads) thread = std::async(std::launch::async, take_turns);
  for (std::future<void>& thread : threads) thread.get();
}

void cpu_solve(const Matrices& matrices, Solutions& solutions) {
  solutions.resize(matrices.size());
  on_all_cores(matrices.size(),
               [&](std::size_t k) { solutions[k] = solve_on_this_core(*matrices[k]); });
}

void cpu_solve(const std::filesystem::path& input, const std::filesystem::path& output) {
  const io::CsrFile systems(input.native());
  io::Writer writer(output, io::Writer::Mode::replace);
  std::mutex writing;
  on_all_cores(systems.names().size(), [&](std::size_t k) {
    const std::string& name = systems.names()[k];
    const std::vector<double> x = solve_on_this_core(systems.read(name));
    const std::lock_guard lock(writing);
    writer.write<double>(name + "/x", x);
  });
  writer.commit();
}

}  // namespace pk::bench
