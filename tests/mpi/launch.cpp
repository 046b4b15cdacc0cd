#include "mpi/launch.hpp"

namespace pk::test {

namespace {

/// Whether the command was built with this MPI, and `mpirun` is its launcher.
bool is_mpi(const std::string& library, const std::string& starter) {
  return run_program("polykos", {"--version"}).out.find(library) != std::string::npos &&
         run_program("polykos", {}, {"mpirun", "--version"}).out.find(starter) != std::string::npos;
}

}  // namespace

bool has_mpich() {
  static const bool is_usable = is_mpi("MPICH", "HYDRA");
  return is_usable;
}

bool has_mpi() {
  static const bool is_usable = is_mpi("Open MPI", "Open MPI") || has_mpich();
  return is_usable;
}

Words launcher(int ranks, Transport transport) {
  if (has_mpich()) {
    // Over UCX's TCP, MPICH 4.0 sometimes hangs in MPI_Finalize. Its path between machines is
    // taken over System V memory instead, which needs no file either.
    const std::string is_remote = transport == Transport::loopback_tcp ? "1" : "0";
    return Words{"env", "OMP_NUM_THREADS=1", "MPIEXEC_TIMEOUT=120", "UCX_TLS=self,sysv",
                 "MPIR_CVAR_NOLOCAL=" + is_remote} +
           Words{"mpirun", "-launcher", "fork", "-localhost", "127.0.0.1"} +
           Words{"-hosts", "127.0.0.1", "-np", std::to_string(ranks)};
  }
  const std::string layers = transport == Transport::shared_memory ? "self,vader" : "self,tcp";
  // Ranks outnumber the cores, and OpenMP's spinning threads would starve each other.
  Words words{"env",
              "OMP_NUM_THREADS=1",
              "mpirun",
              "--allow-run-as-root",
              "--oversubscribe",
              "--bind-to",
              "none",
              "--quiet",
              "--timeout",
              "120"};
  for (const Words& setting : {Words{"pml", "ob1"},
                               {"btl", layers},
                               {"btl_tcp_if_include", "lo"},
                               {"oob_tcp_if_include", "lo"},
                               {"btl_vader_single_copy_mechanism", "none"}}) {
    words = words + Words{"--mca"} + setting;
  }
  return words + Words{"-np", std::to_string(ranks)};
}

// `env` takes its assignments first, and then a command.
Outcome run_ranks(int ranks, const std::string& name, const Words& arguments, Transport transport,
                  const Words& environment) {
  return run_program(name, arguments, environment + launcher(ranks, transport));
}

}  // namespace pk::test
