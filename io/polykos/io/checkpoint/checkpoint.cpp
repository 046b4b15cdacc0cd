#include <polykos/io/checkpoint.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include <polykos/io/checkpoint/restore.hpp>
#include <polykos/io/checkpoint/state.hpp>
#include <polykos/io/detail/agreement.hpp>
#include <polykos/io/detail/text.hpp>
#include <polykos/io/series.hpp>

namespace pk::io {
namespace {

namespace fs = std::filesystem;
using detail::printable;

CheckpointOptions checked(CheckpointOptions options, const Ranks& ranks) {
  if (options.every < 0) {
    throw UsageError(fmt::format("a checkpoint cannot be saved every {} steps", options.every));
  }
  if (!(options.period.count() > 0)) {
    throw UsageError(
        fmt::format("a checkpoint cannot be saved every {} s", options.period.count()));
  }
  if (ranks.rank() != 0) {
    options.on_resume = nullptr;
    options.warn = [](const std::string& /*message*/) {};
  } else if (!options.warn) {
    options.warn = [](const std::string& message) {
      fmt::print(stderr, "polykos: warning: {}\n", message);
    };
  }
  return options;
}

const pk::detail::Resource* resource_of(const detail::CheckpointItem& item) {
  using Item = detail::CheckpointItem;
  if (const auto* array = std::get_if<Item::ArrayPtr>(&item.values)) return array->get();
  if (const auto* table = std::get_if<Item::TablePtr>(&item.values)) return table->get();
  return nullptr;
}

void require_known_format(const detail::CheckpointFile& file, const std::string& name) {
  if (file.format_version() <= detail::checkpoint_format_version) return;
  throw InputError(fmt::format(
      "the checkpoint {} has format version {}, but this Polykos reads version {}; upgrade it",
      name, file.format_version(), detail::checkpoint_format_version));
}

}  // namespace

std::optional<CheckpointSummary> read_checkpoint_summary(const fs::path& path) {
  if (!detail::first_bytes(path).starts_with(detail::seal_title)) return std::nullopt;
  const detail::CheckpointFile file(path);
  require_known_format(file, printable(path.native()));
  const detail::CheckpointHeader& header = file.header();
  return CheckpointSummary{header.step, {header.parameters.begin(), header.parameters.end()}};
}

Checkpoint::State::State(const fs::path& path, CheckpointOptions given)
    : ranks((given.ranks ? *given.ranks : Ranks::world()).duplicate()),
      options(checked(std::move(given), ranks)),
      name(printable(path.native())),
      store(path, ranks, options.warn),
      snapshot(ranks, options.most_device_bytes, options.most_host_bytes) {
  if (!store.has_files()) return;
  if (!options.resume) {
    throw UsageError(fmt::format(
        "the checkpoint {} already exists; give --resume to go on from it, or remove it and {}",
        name, printable(store.paths().previous.native())));
  }
  found = store.open(options.warn);
  require_known_format(*found, name);
}

void Checkpoint::State::require_not_past(Index reached, Index end) const {
  if (reached <= end) return;
  throw UsageError(
      fmt::format("the checkpoint {} is already at step {}, past the {} steps that were asked "
                  "for; ask for at least that many",
                  name, reached, end));
}

detail::CheckpointParameters Checkpoint::State::expected() const {
  detail::CheckpointParameters fixed = parameters;
  std::erase_if(fixed, [&](const auto& known) { return changeable.contains(known.first); });
  return fixed;
}

void Checkpoint::State::require_restored() const {
  if (is_restored) return;
  throw UsageError(
      fmt::format("the checkpoint {} was used before restore(); call that first", name));
}

void Checkpoint::State::keep_segments(const detail::Checksum& contents) {
  detail::on_first_rank(ranks, [&] { store.segments().keep_only(contents); });
  segments = contents;
}

Checkpoint::Checkpoint(const fs::path& path, CheckpointOptions options)
    : state_(std::make_unique<State>(path, std::move(options))) {}

Checkpoint::~Checkpoint() = default;

std::vector<fs::path> Checkpoint::files(const fs::path& path) {
  const detail::CheckpointPaths all(path);
  return {all.newest, all.previous, all.segments, all.lock, all.next_newest, all.next_previous};
}

const CheckpointOptions& Checkpoint::options() const { return state_->options; }

void Checkpoint::expect(const std::string& name, const std::string& value) {
  if (name.empty() || (name + value).find('\0') != std::string::npos) {
    throw UsageError("a checkpoint's parameter needs a name, and text without null characters");
  }
  std::erase_if(state_->parameters, [&](const auto& known) { return known.first == name; });
  state_->parameters.emplace_back(name, value);
  state_->changeable.erase(name);
}

void Checkpoint::note(const std::string& name, const std::optional<std::string>& value) {
  expect(name, value.value_or(""));
  if (!value) state_->parameters.pop_back();
  state_->changeable.insert(name);
}

void Checkpoint::add(const Series& series) {
  const std::shared_ptr<detail::SeriesState>& added = series.state_;
  if (state_->is_restored || added->count > 0) {
    throw UsageError(fmt::format(
        "the series of '{}' was added to the checkpoint {} too late; do so before restore() and "
        "the first frame",
        printable(added->layout.name), state_->name));
  }
  for (const auto& known : state_->series) {
    if (known->layout.name != added->layout.name) continue;
    throw UsageError(
        fmt::format("the checkpoint {} already has a series of '{}'; choose another name",
                    state_->name, printable(added->layout.name)));
  }
  add("frames of " + added->layout.name, added->count);
  state_->series.push_back(added);
}

void Checkpoint::add_item(detail::CheckpointItem item) {
  const std::string& name = item.layout.name;
  if (name.empty() || name == "." || name == "parameters" ||
      name.find_first_of(std::string_view("/\0", 2)) != std::string::npos) {
    throw UsageError(fmt::format(
        "a checkpoint cannot hold anything named '{}'; choose another name", printable(name)));
  }
  if (const pk::detail::Resource* resource = resource_of(item)) {
    const Ranks& theirs = resource->group().ranks();
    if (theirs.size() != state_->ranks.size() || theirs.rank() != state_->ranks.rank()) {
      throw UsageError(fmt::format(
          "the group of '{}' has other ranks than the checkpoint {}; set CheckpointOptions::ranks "
          "to group.ranks()",
          printable(name), state_->name));
    }
    if (!state_->group) state_->group = resource->group();
    if (pk::detail::Internals::state(*state_->group).get() != &resource->group_state()) {
      throw UsageError(fmt::format(
          "'{}' is on another group than the rest of the checkpoint {}; give each group its own",
          printable(name), state_->name));
    }
  }
  std::erase_if(state_->items, [&](const auto& known) { return known.layout.name == name; });
  state_->items.push_back(std::move(item));
}

Index Checkpoint::restore() { return restore(std::numeric_limits<Index>::max()); }

Index Checkpoint::restore(Index end) {
  State& state = *state_;
  if (state.is_restored) {
    throw UsageError(fmt::format("the checkpoint {} was restored twice", state.name));
  }
  detail::CheckpointHeader header;
  if (state.found) {
    detail::together(state.ranks, [&] {
      detail::require_same_run(*state.found, state.expected(), state.changeable, state.items);
    });
    header = state.found->header();
    state.require_not_past(header.step, end);
    if (header.were_segments_discarded) {
      state.options.warn(fmt::format(
          "the run in {} had finished and published its results; starting afresh", state.name));
    } else {
      for (const detail::CheckpointItem& item : state.items) detail::load(*state.found, item);
      if (state.found->path() == state.store.paths().newest) {
        state.saved = {header.step, header.segments.bytes};
      }
    }
  } else if (state.options.resume) {
    state.options.warn(fmt::format("there is no checkpoint {} yet; starting afresh", state.name));
  }
  for (const auto& series : state.series) series->go_on(state.expected());
  state.keep_segments(header.segments);
  if (state.found && !header.were_segments_discarded && state.options.on_resume) {
    state.options.on_resume(header.step);
  }
  state.found.reset();
  state.is_restored = true;
  state.last_due = State::Clock::now();
  return state.step = header.step;
}

void Checkpoint::add_segment(std::initializer_list<std::span<const std::byte>> parts) {
  State& state = *state_;
  state.require_restored();
  detail::on_first_rank(state.ranks, [&] { state.store.segments().add(parts); });
  state.segments = from_first_rank(state.ranks, state.store.segments().contents());
}

void Checkpoint::for_each_segment(
    const std::function<void(std::span<const std::byte>)>& visit) const {
  state_->require_restored();
  const Ranks& ranks = state_->ranks;
  // Before each one, rank 0 says whether there is another.
  if (ranks.rank() == 0) {
    state_->store.segments().for_each([&](std::span<const std::byte> segment) {
      from_first_rank(ranks, true);
      for (int other = 1; other < ranks.size(); ++other) ranks.send(other, segment);
      visit(segment);
    });
  }
  while (from_first_rank(ranks, false)) visit(ranks.receive(0));
}

void Checkpoint::discard_segments() {
  wait();
  if (state_->segments.bytes == 0) return;
  // Both the newest file and the previous one must let go of them first.
  for (int file = 0; file < 2; ++file) {
    state_->start_save(0, true);
    wait();
  }
  state_->keep_segments({});
}

}  // namespace pk::io
