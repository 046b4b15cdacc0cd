#include <fmt/format.h>

#include <cstdlib>
#include <string_view>

#include <polykos/backend/mpi/world.hpp>

namespace pk::detail {

RankEnded::RankEnded(int rank, int status)
    : DeviceError(status != 0
                      ? fmt::format("rank {} failed with exit status {}", rank, status)
                      : fmt::format("rank {} ended while this one waited for it; every rank "
                                    "must make the same calls",
                                    rank)),
      status_(status) {}

bool is_one_of_several() {
  if (const char* wanted = std::getenv("POLYKOS_MPI"); wanted != nullptr && *wanted != '\0') {
    return std::string_view(wanted) != "0";
  }
  // Open MPI's, MPICH's and srun's. SLURM_NTASKS would also be set in the batch script itself.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* count = std::getenv(name)) return std::strtol(count, nullptr, 10) > 1;
  }
  return false;
}

}  // namespace pk::detail
