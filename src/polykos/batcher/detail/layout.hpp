#pragma once

#include <cstddef>
#include <functional>

#include <polykos/backend/detail/space.hpp>
#include <polykos/support/index.hpp>

namespace pk::detail {

/// Comes before each item's input, so that both travel in one copy.
struct alignas(64) ItemHeader {
  Index channel;
  Index position;
  Index size;
  Index slot;
};

/// Records of one size, side by side.
struct Records {
  std::byte* first = nullptr;
  Index stride = 0;

  template <class T = std::byte>
  POLYKOS_FUNCTION T* at(Index record) const {
    return reinterpret_cast<T*>(first + record * stride);
  }
};

/// The bytes in each kind of record.
struct RecordSizes {
  Index input = 0;  ///< With the header.
  Index output = 0;
  Index state = 0;
  Index scratch = 0;
};

/// Where the items of one batch are on their device.
struct BatchMemory {
  Index count = 0;
  Index input_size = 0;
  Index first_channel = 0;
  Records inputs;
  Records outputs;
  Records states;  ///< One for each channel of the device.
  Records scratch;
};

/// Queues the user's kernels.
using BatchWork = std::function<void(const Space&, const BatchMemory&)>;

/// One kernel that fetches the inputs of these slots, wherever they are in pinned memory.
void gather_inputs(const Space& space, const std::string& label, const BatchMemory& batch,
                   Records pinned, Records slots);
/// One kernel that puts each item's output in its slot.
void scatter_outputs(const Space& space, const std::string& label, const BatchMemory& batch,
                     Records pinned);

}  // namespace pk::detail
