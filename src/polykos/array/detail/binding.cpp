#include <utility>

#include <polykos/array/detail/binding.hpp>
#include <polykos/support/detail/handle.hpp>
#include <polykos/support/error.hpp>

namespace pk::detail {
namespace {

thread_local Binder* active_binder = nullptr;

}  // namespace

Binder::Binder(bool is_for_kernel)
    : outer_(std::exchange(active_binder, this)),
      was_for_kernel_(std::exchange(is_copying_a_kernel(), is_for_kernel)) {}

Binder::~Binder() {
  active_binder = outer_;
  is_copying_a_kernel() = was_for_kernel_;
}

void Binder::offer(Binding& copy) {
  if (active_binder != nullptr && copy.spec.resource != 0) active_binder->bind(copy);
}

void Binder::offer_box(Index* strides, BoxSide* sides) {
  if (active_binder != nullptr) active_binder->bind_box(strides, sides);
}

void throw_unbound_view() {
  throw UsageError(
      "a view or a step number was used outside a kernel, or a kernel holds it by reference; "
      "capture it by value in a kernel that pk:: launches, not Kokkos::, and read on the host with "
      "deep_copy or value()");
}

void throw_unmasked_use() {
  throw UsageError(
      "a kernel that runs under pk::everywhere or pk::wrapping took a field's pointer, or made a "
      "Kokkos View of "
      "it; index the field itself");
}

void throw_strided_view() {
  throw UsageError(
      "a view was taken for a Kokkos View without gaps, but its array's shards are strided; use "
      "Kokkos::LayoutStride, or split the array along its slowest dimension alone");
}

}  // namespace pk::detail
