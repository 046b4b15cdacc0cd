#include <polykos/backend/mpi/link.hpp>
#include <polykos/mpi.hpp>

namespace pk {

Ranks ranks_of(MPI_Comm communicator) {
  return detail::Internals::make<Ranks>(detail::mpi::join(communicator));
}

}  // namespace pk
