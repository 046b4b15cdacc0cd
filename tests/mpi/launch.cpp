#include "mpi/launch.hpp"

namespace pk::test {

bool has_mpi() {
  static const bool is_usable =
      run_program("polykos", {"--version"}).out.find("Open MPI") != std::string::npos &&
      run_program("polykos", {}, {"mpirun", "--version"}).out.find("Open MPI") != std::string::npos;
  return is_usable;
}

Words launcher(int ranks, Transport transport) {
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
