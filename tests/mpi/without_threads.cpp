// Preloaded, this makes any MPI one that supports no threads.
#include <mpi.h>

int MPI_Init_thread(int* argc, char*** argv, int /*required*/, int* provided) {
  return PMPI_Init_thread(argc, argv, MPI_THREAD_SINGLE, provided);
}
