#include <algorithm>
#include <limits>
#include <span>

#include <polykos/comm/detail/rank_clock.hpp>
#include <polykos/trace/detail/events.hpp>

namespace pk::detail {
namespace {

constexpr int round_trips = 16;

void send_time(const Ranks& ranks, int to, std::int64_t time) {
  const Outgoing parcel{to, std::as_bytes(std::span(&time, 1))};
  exchange(ranks, {&parcel, 1}, {});
}

std::int64_t receive_time(const Ranks& ranks, int from) {
  std::int64_t time = 0;
  const Incoming parcel{from, std::as_writable_bytes(std::span(&time, 1))};
  exchange(ranks, {}, {&parcel, 1});
  return time;
}

void answer_all(const Ranks& ranks) {
  for (int other = 1; other < ranks.size(); ++other) {
    for (int trip = 0; trip < round_trips; ++trip) {
      receive_time(ranks, other);
      send_time(ranks, other, trace_clock());
    }
  }
}

}  // namespace

ClockOffset measure_clock_offset(const Ranks& ranks) {
  if (ranks.rank() == 0) {
    answer_all(ranks);
    return {};
  }
  // Rank 0 read its clock between our question and its answer, which bounds the offset both ways.
  std::int64_t least = std::numeric_limits<std::int64_t>::min();
  std::int64_t most = std::numeric_limits<std::int64_t>::max();
  for (int trip = 0; trip < round_trips; ++trip) {
    const std::int64_t asked = trace_clock();
    send_time(ranks, 0, asked);
    const std::int64_t theirs = receive_time(ranks, 0);
    most = std::min(most, trace_clock() - theirs);
    least = std::max(least, asked - theirs);
  }
  // Clocks that agree so closely are one clock.
  if (least <= 0 && most >= 0) return {};
  const std::int64_t half = (most - least) / 2;
  return {least + half, std::max(half, -half)};
}

}  // namespace pk::detail
