#pragma once

#include <functional>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>

#include <polykos/backend/detail/backend.hpp>
#include <polykos/runtime/group.hpp>
#include <polykos/support/index.hpp>

// What cublasHandle_t and cusparseHandle_t point to.
struct cublasContext;    // NOLINT(readability-identifier-naming)
struct cusparseContext;  // NOLINT(readability-identifier-naming)

namespace pk {

namespace detail {
class WorkerState;
}

/// A farm's thread, as a task sees it: one queue on one device, library handles, and memory that
/// passes from task to task. Calls queue work in order and return, unless they say that they wait.
class Worker {
 public:
  /// The device's position in the farm's group.
  DeviceId device() const;
  /// A group of this device alone, for arrays and the library's own kernels.
  const Group& group() const;

  /// Device memory until the task ends. It holds whatever an earlier task left.
  template <class T>
  T* allocate(Index count) {
    static_assert(std::is_trivially_copyable_v<T>);
    return static_cast<T*>(allocate_bytes(count, sizeof(T)));
  }

  /// A copy of `values` in such memory. The caller may change them as soon as this returns.
  template <std::ranges::contiguous_range Values>
  auto* upload(const Values& values) {
    auto* copy = allocate<std::ranges::range_value_t<Values>>(std::ranges::ssize(values));
    upload_bytes(copy, std::as_bytes(std::span(values)));
    return copy;
  }

  /// Calls `uploads`, whose calls of `upload` then travel in a few large copies instead of one
  /// each. It may allocate too, but not launch, download or wait.
  void upload_together(const std::function<void()>& uploads);

  /// A copy of device memory in pinned host memory. It is filled by the next `fence`, or before the
  /// task's result is stored, and stays valid until that result has been stored.
  template <class T>
  std::span<const T> download(const T* values, Index count) {
    static_assert(std::is_trivially_copyable_v<T>);
    return {static_cast<const T*>(download_bytes(values, count, sizeof(T))),
            static_cast<std::size_t>(count)};
  }

  /// Waits for one value in device memory.
  template <class T>
  T read(const T* address) {
    static_assert(std::is_trivially_copyable_v<T>);
    return *static_cast<const T*>(read_bytes(address, sizeof(T)));
  }

  /// Calls `function(space)` now, to queue Kokkos work on this worker's ExecutionSpace. Workers
  /// take turns here, because Kokkos races on a kernel's first launch. So the function must not
  /// wait, as a reduction into a host scalar does.
  template <class Function>
  void launch(const std::string& label, const Function& function) {
    // Generic, so that only those who launch need Kokkos.
    launch_in_turn(label, [&](const auto& space) { function(instance_of(space)); });
  }

  /// Calls `function(handle)` now, with this worker's handle, which is bound to its queue and takes
  /// scalars from the host. The first use loads the library, for the whole process. It throws
  /// DeviceError in a host build.
  void cublas(const std::string& label, const std::function<void(cublasContext*)>& function);
  /// The same for cuSPARSE.
  void cusparse(const std::string& label, const std::function<void(cusparseContext*)>& function);

  /// Runs `step`, then asks `is_done`, until that is true. The second step is recorded and later
  /// ones are replayed, so a step may only launch, and always the same. Throws if the farm stops.
  void repeat_until(const std::function<void()>& step, const std::function<bool()>& is_done);

  /// Waits for this worker's queued work.
  void fence();
  /// Abandons the task, by throwing, if the farm is stopping. A long task calls it now and then.
  void throw_if_stopping() const;

 private:
  friend detail::Internals;
  explicit Worker(detail::WorkerState& state) : state_(state) {}

  void* allocate_bytes(Index count, Index size);
  void upload_bytes(void* to, std::span<const std::byte> from);
  const void* download_bytes(const void* from, Index count, Index size);
  const void* read_bytes(const void* from, Index size);
  void launch_in_turn(const std::string& label, const detail::Work& work);

  detail::WorkerState& state_;
};

}  // namespace pk
