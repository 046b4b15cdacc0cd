#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <limits>
#include <optional>
#include <string>

#include <polykos/backend/host/host_memory.hpp>

namespace pk::detail {
namespace {

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

// The number after `key` in a file of "key number" lines, or the first number if `key` is empty.
std::optional<std::size_t> read_number(const char* path, const std::string& key = {}) {
  std::ifstream file(path);
  std::string word;
  while (word != key && file >> word) {
  }
  std::size_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

std::size_t room_in_control_group() {
  const auto limit = read_number("/sys/fs/cgroup/memory.max");
  if (!limit) return unlimited;
  // Only anonymous memory counts: the page cache gives way.
  return *limit - std::min(*limit, read_number("/sys/fs/cgroup/memory.stat", "anon").value_or(0));
}

}  // namespace

std::size_t available_host_memory() {
  const auto kibibytes = read_number("/proc/meminfo", "MemAvailable:");
  return std::min(kibibytes ? *kibibytes * 1024 : unlimited, room_in_control_group());
}

bool is_mapped_address(const void* address) {
  const auto page_size = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  const auto page = reinterpret_cast<std::uintptr_t>(address) / page_size * page_size;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return msync(reinterpret_cast<void*>(page), 1, MS_ASYNC) == 0;
}

bool is_constant_address(const void* address) {
  auto wanted = reinterpret_cast<std::uintptr_t>(address);
  const auto holds = [](dl_phdr_info* object, std::size_t /*size*/, void* data) {
    for (int part = 0; part < object->dlpi_phnum; ++part) {
      const auto& header = object->dlpi_phdr[part];
      const auto offset = *static_cast<std::uintptr_t*>(data) - object->dlpi_addr - header.p_vaddr;
      if (header.p_type == PT_GNU_RELRO && offset < header.p_memsz) return 1;
    }
    return 0;
  };
  return dl_iterate_phdr(holds, &wanted) != 0;
}

}  // namespace pk::detail
