#pragma once

#include <polykos/support/portability.hpp>

namespace pk::detail {

/// The library's door to the state behind its public handles.
struct Internals {
  template <class Public>
  POLYKOS_FUNCTION static const auto& state(const Public& handle) {
    return handle.state_;
  }
  template <class Public, class... Arguments>
  static Public make(Arguments&&... arguments) {
    return Public(static_cast<Arguments&&>(arguments)...);
  }
};

}  // namespace pk::detail
