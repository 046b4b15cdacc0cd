#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <utility>

#include <polykos/backend/detail/grid.hpp>

namespace pk::detail {

/// Finds each kernel's best block on one CUDA stream, by timing the program's own launches. Every
/// block runs the same instructions, so no bit depends on the outcome, and the host never waits.
class BlockTuner {
 public:
  using Launcher = std::function<void(const Block&)>;

  /// Calls `launcher` once. `may_time` is false where the launch may do nothing.
  void launch(void* stream, const void* kernel, const GridWork& work, int sms, bool may_time,
              const Launcher& launcher);

 private:
  class Search;
  std::map<std::pair<const void*, std::uint64_t>, std::shared_ptr<Search>> searches_;
};

}  // namespace pk::detail
