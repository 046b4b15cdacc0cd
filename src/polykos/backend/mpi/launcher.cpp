#include <fmt/format.h>

#include <cstdlib>

#include <polykos/backend/mpi/world.hpp>
#include <polykos/trace/detail/environment.hpp>

namespace pk::detail {

RankEnded::RankEnded(int rank, int status)
    : DeviceError(status != 0
                      ? fmt::format("rank {} failed with exit status {}", rank, status)
                      : fmt::format("rank {} ended while this one waited for it; every rank "
                                    "must make the same calls",
                                    rank)),
      status_(status) {}

std::optional<LaunchCount> launch_count() {
  if (environment_value("POLYKOS_MPI") == "0") return std::nullopt;
  // Open MPI's, MPICH's and srun's. SLURM_NTASKS would also be set in the batch script itself.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* count = std::getenv(name)) {
      return LaunchCount{name, std::strtol(count, nullptr, 10)};
    }
  }
  return std::nullopt;
}

bool is_one_of_several() {
  if (const std::string wanted = environment_value("POLYKOS_MPI"); !wanted.empty()) {
    return wanted != "0";
  }
  const std::optional<LaunchCount> count = launch_count();
  return count && count->processes > 1;
}

}  // namespace pk::detail
