#include <polykos/io/series.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include <polykos/array/detail/array_state.hpp>
#include <polykos/io/detail/agreement.hpp>
#include <polykos/io/detail/text.hpp>
#include <polykos/io/series/series_state.hpp>
#include <polykos/support/thread.hpp>
#include <polykos/trace/detail/trace.hpp>

namespace pk::io {
namespace detail {
namespace {

constexpr Index unlimited = std::numeric_limits<Index>::max();

const Group& group_of(const CheckpointItem& item) {
  return std::get<CheckpointItem::ArrayPtr>(item.values)->group();
}

void require_valid_series(const CheckpointLayout& frame, const SeriesOptions& options) {
  const std::string& name = frame.name;
  if (name.empty() || name.size() > 255 || name == "." || name == "step" ||
      name.find_first_of(std::string_view("/:\0", 3)) != std::string::npos) {
    throw UsageError(
        fmt::format("a series cannot be named '{}'; choose another name", printable(name)));
  }
  for (std::size_t axis = 0; axis < options.axes.size(); ++axis) {
    const Index size = std::ssize(options.axes[axis]);
    if (size == 0 || (axis < frame.shape.size() && size == frame.shape[axis])) continue;
    throw UsageError(
        fmt::format("the series of '{}' has shape {}, but {} coordinates along axis {}",
                    printable(name), shape_text(frame.shape), size, axis));
  }
}

}  // namespace

SeriesState::SeriesState(CheckpointLayout frame, Group owner)
    : layout(std::move(frame)), group(std::move(owner)), snapshot(ranks, unlimited, unlimited) {}

void SeriesState::go_on(const CheckpointParameters& parameters) {
  CheckpointParameters sorted = parameters;
  std::ranges::sort(sorted);
  std::string run;
  for (const auto& [name, value] : sorted) run += fmt::format("{}={}\n", name, value);
  on_first_rank(ranks, [&] { last_step = file->go_on(run, count); });
  last_step = from_first_rank(ranks, last_step);
}

std::function<void()> SeriesState::flush_for_save() const {
  return [frames = file, frame = running] {
    if (frame.valid()) frame.get();
    frames->publish();
  };
}

void SeriesState::wait_for_frame() const {
  if (running.valid()) running.get();
  if (!shared) return;
  warn_of_relay(shared->warning(), [&](const std::string& text) {
    pk::detail::Internals::state(group)->warn_once(text);
  });
}

void SeriesState::write_frame(Index step) {
  FrameFile::Room room;
  on_first_rank(writing_ranks, [&] { room = file->make_room_for_frame(); });
  room = from_first_rank(writing_ranks, room);
  if (!shared || room.is_in_new_file) {
    shared.emplace(writing_ranks, [&] { return file->share(writing_ranks.size() > 1); });
  }
  pk::detail::IoSpan span("write", shared->path());
  shared->write_parts([&](const PutBytes& put) {
    snapshot.stream(0, [&](Index offset, std::span<const std::byte> bytes) {
      put(room.offset + offset, bytes);
      span.add_bytes(std::ssize(bytes));
    });
  });
  on_first_rank(writing_ranks, [&] { file->add_step(step); });
}

}  // namespace detail

Series::Series(const std::filesystem::path& path, const detail::CheckpointItem& like,
               bool holds_numbers, const SeriesOptions& options)
    : state_(std::make_shared<detail::SeriesState>(like.layout, detail::group_of(like))) {
  detail::require_valid_series(like.layout, options);
  detail::on_first_rank(state_->ranks, [&] {
    std::optional<detail::Xdmf> xdmf;
    if (holds_numbers && like.layout.shape.size() <= 3)
      xdmf.emplace(xdmf_path(path), path, like.layout, options.axes);
    state_->file = std::make_shared<detail::FrameFile>(path, like.layout, std::move(xdmf));
  });
}

Series::~Series() {
  try {
    state_->wait_for_frame();
    if (state_->file) state_->file->publish_and_describe();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): `wait` reports it
  }
}

std::filesystem::path Series::xdmf_path(const std::filesystem::path& path) {
  std::filesystem::path xdmf = path;
  return path.extension() == ".xdmf" ? xdmf += ".xdmf" : xdmf.replace_extension(".xdmf");
}

Index Series::size() const { return state_->count; }

void Series::append_item(Index step, detail::CheckpointItem item) {
  detail::SeriesState& state = *state_;
  const std::string name = "the series of '" + printable(state.layout.name) + "'";
  const auto& group = pk::detail::Internals::state(state.group);
  group->require_outside_step("appends to", name);
  item.layout.name = state.layout.name;
  if (state.is_finished) throw UsageError(name + " was appended to after finish()");
  if (item.layout != state.layout ||
      pk::detail::Internals::state(detail::group_of(item)).get() != group.get()) {
    throw UsageError(fmt::format("{} takes only {} of shape {}, on the group that it was made for",
                                 name, name_of(state.layout.type),
                                 detail::shape_text(state.layout.shape)));
  }
  if (step <= state.last_step) {
    throw UsageError(
        fmt::format("{} cannot take a frame of step {}; give each step once, in order, from {} on",
                    name, step, state.last_step + 1));
  }
  state.wait_for_frame();
  const bool has_room = state.snapshot.take(&state.group, {item});
  state.running =
      pk::detail::start_async("writing " + name, [&state, step] { state.write_frame(step); });
  ++state.count;
  state.last_step = step;
  if (!has_room) state.wait_for_frame();
}

void Series::wait() {
  state_->wait_for_frame();
  detail::on_first_rank(state_->ranks, [&] { state_->file->publish_and_describe(); });
}

std::optional<Writer> Series::finish() {
  if (state_->is_finished) {
    throw UsageError(
        fmt::format("the series of '{}' was finished twice", printable(state_->layout.name)));
  }
  state_->wait_for_frame();
  state_->is_finished = true;
  std::optional<Writer> writer;
  detail::on_first_rank(state_->ranks, [&] { writer = state_->file->finish(); });
  return writer;
}

}  // namespace pk::io
