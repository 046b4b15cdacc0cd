#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include <polykos/diagnose/trace.hpp>

namespace pk::diagnose::detail {

inline constexpr Nanoseconds microsecond = 1000;
inline constexpr Nanoseconds millisecond = 1000 * microsecond;

inline double seconds_of(double nanoseconds) { return nanoseconds / 1e9; }

struct Span {
  Nanoseconds start = 0;
  Nanoseconds end = 0;

  Nanoseconds length() const { return std::max<Nanoseconds>(end - start, 0); }
  bool is_empty() const { return end <= start; }
  Span within(Span other) const { return {std::max(start, other.start), std::min(end, other.end)}; }
};

/// In order, and disjoint.
using Spans = std::vector<Span>;

Spans united(std::vector<Span> spans);
Spans without(const Spans& spans, const Spans& holes);
Nanoseconds length_of(const Spans& spans);

/// Those of the disjoint, ordered `items` that reach into `window`.
template <class Item>
std::span<const Item> reaching(const std::vector<Item>& items, Span window) {
  const auto first = std::partition_point(
      items.begin(), items.end(), [&](const Span& item) { return item.end <= window.start; });
  auto last = first;
  while (last != items.end() && last->start < window.end) ++last;
  return {first, last};
}

/// Cuts `window` at the edges of `items`, and calls `visit(piece, item)` for each piece in order.
/// The item is null where none covers the piece.
template <class Item, class Visit>
void cut(Span window, const std::vector<Item>& items, const Visit& visit) {
  if (window.is_empty()) return;
  const Item* const none = nullptr;
  Nanoseconds now = window.start;
  for (const Item& item : reaching(items, window)) {
    const Span piece = item.within(window);
    if (piece.start > now) visit(Span{now, piece.start}, none);
    visit(piece, &item);
    now = piece.end;
  }
  if (now < window.end) visit(Span{now, window.end}, none);
}

}  // namespace pk::diagnose::detail
