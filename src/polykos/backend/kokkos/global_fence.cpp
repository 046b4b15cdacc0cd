// Makes Kokkos::fence() wait for simulated devices, as it does for GPUs. Kokkos has no supported
// way to add to a fence, so this file, and no other, uses its internal list of back ends.
#include <Kokkos_Core.hpp>
#include <memory>
#include <mutex>
#include <ostream>
#include <string>

#if KOKKOS_VERSION >= 30700
#define KOKKOS_IMPL_PUBLIC_INCLUDE
#include <impl/Kokkos_ExecSpaceManager.hpp>
#undef KOKKOS_IMPL_PUBLIC_INCLUDE
#endif

#include <polykos/backend/host/simulated_backend.hpp>
#include <polykos/backend/kokkos/detail/global_fence.hpp>

namespace pk::detail {
namespace {

#if KOKKOS_VERSION >= 30700
struct SimulatedDevices final : Kokkos::Impl::ExecSpaceBase {
  void initialize(const Kokkos::InitializationSettings& /*settings*/) override {}
  void finalize() override {}
  void static_fence(const std::string& /*label*/) override { finish_simulated_work(); }
  void print_configuration(std::ostream& /*stream*/, bool /*verbose*/) override {}
};
#else
struct SimulatedDevices final : Kokkos::Impl::ExecSpaceInitializerBase {
  void initialize(const Kokkos::InitArguments& /*arguments*/) override {}
  void finalize(bool /*all_spaces*/) override {}
  void fence() override { finish_simulated_work(); }
#if KOKKOS_VERSION >= 30500
  void fence(const std::string& /*label*/) override { finish_simulated_work(); }
#endif
  void print_configuration(std::ostream& /*stream*/, bool /*verbose*/) override {}
};
#endif

}  // namespace

void join_global_fence() {
  static std::once_flag once;
  std::call_once(once, [] {
    // Kokkos fences in the order of these names.
    Kokkos::Impl::ExecSpaceManager::get_instance().register_space_factory(
        "000_Polykos", std::make_unique<SimulatedDevices>());
  });
}

}  // namespace pk::detail
