#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>
#include <thread>

#include "baselines/solve/cpu_cg.hpp"
#include "baselines/solve/solve.hpp"

namespace pk::bench {
namespace {

template <class Solve>
void on_all_cores(std::size_t systems, const Solve& solve) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    CpuCg solver;
    for (std::size_t k = next++; k < systems; k = next++) solve(solver, k);
  };
  std::vector<std::future<void>> threads(std::max(1U, std::thread::hardware_concurrency()));
  for (std::future<void>& thread : threads) thread = std::async(std::launch::async, work);
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace

void cpu_solve(const Matrices& matrices, Solutions& solutions) {
  solutions.resize(matrices.size());
  on_all_cores(matrices.size(), [&](CpuCg& solver, std::size_t k) {
    solutions[k] = solver.solve(*matrices[k], solve_rtol);
  });
}

void cpu_solve(const std::filesystem::path& input, const std::filesystem::path& output) {
  const io::CsrFile systems(input.native());
  io::Writer writer(output, io::Writer::Mode::replace);
  std::mutex writing;
  on_all_cores(systems.names().size(), [&](CpuCg& solver, std::size_t k) {
    const std::string& name = systems.names()[k];
    const std::vector<double> x = solver.solve(systems.read(name), solve_rtol);
    const std::lock_guard lock(writing);
    writer.write<double>(name + "/x", x);
  });
  writer.commit();
}

}  // namespace pk::bench
