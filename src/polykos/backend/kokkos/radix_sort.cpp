#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include <polykos/backend/detail/radix_sort.hpp>
#include <polykos/backend/execution_space.hpp>
#include <polykos/support/error.hpp>

#ifdef KOKKOS_ENABLE_CUDA
#include <cub/device/device_radix_sort.cuh>
#endif

namespace pk::detail {
namespace {

#ifdef KOKKOS_ENABLE_CUDA

constexpr Index fixed_sort_room = Index{1} << 18;

template <class Key>
void sort_keys_of_type(const Space& space, const std::string& label, const RadixSort& sort) {
  cub::DoubleBuffer<Key> keys(static_cast<Key*>(sort.keys), static_cast<Key*>(sort.spare_keys));
  cub::DoubleBuffer<std::uint32_t> values(sort.values, sort.spare_values);
  auto bytes = static_cast<std::size_t>(RadixSort::room_bytes(sort.count));
  const auto count = static_cast<std::uint32_t>(sort.count);
  cudaStream_t stream = instance_of(space).cuda_stream();
  const cudaError_t status =
      sort.values == nullptr
          ? cub::DeviceRadixSort::SortKeys(sort.room, bytes, keys, count, 0, sort.key_bits, stream)
          : cub::DeviceRadixSort::SortPairs(sort.room, bytes, keys, values, count, 0, sort.key_bits,
                                            stream);
  if (status != cudaSuccess) {
    throw DeviceError("CUB failed in '" + label + "': " + cudaGetErrorString(status));
  }
  if (keys.selector != 0) {
    space.copy_by_kernel(label, sort.keys, sort.spare_keys, count * sizeof(Key));
  }
  if (values.selector != 0) {
    space.copy_by_kernel(label, sort.values, sort.spare_values, count * sizeof(std::uint32_t));
  }
}

#else

constexpr Index fixed_sort_room = 256;

// Kokkos 3.4 has no stable sort.
template <class Key>
void sort_keys_of_type(const Space& /*space*/, const std::string& /*label*/,
                       const RadixSort& sort) {
  Key* keys = static_cast<Key*>(sort.keys);
  if (sort.values == nullptr) return std::sort(keys, keys + sort.count);
  std::uint32_t* order = sort.spare_values;
  std::iota(order, order + sort.count, 0);
  std::stable_sort(order, order + sort.count,
                   [keys](std::uint32_t a, std::uint32_t b) { return keys[a] < keys[b]; });
  Key* before = static_cast<Key*>(sort.spare_keys);
  std::copy_n(keys, sort.count, before);
  for (Index k = 0; k < sort.count; ++k) {
    keys[k] = before[order[k]];
    order[k] = sort.values[order[k]];
  }
  std::copy_n(order, sort.count, sort.values);
}

#endif

}  // namespace

// CUB takes 1 KiB for each tile, and its tiles have more than 2048 keys.
Index RadixSort::room_bytes(Index count) { return count / 2 + fixed_sort_room; }

void radix_sort(const Space& space, const std::string& label, const RadixSort& sort) {
  if (sort.key_bytes == 4) return sort_keys_of_type<std::uint32_t>(space, label, sort);
  sort_keys_of_type<std::uint64_t>(space, label, sort);
}

}  // namespace pk::detail
