#pragma once

#include <string>

#include "workloads/program.hpp"

#define REQUIRE_MPI()       \
  if (!pk::test::has_mpi()) \
  GTEST_SKIP() << "needs a build with MPI, and the mpirun of Open MPI or MPICH"

namespace pk::test {

enum class Transport { shared_memory, loopback_tcp };

bool has_mpi();
bool has_mpich();

/// The words that start so many ranks on this machine, however few cores it has. A job that hangs
/// is ended after two minutes.
Words launcher(int ranks, Transport transport = Transport::shared_memory);

/// Like `run_program`, under that launcher.
Outcome run_ranks(int ranks, const std::string& name, const Words& arguments,
                  Transport transport = Transport::shared_memory, const Words& environment = {});

}  // namespace pk::test
