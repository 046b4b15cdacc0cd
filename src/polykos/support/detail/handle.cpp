#include <polykos/support/detail/handle.hpp>

namespace pk::detail {

bool& is_copying_a_kernel() {
  thread_local bool is_copying = false;
  return is_copying;
}

}  // namespace pk::detail
