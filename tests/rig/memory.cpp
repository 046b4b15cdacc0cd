// Each GPU's memory lies in its own part of the address space, so an address tells its GPU.

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>

#include "rig.hpp"

namespace pk::rig {
namespace {

/// Memory lies in the upper half of a part, and the origins of views may reach down from there.
constexpr std::size_t part_bytes = std::size_t{1} << 41;
constexpr std::size_t page_bytes = std::size_t{2} << 20;

/// Four parts, and a fifth that is never mapped. It is 0 until the first allocation.
std::atomic<CUdeviceptr> first_part{0};
/// How many bytes of each part have been handed out.
std::atomic<std::size_t> used[gpu_count];

class Heap {
 public:
  /// `twin` is a byte of real memory, whose allocation and release wait and fail as this should.
  void* allocate(int gpu, std::size_t bytes, void* twin) {
    const std::lock_guard lock(mutex_);
    if (first_part == 0) reserve();
    if (bytes > part_bytes / 8) return nullptr;
    const std::size_t room = std::bit_ceil(std::max<std::size_t>(bytes, 512));
    std::vector<CUdeviceptr>& spare = spare_[gpu][room];
    if (spare.empty() && !add_spare(gpu, room)) return nullptr;
    const Block block{room, room < page_bytes ? 0 : (bytes + page_bytes - 1) & -page_bytes, twin};
    const CUdeviceptr address = spare.back();
    if (block.mapped > 0 && !map(address, block.mapped)) return nullptr;
    spare.pop_back();
    blocks_[address] = block;
    return reinterpret_cast<void*>(address);
  }

  cudaError_t release(int gpu, void* memory) {
    const auto address = reinterpret_cast<CUdeviceptr>(memory);
    std::unique_lock lock(mutex_);
    const auto found = blocks_.extract(address);
    lock.unlock();
    if (!found) refuse("memory of " + name_of(gpu) + " is freed that is not allocated");
    const Block& block = found.mapped();
    if (const cudaError_t status = POLYKOS_REAL(cudaFree)(block.twin)) return status;
    if (block.mapped > 0) cuMemUnmap(address, block.mapped);
    lock.lock();
    spare_[gpu][block.room].push_back(address);
    return cudaSuccess;
  }

 private:
  struct Block {
    std::size_t room = 0;
    /// 0 for a block that shares its page, which stays mapped.
    std::size_t mapped = 0;
    void* twin = nullptr;
  };

  // The driver's own choice lies so low that pairs of small integers would look like addresses.
  static void reserve() {
    constexpr std::size_t bytes = (gpu_count + 1) * part_bytes;
    void* vacant = mmap(nullptr, 2 * bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (vacant == MAP_FAILED) refuse("there are no 20 TiB of free addresses");
    munmap(vacant, 2 * bytes);
    const CUdeviceptr wanted = (reinterpret_cast<CUdeviceptr>(vacant) + part_bytes) & -part_bytes;
    CUdeviceptr first = 0;
    if (cuMemAddressReserve(&first, bytes, 0, wanted, 0) != CUDA_SUCCESS) {
      refuse("the driver cannot reserve 10 TiB of addresses");
    }
    first_part = first;
  }

  static bool map(CUdeviceptr address, std::size_t bytes) {
    CUmemAllocationProp kind{};
    kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    kind.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    CUmemGenericAllocationHandle pages{};
    if (cuMemCreate(&pages, bytes, &kind, 0) != CUDA_SUCCESS) return false;
    const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    const bool is_mapped = cuMemMap(address, bytes, 0, pages, 0) == CUDA_SUCCESS &&
                           cuMemSetAccess(address, bytes, &access, 1) == CUDA_SUCCESS;
    cuMemRelease(pages);
    return is_mapped;
  }

  bool add_spare(int gpu, std::size_t room) {
    const std::size_t bytes = std::max(room, page_bytes);
    if (used[gpu] + bytes > part_bytes / 2) return false;
    const CUdeviceptr first = first_part + gpu * part_bytes + part_bytes / 2 + used[gpu];
    if (room < page_bytes && !map(first, bytes)) return false;
    used[gpu] += bytes;
    for (std::size_t at = 0; at < bytes; at += room) spare_[gpu][room].push_back(first + at);
    return true;
  }

  std::mutex mutex_;
  std::map<std::size_t, std::vector<CUdeviceptr>> spare_[gpu_count];
  std::map<CUdeviceptr, Block> blocks_;
};

void require_reach(const void* memory, int gpu) {
  const std::optional<int> owner = owner_of(memory);
  if (!owner || can_address(gpu, *owner)) return;
  refuse(name_of(gpu) + " fills memory of " + name_of(*owner) + " without peer access");
}

}  // namespace

std::optional<int> owner_of(const void* address) {
  const CUdeviceptr offset = reinterpret_cast<CUdeviceptr>(address) - first_part;
  if (first_part == 0 || offset >= gpu_count * part_bytes) return std::nullopt;
  // Anything further from the memory in use is more likely two integers.
  const auto gpu = static_cast<int>(offset / part_bytes);
  const std::size_t reach = used[gpu] + (std::size_t{1} << 30);
  if (offset % part_bytes + reach - part_bytes / 2 >= 2 * reach) return std::nullopt;
  return gpu;
}

const void* out_of_reach(const void* address) {
  const CUdeviceptr offset = reinterpret_cast<CUdeviceptr>(address) - first_part;
  return reinterpret_cast<const void*>(first_part + gpu_count * part_bytes + offset % part_bytes);
}

}  // namespace pk::rig

using namespace pk::rig;

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  const int gpu = open_current_gpu();
  void* twin = nullptr;
  if (const cudaError_t status = POLYKOS_REAL(cudaMalloc)(&twin, 1)) return status;
  *memory = the<Heap>().allocate(gpu, bytes, twin);
  if (*memory != nullptr) return cudaSuccess;
  POLYKOS_REAL(cudaFree)(twin);
  return cudaErrorMemoryAllocation;
}

cudaError_t cudaFree(void* memory) {
  open_current_gpu();
  const std::optional<int> owner = owner_of(memory);
  return owner ? the<Heap>().release(*owner, memory) : POLYKOS_REAL(cudaFree)(memory);
}

cudaError_t cudaHostAlloc(void** memory, std::size_t bytes, unsigned flags) {
  open_current_gpu();
  return POLYKOS_REAL(cudaHostAlloc)(memory, bytes, flags);
}

cudaError_t cudaFreeHost(void* memory) {
  open_current_gpu();
  return POLYKOS_REAL(cudaFreeHost)(memory);
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  open_current_gpu();
  return POLYKOS_REAL(cudaMemGetInfo)(free, total);
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  open_current_gpu();
  const cudaError_t status = POLYKOS_REAL(cudaPointerGetAttributes)(attributes, address);
  if (status == cudaSuccess && attributes->type == cudaMemoryTypeDevice) {
    attributes->device = owner_of(address).value_or(current_gpu());
  }
  return status;
}

// A copy needs no peer access: without it, CUDA goes through the host.
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  open_current_gpu();
  return checked(POLYKOS_REAL(cudaMemcpyAsync)(to, from, bytes, kind, stream));
}

cudaError_t cudaMemset(void* memory, int value, std::size_t bytes) {
  require_reach(memory, open_current_gpu());
  return POLYKOS_REAL(cudaMemset)(memory, value, bytes);
}

cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t bytes, cudaStream_t stream) {
  open_current_gpu();
  require_reach(memory, tags<cudaStream_t>().gpu_of(stream));
  return POLYKOS_REAL(cudaMemsetAsync)(memory, value, bytes, stream);
}
