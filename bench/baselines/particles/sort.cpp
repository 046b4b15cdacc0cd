#include <cub/device/device_radix_sort.cuh>

#include "baselines/common/cub_call.hpp"
#include "baselines/common/kokkos_support.hpp"
#include "baselines/particles/particles.hpp"

namespace pk::bench {

/// With double buffers, which is CUB's fastest way.
class CubSort final : public OnKokkos<SortRival> {
 public:
  explicit CubSort(int pairs)
      : pairs_(pairs),
        memory_(allocate_on_device<std::uint32_t>(std::size_t{4} * pairs)),
        keys_(memory_.get(), memory_.get() + pairs),
        values_(keys_.Alternate() + pairs, keys_.Alternate() + std::size_t{2} * pairs),
        sort_("DeviceRadixSort::SortPairs", [this](void* scratch, std::size_t& bytes) {
          return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys_, values_, pairs_, 0, 32,
                                                 space().cuda_stream());
        }) {}

  void unsort() override {
    std::uint32_t* keys = keys_.Current();
    std::uint32_t* values = values_.Current();
    Kokkos::parallel_for(
        "rival::unsort", pairs_, KOKKOS_LAMBDA(int i) {
          keys[i] = unsorted_key(i);
          values[i] = i;
        });
    space().fence("rival::unsort");
  }

  std::uint64_t digest() override {
    const std::uint32_t* keys = keys_.Current();
    const std::uint32_t* values = values_.Current();
    std::uint64_t total = 0;
    Kokkos::parallel_reduce(
        "rival::digest", pairs_,
        KOKKOS_LAMBDA(int i, std::uint64_t& sum) { sum += pair_digest(i, keys[i], values[i]); },
        total);
    return total;
  }

 private:
  void issue() override { sort_.issue(); }

  int pairs_;
  DeviceBuffer<std::uint32_t> memory_;
  cub::DoubleBuffer<std::uint32_t> keys_;
  cub::DoubleBuffer<std::uint32_t> values_;
  CubCall sort_;
};

std::shared_ptr<SortRival> make_cub_sort(Index pairs) {
  return std::make_shared<CubSort>(narrow_count(pairs));
}

}  // namespace pk::bench
