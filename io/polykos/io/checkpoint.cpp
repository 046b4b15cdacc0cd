#include <polykos/io/checkpoint.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include <polykos/io/detail/checkpoint_restore.hpp>
#include <polykos/io/detail/checkpoint_state.hpp>
#include <polykos/io/detail/text.hpp>

namespace pk::io {
namespace {

namespace fs = std::filesystem;
using detail::printable;

CheckpointOptions checked(CheckpointOptions options) {
  if (options.every < 0) {
    throw UsageError(fmt::format("a checkpoint cannot be saved every {} steps", options.every));
  }
  if (!options.warn) {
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

}  // namespace

Checkpoint::State::State(const fs::path& path, CheckpointOptions given)
    : options(checked(std::move(given))),
      name(printable(path.native())),
      store(path, options.warn),
      snapshot(options.most_device_bytes, options.most_host_bytes) {
  if (!store.has_files()) return;
  if (!options.resume) {
    throw UsageError(fmt::format(
        "the checkpoint {} already exists; give --resume to go on from it, or remove it and {}",
        name, printable(store.paths().previous.native())));
  }
  found = store.open(options.warn);
  if (found->format_version() > detail::checkpoint_format_version) {
    throw InputError(fmt::format(
        "the checkpoint {} has format version {}, but this Polykos reads version {}; upgrade it",
        name, found->format_version(), detail::checkpoint_format_version));
  }
}

void Checkpoint::State::require_restored() const {
  if (is_restored) return;
  throw UsageError(
      fmt::format("the checkpoint {} was used before restore(); call that first", name));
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
}

void Checkpoint::add_item(detail::CheckpointItem item) {
  const std::string& name = item.layout.name;
  if (name.empty() || name == "." || name == "parameters" ||
      name.find_first_of(std::string_view("/\0", 2)) != std::string::npos) {
    throw UsageError(fmt::format(
        "a checkpoint cannot hold anything named '{}'; choose another name", printable(name)));
  }
  if (const pk::detail::Resource* resource = resource_of(item)) {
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

Index Checkpoint::restore() {
  State& state = *state_;
  if (state.is_restored) {
    throw UsageError(fmt::format("the checkpoint {} was restored twice", state.name));
  }
  detail::CheckpointHeader header;
  if (state.found) {
    detail::require_same_run(*state.found, state.parameters, state.items);
    header = state.found->header();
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
  state.store.segments().keep_only(header.segments);
  state.found.reset();
  state.is_restored = true;
  state.last_due = State::Clock::now();
  return state.step = header.step;
}

void Checkpoint::add_segment(std::initializer_list<std::span<const std::byte>> parts) {
  state_->require_restored();
  state_->store.segments().add(parts);
}

void Checkpoint::for_each_segment(
    const std::function<void(std::span<const std::byte>)>& visit) const {
  state_->require_restored();
  state_->store.segments().for_each(visit);
}

void Checkpoint::discard_segments() {
  wait();
  if (state_->store.segments().contents().bytes == 0) return;
  // Both the newest file and the previous one must let go of them first.
  for (int file = 0; file < 2; ++file) {
    state_->start_save(0, true);
    wait();
  }
  state_->store.segments().keep_only({});
}

}  // namespace pk::io
