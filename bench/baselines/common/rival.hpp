#pragma once

#include <cstdint>
#include <limits>
#include <stdexcept>
#include <string>

namespace pk::bench {

/// Work done without Polykos, on the first GPU. A rival allocates only when it is made.
class Rival {
 public:
  Rival() = default;
  Rival(const Rival&) = delete;
  Rival& operator=(const Rival&) = delete;
  virtual ~Rival() = default;

  /// Issues the work `calls` times, then waits for the GPU.
  void run(int calls = 1) {
    for (int call = 0; call < calls; ++call) issue();
    wait();
  }

 private:
  virtual void issue() = 0;
  virtual void wait() = 0;
};

/// Rivals index with 32 bits, which is fastest, so they refuse a larger count.
inline int narrow_count(std::int64_t count) {
  if (count < 1 || count > std::numeric_limits<int>::max()) {
    throw std::invalid_argument("a rival needs 1 to 2^31-1 items, not " + std::to_string(count));
  }
  return static_cast<int>(count);
}

}  // namespace pk::bench
