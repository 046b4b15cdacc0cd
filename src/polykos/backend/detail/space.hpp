#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include <polykos/backend/detail/box_copy.hpp>

namespace pk::detail {

/// The Kokkos execution space instance behind a queue. The interface keeps Kokkos out of the code
/// that only schedules, which then compiles quickly and can be tested without a GPU.
class Space {
 public:
  virtual ~Space() = default;
  virtual void copy(const std::string& label, void* to, const void* from,
                    std::size_t bytes) const = 0;
  virtual void copy_by_kernel(const std::string& label, void* to, const void* from,
                              std::size_t bytes) const = 0;
  virtual void copy_boxes(const std::string& label, std::span<const PlacedBox> boxes) const = 0;
  virtual void zero(const std::string& label, void* to, std::size_t bytes) const = 0;
};

/// A running Kokkos. Whatever holds a Space also holds this, so Kokkos is finalised last.
class Session {
 public:
  virtual ~Session() = default;
  /// `stream` is a cudaStream_t, or null for a simulated device.
  virtual std::unique_ptr<Space> make_space(void* stream) = 0;
  /// Gives up a space on a GPU that has failed, where Kokkos would abort the process on tidying up.
  virtual void abandon(std::unique_ptr<Space> space) noexcept = 0;
  /// Whether a Kokkos tool hears kernels. Kokkos then fences around each, which no graph can hold.
  virtual bool is_profiling_kernels() const { return false; }
  /// Shows memory that the library owns to Kokkos Tools.
  virtual void note_allocation(const std::string& label, bool pinned, const void* memory,
                               std::size_t bytes) = 0;
  virtual void note_release(const std::string& label, bool pinned, const void* memory,
                            std::size_t bytes) = 0;
};

}  // namespace pk::detail
