#pragma once

#include <memory>
#include <utility>

namespace pk::detail {

/// True while this thread copies a functor for a kernel.
bool& is_copying_a_kernel();

/// Shared ownership that stays on the host. A class may keep its arrays beside its views: in the
/// copy of it that a kernel gets, they are empty.
template <class State>
class Handle : public std::shared_ptr<State> {
 public:
  Handle() = default;
  Handle(std::shared_ptr<State> state) : std::shared_ptr<State>(std::move(state)) {}
  Handle(const Handle& other)
      : std::shared_ptr<State>(is_copying_a_kernel() ? nullptr : std::shared_ptr<State>(other)) {}
  Handle(Handle&&) noexcept = default;
  Handle& operator=(const Handle&) = default;
  Handle& operator=(Handle&&) noexcept = default;
  ~Handle() = default;
};

}  // namespace pk::detail
