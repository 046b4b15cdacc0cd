#pragma once

#include <mpi.h>

#include <polykos/comm/ranks.hpp>

namespace pk {

/// The ranks of a duplicate of your communicator, for `GroupOptions::ranks`. All of them call it
/// together. Let it and its groups go before MPI_Finalize. Batchers, farms and checkpoints call MPI
/// from threads of their own, one at a time, so they need MPI_THREAD_SERIALIZED, or
/// MPI_THREAD_MULTIPLE if you call MPI meanwhile.
Ranks ranks_of(MPI_Comm communicator);

}  // namespace pk
