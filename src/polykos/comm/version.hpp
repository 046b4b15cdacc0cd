#pragma once

#include <string>

namespace pk {

/// Such as "MPI 3.1 (Open MPI v4.1.4)", or "no MPI". It does not start MPI.
std::string mpi_version();

}  // namespace pk
