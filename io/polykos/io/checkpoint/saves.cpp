#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include <polykos/io/checkpoint/restore.hpp>
#include <polykos/io/checkpoint/state.hpp>
#include <polykos/io/detail/agreement.hpp>
#include <polykos/support/text.hpp>
#include <polykos/support/thread.hpp>

// When a checkpoint is saved, and how that stays out of the run's way.
namespace pk::io {
namespace {

using namespace std::chrono_literals;

constexpr int status_at_deadline = 4;

// Long enough to hide the cost of starting a loop, and short enough to answer a signal in time.
Index next_batch(Index batch, Index steps, std::chrono::duration<double> taken) {
  constexpr auto goal = 250ms;
  constexpr double longest = 1e12;
  const double most = std::min(16 * static_cast<double>(batch), longest);
  return static_cast<Index>(std::clamp(static_cast<double>(steps) * (goal / taken), 1.0, most));
}

// Otherwise rows of different steps or arrays would be saved as one, under a good checksum.
void require_same_save(const Ranks& ranks, const std::string& name, Index step,
                       const std::vector<detail::CheckpointItem>& items) {
  std::string save = std::to_string(step);
  for (const auto& item : items)
    save += fmt::format("/{}/{}", item.layout.name, item.layout.bytes());
  if (detail::is_alike_on(ranks, save)) return;
  throw UsageError(fmt::format(
      "the ranks differ in the step or the state to save in {}; make the same calls on all", name));
}

}  // namespace

int Stopped::exit_status() const {
  return signal_ == detail::Deadline::signal ? status_at_deadline : 128 + signal_;
}

std::string Stopped::cause() const {
  return signal_ == detail::Deadline::signal ? "the time limit" : signal_name(signal_);
}

void Checkpoint::State::start_save(Index next_step, bool has_discarded_segments) {
  require_restored();
  if (next_step < 0) throw UsageError(fmt::format("a checkpoint cannot be of step {}", next_step));
  if (group) pk::detail::Internals::state(*group)->require_outside_step("saves", name);
  for (detail::CheckpointItem& item : items) item.layout = current_layout(item);
  require_same_save(ranks, name, next_step, items);
  const Clock::time_point start = Clock::now();
  const bool has_room = snapshot.take(group ? &*group : nullptr, items);
  if (!has_room && !std::exchange(has_warned_of_pause, true)) {
    options.warn(fmt::format(
        "neither the devices nor the host have room for a snapshot of {}, so the run pauses while "
        "{} is written",
        pk::detail::format_bytes(snapshot.bytes()), name));
  }
  detail::CheckpointHeader header{next_step, parameters, {}, has_discarded_segments};
  if (!has_discarded_segments) header.segments = segments;
  std::vector<detail::CheckpointLayout> layouts;
  layouts.reserve(items.size());
  for (const detail::CheckpointItem& item : items) layouts.push_back(item.layout);
  std::vector<std::function<void()>> flushes;
  flushes.reserve(series.size());
  for (const auto& one : series) flushes.push_back(one->flush_for_save());

  step = next_step;
  running = pk::detail::start_async("saving " + name, [this, header, layouts, flushes, start] {
    std::unique_ptr<detail::StagedFile> file;
    detail::on_first_rank(saving_ranks, [&] {
      for (const auto& flush : flushes) flush();
      if (header.segments.bytes > 0) store.segments().sync();
      file = store.stage();
    });
    relay_warning = write_checkpoint(saving_ranks, file.get(), header, layouts,
                                     std::bind_front(&detail::Snapshot::stream, &snapshot));
    detail::on_first_rank(saving_ranks, [&] { store.publish(*file); });
    deadline.note_save(Clock::now() - start);
  });
  saved = {step, header.segments.bytes};
  if (!has_room) running.wait();
}

bool Checkpoint::State::is_saving() {
  if (!running.valid()) return false;
  if (detail::on_any_rank(ranks, running.wait_for(0s) != std::future_status::ready)) return true;
  wait();
  return false;
}

void Checkpoint::State::wait() {
  if (!running.valid()) return;
  const auto unless_it_failed = std::exchange(saved, std::nullopt);
  running.get();
  saved = unless_it_failed;
  detail::warn_of_relay(relay_warning, options.warn);
}

void Checkpoint::wait() { state_->wait(); }

bool Checkpoint::save(Index step) {
  if (state_->is_saving()) return false;
  state_->start_save(step);
  return true;
}

void Checkpoint::save_if_due(Index step) {
  State& state = *state_;
  const Index every = state.options.every;
  const State::Clock::time_point now = State::Clock::now();
  const bool is_due =
      every > 0 ? step / every > state.step / every
                : detail::on_any_rank(state.ranks, now - state.last_due >= state.options.period);
  state.step = step;
  if (is_due) state.last_due = now;
  // Asked even when nothing is due, so that a failed save stops the run at once.
  if (!state.is_saving() && is_due) state.start_save(step);
}

void Checkpoint::save_and_wait(Index step) {
  wait();
  if (state_->saved == std::pair(step, state_->segments.bytes)) return;
  state_->start_save(step);
  wait();
}

void Checkpoint::stop_if_signalled(Index step) {
  const int signal = state_->ranks.all_reduce(state_->signals.signal(), std::ranges::max);
  if (signal == 0) return;
  save_and_wait(step);
  throw Stopped(signal,
                fmt::format("stopped by {} and saved in {} at step {}; resume to go on",
                            Stopped(signal, "").cause(), state_->name, step),
                step);
}

Index Checkpoint::run(Index end, const std::function<Index(Index, Index)>& advance) {
  State& state = *state_;
  state.require_restored();
  Index step = state.step;
  state.require_not_past(step, end);
  const Index every = state.options.every;
  // A time limit that is shorter than the start-up must not keep a chain of jobs from ever ending.
  bool must_advance =
      detail::on_any_rank(state.ranks, state.signals.signal() == detail::Deadline::signal);
  for (Index batch = 1; step < end;) {
    if (!std::exchange(must_advance, false)) stop_if_signalled(step);
    const Index count = std::min({batch, end - step, every > 0 ? every - step % every : batch});
    const State::Clock::time_point start = State::Clock::now();
    const Index steps = advance(step, count);
    if (state.group) state.group->fence();
    step += steps;
    if (steps < count) break;
    const auto taken = state.ranks.all_reduce(State::Clock::now() - start, std::ranges::max);
    state.deadline.note_batch(taken);
    batch = next_batch(batch, steps, taken);
    save_if_due(step);
  }
  save_and_wait(step);
  return state.step = step;
}

}  // namespace pk::io
