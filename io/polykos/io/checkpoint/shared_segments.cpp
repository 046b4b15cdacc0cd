#include <polykos/io/shared_segments.hpp>

#include <fmt/format.h>

#include <cstring>
#include <deque>
#include <optional>

#include <polykos/io/checkpoint/state.hpp>
#include <polykos/io/detail/agreement.hpp>
#include <polykos/runtime/detail/group_state.hpp>
#include <polykos/trace/detail/trace.hpp>

namespace pk::io {
namespace {

/// Asks for a place, or tells that the one at `offset` has been written.
struct SegmentQuestion {
  Index offset = -1;
  Index bytes = 0;
  Index crc32 = 0;
  Index steps = 0;

  std::vector<std::byte> packed() const {
    const auto all = std::as_bytes(std::span(this, 1));
    return {all.begin(), all.end()};
  }
};

}  // namespace

struct SharedSegments::State {
  struct Uncovered {
    Index end;
    Index steps;
  };

  detail::SegmentFile& segments() const { return checkpoint->state_->store.segments(); }

  void save_if_due() {
    const detail::Checksum& covered = checkpoint->state_->segments = segments().contents();
    for (; !uncovered.empty() && uncovered.front().end <= covered.bytes; uncovered.pop_front()) {
      step += uncovered.front().steps;
    }
    checkpoint->save_if_due(step);
  }

  /// Only rank 0 has these.
  Checkpoint* checkpoint = nullptr;
  Index step = 0;
  std::deque<Uncovered> uncovered;
  /// Only several ranks with a checkpoint have it.
  std::optional<detail::SharedFile> file;
};

SharedSegments::SharedSegments(const Group& group, Checkpoint* checkpoint, Index step)
    : state_(std::make_unique<State>()) {
  const Ranks& ranks = group.ranks();
  state_->checkpoint = ranks.rank() == 0 ? checkpoint : nullptr;
  state_->step = step;
  if (ranks.size() == 1 || !from_first_rank(ranks, checkpoint != nullptr)) return;
  state_->file.emplace(ranks, [&] {
    Checkpoint::State& own = *checkpoint->state_;
    own.require_restored();
    if (own.ranks.size() > 1) {
      throw UsageError(fmt::format(
          "rank 0 alone must hold the checkpoint {}; set CheckpointOptions::ranks to Ranks{{}}",
          own.name));
    }
    detail::OpenedFile opened = own.store.segments().share();
    own.segments = own.store.segments().contents();
    return opened;
  });
  detail::warn_of_relay(state_->file->warning(), [&](const std::string& text) {
    pk::detail::Internals::state(group)->warn_once(text);
  });
}

SharedSegments::~SharedSegments() = default;

bool SharedSegments::is_shared() const { return !state_->file || state_->file->is_shared(); }

void SharedSegments::add(std::initializer_list<std::span<const std::byte>> parts, Index steps,
                         const Ask& ask) {
  if (state_->checkpoint != nullptr) {
    state_->checkpoint->add_segment(parts);
    state_->uncovered.push_back({state_->segments().end(), steps});
    return state_->save_if_due();
  }
  if (!state_->file) return;
  const detail::SharedFile& file = *state_->file;
  if (!ask || !file.is_shared()) {
    throw UsageError("to add a segment, another rank than 0 needs `ask` and a shared file system");
  }
  detail::Checksum entry;
  detail::for_each_part_of_entry(parts, [&](auto part) { entry.add(part); });
  const Index offset = ask(SegmentQuestion{-1, entry.bytes, entry.crc32, steps}.packed());
  if (offset < 0) return;
  {
    const pk::detail::IoSpan span("write", file.path(), entry.bytes);
    Index end = offset;
    detail::for_each_part_of_entry(
        parts, [&](auto part) { file.write(std::exchange(end, end + std::ssize(part)), part); });
    file.sync();
  }
  ask(SegmentQuestion{offset}.packed());
}

Index SharedSegments::answer(std::span<const std::byte> question) {
  SegmentQuestion asked;
  if (state_->checkpoint == nullptr || question.size() != sizeof(asked)) {
    throw UsageError("SharedSegments::answer is for rank 0, and for the questions of `add`");
  }
  std::memcpy(&asked, question.data(), sizeof(asked));
  detail::SegmentFile& segments = state_->segments();
  if (asked.offset >= 0) {
    segments.complete(asked.offset);
    state_->save_if_due();
    return 0;
  }
  const Index offset = segments.reserve({asked.bytes, static_cast<std::uint32_t>(asked.crc32)});
  state_->uncovered.push_back({segments.end(), asked.steps});
  return offset;
}

}  // namespace pk::io
