#pragma once

#include <span>
#include <vector>

#include <polykos/array/detail/array_state.hpp>
#include <polykos/io/detail/runs.hpp>

// The part of an array that one rank holds, in any layout or split. None of this sends a message.
namespace pk::io::detail {

/// Some of a device's box.
struct Slab {
  DeviceId device;
  pk::detail::Box box;
};

/// Cuts the boxes of this rank's devices into a few MiB each, in C order.
std::vector<Slab> own_slabs(const pk::detail::ArrayState& array);

std::vector<Index> shape_of(const pk::detail::ArrayState& array);
Box box_in_file(const pk::detail::Box& box);
Runs runs_of(const pk::detail::ArrayState& array, const pk::detail::Box& box);

/// The host's bytes are in C order. A download resizes them, and waits.
void download_slab(const pk::detail::ArrayState& array, const Slab& slab,
                   std::vector<std::byte>& bytes);
void upload_slab(const pk::detail::ArrayState& array, const Slab& slab,
                 std::span<const std::byte> bytes);

}  // namespace pk::io::detail
