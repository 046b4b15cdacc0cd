#include <polykos/backend/mpi/world.hpp>

namespace pk::detail {

std::shared_ptr<Communicator> join_world() {
  if (!is_one_of_several()) return nullptr;
  throw UsageError(
      "this process is one of several ranks, but Polykos was built without MPI; build it with "
      "-DPOLYKOS_MPI=ON, or set POLYKOS_MPI=0 to run each process on its own");
}

bool owns_world() { return false; }

Announcement announce_failure(int /*status*/, const std::string& /*message*/) { return {}; }

std::string mpi_library_version() { return "no MPI"; }

}  // namespace pk::detail
