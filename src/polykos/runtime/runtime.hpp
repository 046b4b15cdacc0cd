#pragma once

#include <memory>
#include <string>

#include <polykos/runtime/group.hpp>

namespace pk {

namespace detail {
class DefaultGroup;
class Session;
class Tracer;
}  // namespace detail

/// Starts Kokkos unless the caller has, and makes groups. If it started Kokkos, then Kokkos ends
/// when the runtime and all its groups and arrays are gone. A caller who started Kokkos must let
/// them go before Kokkos::finalize. Under `mpirun` or `srun` it starts MPI too, unless the caller
/// has; only rank 0 then keeps its standard output. In a CUDA build without a GPU, it throws
/// DeviceError.
class Runtime {
 public:
  explicit Runtime(GroupOptions defaults = {});
  /// Takes the flags of GroupOptions, such as `--devices 4`, out of the arguments, then lets Kokkos
  /// take its own. Nothing after `--` is touched.
  Runtime(int& argc, char** argv);

  /// A new group with the default options.
  Group devices() const { return devices(defaults_); }
  /// A new group of this many devices, with the default options otherwise.
  Group devices(int count) const;
  Group devices(const GroupOptions& options) const;
  /// The processes that its groups span by default.
  const Ranks& ranks() const { return ranks_; }
  /// The options that it was made with, or that it took from the arguments.
  const GroupOptions& defaults() const { return defaults_; }

 private:
  void start(int& argc, char** argv);

  GroupOptions defaults_;
  Ranks ranks_;
  std::shared_ptr<detail::Tracer> tracer_;
  std::shared_ptr<detail::Session> session_;
  std::shared_ptr<detail::DefaultGroup> default_group_;
};

/// "cuda" or "host". A host build has simulated devices, and a CUDA build has GPUs and slices.
std::string backend_name();
/// For example "Polykos 0.1.0 (Kokkos 5.0.2, CUDA 13.0)".
std::string version_text();

}  // namespace pk
