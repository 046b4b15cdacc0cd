#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>

#include <polykos/runtime/detail/group_state.hpp>

// Copies between devices and the caller's own memory, in chunks through the pinned staging rings.
// The devices never see the caller's memory, so it is free as soon as the call returns. The pieces
// of other ranks' devices are skipped.
namespace pk::detail {

template <class Byte>
struct HostPiece {
  Byte* host = nullptr;
  Region device;
};

/// Returns once the bytes are staged.
void upload(GroupState& group, const std::string& name,
            std::span<const HostPiece<const std::byte>> pieces);

/// Puts some of the bytes that are being uploaded, counted from the first, into pinned memory.
using Fill = std::function<void(Interval bytes, std::byte* pinned)>;

/// Fills the regions one after another, with no copy on the host. `fill` runs on other threads
/// while earlier chunks travel: on several if `in_parallel`, else on one and in order. A chunk ends
/// after a multiple of 8 bytes, or with its region. Returns once the bytes are staged, or with the
/// error of the first chunk that failed.
void upload_in_place(GroupState& group, const std::string& name, std::span<const Region> regions,
                     bool in_parallel, const Fill& fill);

/// Waits for the bytes.
void download(GroupState& group, const std::string& name,
              std::span<const HostPiece<std::byte>> pieces);

}  // namespace pk::detail
