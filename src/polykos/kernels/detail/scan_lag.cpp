#include <algorithm>

#include <polykos/kernels/detail/scan_lag.hpp>

namespace pk::detail {

// Measured on an H100. Half or one and a half times these lags cost a few percent.
int scan_lag(Launch& launch, const Tiling& tiling) {
  Index item_bytes = 0;
  for (const Launch::Use& use : launch.uses()) {
    if (use.array != nullptr) item_bytes += use.array->row_bytes();
  }
  Index lag = 16;
  if (tiling.size < usual_scan_tile) {
    lag = 512;
  } else if (item_bytes <= 8) {
    lag = 128;
  } else if (item_bytes <= 16) {
    lag = 48;
  }
  return static_cast<int>(std::min(lag, tiling.count()));
}

}  // namespace pk::detail
