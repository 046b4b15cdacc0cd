#pragma once

namespace pk::detail {

/// The shared memory that one block may have on this GPU. The host pretends to have an H100's.
int most_shared_bytes(int gpu);

/// On any GPU so far.
inline constexpr int largest_shared_bytes = 227 << 10;

/// An SM has this much more, and each block on it takes this much more than it asks for.
inline constexpr int reserved_shared_bytes = 1 << 10;

}  // namespace pk::detail
