// Independent sparse systems the naive way: each thread calls cuSPARSE and cuBLAS, waits for every
// scalar, and reads and writes its own files while its GPU stands still. SIZE counts the systems,
// of a million unknowns each, and each device gets one thread.
// With --fixed, each device gets several, so that one solves while the others read and write.
#include "baselines/solve/solve.hpp"

#include <cstdlib>
#include <stdexcept>
#include <string>

#include "naive/program.hpp"

namespace {

namespace fs = std::filesystem;
using namespace pk::bench;

constexpr int fixed_threads_per_device = 4;

class TemporaryFolder {
 public:
  TemporaryFolder() : name_(fs::temp_directory_path() / "polykos-naive-XXXXXX") {
    if (mkdtemp(name_.data()) == nullptr) throw std::runtime_error("cannot create " + name_);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(name_, ignored);
  }

  fs::path operator/(const char* file) const { return fs::path(name_) / file; }

 private:
  std::string name_;
};

void solve(const Request& request) {
  const TemporaryFolder folder;
  write_large_systems(folder / "systems.h5", request.size);
  const int threads = request.devices * (request.is_fixed ? fixed_threads_per_device : 1);
  const SolveTally tally =
      naive_solve(folder / "systems.h5", folder / "solutions.h5", threads, request.gpus);
  WorkTimer::print(tally.seconds);
  const double residual = worst_residual(folder / "systems.h5", folder / "solutions.h5");
  std::printf("systems: %d\n%.0f iterations/s, largest residual %.3g\n", tally.systems,
              static_cast<double>(tally.iterations) / tally.seconds, residual);
  // CG stops on its recurrence, from which the true residual drifts a little.
  if (residual > 1.01 * solve_rtol) throw std::runtime_error("a solution is wrong");
}

}  // namespace

int main(int argc, char** argv) { return run_program(argc, argv, 12, 1, solve); }
