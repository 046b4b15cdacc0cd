#include <algorithm>
#include <bit>
#include <cstdint>

#include <polykos/kernels/detail/for_layout.hpp>

namespace pk::detail {

ForLayout ForLayout::of(const Box& box, int rank, int team_size, int full_depth, int sms) {
  constexpr Index teams_to_fill_an_sm = 4;
  constexpr Index line = 32;
  ForLayout layout{.box = box};
  Index rows_at_once = team_size;
  if (rank > 1) {
    const Interval columns = box.along[rank - 1];
    layout.first_column = columns.size() >= 4 * line ? columns.begin / line * line : columns.begin;
    const Index span = std::max<Index>(columns.end - layout.first_column, 1);
    // At rank 3 a team takes a few neighbouring lines, which share what a stencil reads.
    const Index widest = rank == 2 ? team_size : std::min(team_size, 64);
    const Index width = std::min(widest, static_cast<Index>(std::bit_ceil<std::uint64_t>(span)));
    layout.width_bits = std::countr_zero<std::uint64_t>(width);
    layout.teams_across = divide_up(span, width);
    const Index lines = rank == 3 ? std::max<Index>(box.along[1].size(), 1) : 1;
    const Index height =
        std::min(team_size / width, static_cast<Index>(std::bit_ceil<std::uint64_t>(lines)));
    layout.height_bits = std::countr_zero<std::uint64_t>(height);
    layout.teams_in_plane = layout.teams_across * divide_up(lines, height);
    rows_at_once = team_size / (width * height);
  }
  const auto teams_at = [&](int depth) {
    return divide_up(box.along[0].size(), rows_at_once * depth) * layout.teams_in_plane;
  };
  layout.depth = teams_at(full_depth) >= teams_to_fill_an_sm * sms ? full_depth : 1;
  layout.teams = teams_at(layout.depth);
  return layout;
}

}  // namespace pk::detail
