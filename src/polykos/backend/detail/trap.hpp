#pragma once

#include <polykos/support/portability.hpp>

namespace pk::detail {

/// Ends a GPU kernel with an error.
POLYKOS_FUNCTION void trap() {
#if POLYKOS_ON_GPU
  __trap();
#endif
}

}  // namespace pk::detail
