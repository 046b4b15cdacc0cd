#include <polykos/io/checkpoint/relay.hpp>

#include <cstring>

#include <polykos/io/detail/agreement.hpp>

// Rank 0 sends an item's number. The answer is its slabs, an empty message, and the failure if any.
// An empty request ends the save, and is followed by its outcome.
namespace pk::io::detail {
namespace {

void serve(const Ranks& ranks, const StreamItem& own) {
  for (Ranks::Bytes request; !(request = ranks.receive(0)).empty();) {
    std::size_t item = 0;
    std::memcpy(&item, request.data(), sizeof(item));
    const Failure failure(
        [&] { own(item, [&](std::span<const std::byte> slab) { ranks.send(0, slab); }); });
    ranks.send(0, {});
    ranks.send(0, failure.bytes());
  }
  Failure::throw_if_any(ranks.receive(0), 0);
}

void fetch(const Ranks& ranks, int from, std::size_t item, const TakeSlab& take) {
  ranks.send(from, std::as_bytes(std::span(&item, 1)));
  const Failure failure([&] {
    for (;;) {
      const Ranks::Bytes slab = ranks.receive(from);
      if (slab.empty()) return;
      take(slab);
    }
  });
  // The sender hears of nothing until it has finished.
  for (bool has_more = !failure.bytes().empty(); has_more;) has_more = !ranks.receive(from).empty();
  const Ranks::Bytes theirs = ranks.receive(from);
  failure.throw_if_any();
  Failure::throw_if_any(theirs, from);
}

}  // namespace

void write_on_first_rank(const Ranks& ranks, const StreamItem& own,
                         const std::function<void(const StreamItem&)>& write) {
  if (ranks.rank() != 0) return serve(ranks, own);
  const Failure failure([&] {
    write([&](std::size_t item, const TakeSlab& take) {
      own(item, take);
      for (int other = 1; other < ranks.size(); ++other) fetch(ranks, other, item, take);
    });
  });
  for (int other = 1; other < ranks.size(); ++other) {
    ranks.send(other, {});
    ranks.send(other, failure.bytes());
  }
  failure.throw_if_any();
}

}  // namespace pk::io::detail
