#pragma once

#include <Kokkos_Core.hpp>

#include <polykos/backend/detail/space.hpp>
#include <polykos/backend/kokkos/detail/block_tuner.hpp>

namespace pk {

#ifdef KOKKOS_ENABLE_CUDA
using ExecutionSpace = Kokkos::Cuda;
using MemorySpace = Kokkos::CudaSpace;
#else
/// The kind of Kokkos execution space that every device has. With CUDA, it is `Kokkos::Cuda`.
using ExecutionSpace = Kokkos::DefaultHostExecutionSpace;
/// Where the devices keep their arrays. With CUDA, it is `Kokkos::CudaSpace`.
using MemorySpace = Kokkos::HostSpace;
#endif

namespace detail {

class KokkosSpace final : public Space {
 public:
  explicit KokkosSpace(const ExecutionSpace& instance) : instance_(instance) {}
  const ExecutionSpace& instance() const { return instance_; }

  void copy(const std::string& label, void* to, const void* from, std::size_t bytes) const override;
  void copy_by_kernel(const std::string& label, void* to, const void* from,
                      std::size_t bytes) const override;
  void copy_boxes(const std::string& label, std::span<const PlacedBox> boxes) const override;
  void zero(const std::string& label, void* to, std::size_t bytes) const override;

  BlockTuner& tuner() const { return tuner_; }

 private:
  ExecutionSpace instance_;
  mutable BlockTuner tuner_;
};

inline const ExecutionSpace& instance_of(const Space& space) {
  return static_cast<const KokkosSpace&>(space).instance();
}

}  // namespace detail
}  // namespace pk
