#include "command/common/job.hpp"

#include <fmt/format.h>

#include <type_traits>
#include <utility>

#include <polykos/comm/agreement.hpp>
#include <polykos/io/output_file.hpp>
#include <polykos/io/same_input.hpp>
#include <polykos/support/error.hpp>
#include <polykos/support/text.hpp>
#include <polykos/trace/location.hpp>

#include "command/common/console.hpp"
#include "command/files/read_options.hpp"

namespace pk::command {
namespace {

namespace fs = std::filesystem;

struct File {
  std::string role;
  fs::path path;
};

std::vector<File> files_to_write(const Arguments& arguments, Job::Kind kind) {
  const auto path_of = [&](const std::string& option) {
    if (arguments.text(option).empty()) throw UsageError(option + " needs a file name");
    return fs::path(arguments.text(option));
  };
  std::vector<File> files;
  if (arguments.has("--output")) files.push_back({"output", path_of("--output")});
  const fs::path trace = trace_path(arguments.text("--trace"));
  if (!trace.empty()) files.push_back({"trace", trace});
  if (kind != Job::Kind::plain && arguments.has("--checkpoint")) {
    for (const fs::path& file : io::Checkpoint::files(path_of("--checkpoint"))) {
      files.push_back({"checkpoint", file});
    }
  }
  return files;
}

void require_distinct(const File& written, const File& other) {
  // A save that was killed may leave two of a checkpoint's names on one file.
  if (written.role == other.role || !io::is_same_file(written.path, other.path)) return;
  throw UsageError(fmt::format("the {0} {1} is the same file as the {2} {3}; choose another {0}",
                               written.role, written.path.native(), other.role,
                               other.path.native()));
}

std::optional<io::Writer> open_output(const Arguments& arguments,
                                      const std::vector<fs::path>& inputs, Job::Kind kind,
                                      bool is_first_rank) {
  const std::vector<File> files = files_to_write(arguments, kind);
  for (const File& file : files) {
    for (const fs::path& input : inputs) require_distinct(file, {"input", input});
    for (const File& other : files) require_distinct(file, other);
  }
  if (!arguments.has("--output") || !is_first_rank) return std::nullopt;
  io::require_replaceable(arguments.text("--output"), io::FileKind::hdf5, "--output");
  return io::Writer(arguments.text("--output"), io::Writer::Mode::replace);
}

std::unique_ptr<InterruptWatch> watch_signals(const Arguments& arguments, Job::Kind kind) {
  if (kind != Job::Kind::segmented || !arguments.has("--checkpoint")) return nullptr;
  return std::make_unique<InterruptWatch>(InterruptWatch::Signals::scheduler);
}

std::unique_ptr<io::Checkpoint> open_checkpoint(const Arguments& arguments, Job::Kind kind,
                                                bool is_first_rank) {
  if (kind == Job::Kind::plain) return nullptr;
  const std::optional<Index> every = arguments.integer("--checkpoint-every", 1, Index{1} << 60);
  const bool resumes = arguments.has("--resume");
  if (!arguments.has("--checkpoint")) {
    if (!every && !resumes) return nullptr;
    throw UsageError(
        fmt::format("{} needs --checkpoint FILE.h5", resumes ? "--resume" : "--checkpoint-every"));
  }
  io::CheckpointOptions options{.resume = resumes, .every = every.value_or(0), .warn = warn};
  if (kind == Job::Kind::segmented) {
    if (!is_first_rank) return nullptr;
    options.ranks = Ranks{};
  }
  return std::make_unique<io::Checkpoint>(arguments.text("--checkpoint"), std::move(options));
}

GroupOptions group_options(const Arguments& arguments) {
  GroupOptions options;
  for (const GroupOptions::Flag& flag : GroupOptions::flags()) {
    const std::string name(flag.name);
    if (arguments.has(name)) options.set(name, arguments.text(name));
  }
  options.warn = warn;
  return options;
}

Report traffic_of(const Ranks& ranks) {
  Ranks::Traffic total;
  for (const Ranks::Traffic& sent : ranks.each(ranks.sent())) {
    total.messages += sent.messages;
    total.bytes += sent.bytes;
  }
  return {
      {"ranks", Index{ranks.size()}}, {"messages", total.messages}, {"message_bytes", total.bytes}};
}

template <class Visit>
void for_each_plain_entry(const Report& report, const Visit& visit) {
  for (const Report::Entry& entry : report.entries()) {
    std::visit(
        [&]<class T>(const T& value) {
          if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
            visit(entry.first, value);
          }
        },
        entry.second);
  }
}

void set_attributes(io::Writer& writer, const Report& report) {
  for_each_plain_entry(report, [&]<class T>(const std::string& name, const T& value) {
    if constexpr (std::is_same_v<T, std::string>) {
      // The attribute is declared as UTF-8, which a file's name need not be.
      writer.set_attribute(name, printable(value));
    } else {
      writer.set_attribute(name, value);
    }
  });
}

}  // namespace

std::filesystem::path checked_output_path(const Arguments& arguments,
                                          const std::vector<std::filesystem::path>& inputs) {
  std::filesystem::path path = arguments.text("--output");
  if (path.empty()) throw UsageError("--output needs a file name");
  for (const std::filesystem::path& input : inputs) io::require_distinct(path, input);
  io::require_replaceable(path, io::FileKind::hdf5, "--output");
  return path;
}

std::vector<Option> Job::options(std::vector<Option> own) {
  own = with_table_options(std::move(own));
  own.push_back({"--output", "FILE.h5", "Write the results here, whole or not at all"});
  own.push_back(json_option());
  for (const GroupOptions::Flag& flag : GroupOptions::flags()) {
    own.push_back({std::string(flag.name), std::string(flag.value_name), std::string(flag.help)});
  }
  return own;
}

Command Job::resumable(Command command, const std::string& units) {
  command.options.insert(
      command.options.end(),
      {{"--checkpoint", "FILE.h5", "Save the run here: as it goes, at the end, and on a signal"},
       {"--checkpoint-every", "N", fmt::format("Save every N {} (default: every minute)", units)},
       {"--resume", "", "Go on from the checkpoint, with any devices"}});
  command.options = options(std::move(command.options));
  command.run = [run = std::move(command.run)](const Arguments& arguments) {
    try {
      return run(arguments);
    } catch (const io::Stopped& stopped) {
      say("note", stopped.what());
      return static_cast<Exit>(stopped.exit_status());
    }
  };
  return command;
}

Job::Job(std::string name, const Arguments& arguments,
         const std::vector<std::filesystem::path>& inputs, Kind kind)
    : name_(std::move(name)),
      wants_json_(arguments.has("--json")),
      has_output_(arguments.has("--output")),
      world_(Ranks::world()),
      signals_(watch_signals(arguments, kind)),
      output_(open_output(arguments, inputs, kind, world_.rank() == 0)),
      checkpoint_(open_checkpoint(arguments, kind, world_.rank() == 0)),
      runtime_(group_options(arguments)),
      group_(runtime_.devices()) {}

void Job::require_same(const io::Reader& input) const { io::require_same_input(world_, input); }

void Job::require_same(const std::string& input, std::uint64_t digest) const {
  pk::require_same(world_, input, "values with the hash " + digest_text(digest));
}

io::Checkpoint* Job::checkpoint(const Report& settings) {
  if (!checkpoint_) return nullptr;
  checkpoint_->expect("workload", name_);
  for_each_plain_entry(settings, [&](const std::string& name, const auto& value) {
    checkpoint_->expect(name, fmt::to_string(value));
  });
  return checkpoint_.get();
}

ProgressCallback Job::progress() const {
  ProgressCallback bar = wants_json_ ? ProgressCallback{} : progress_bar();
  // A loop that reports its progress waits for every rank now and then.
  if (!from_first_rank(group_.ranks(), bar != nullptr)) return {};
  if (!bar) bar = [](double /*done*/) {};
  return bar;
}

void Job::finish(const Report& parameters, const Report& results, std::uint64_t digest,
                 double seconds) {
  clear_progress_bar();
  Report report = results;
  report.add({{"digest", digest_text(digest)},
              {"seconds", seconds},
              {"backend", backend_name()},
              {"devices", Index{group_.size()}},
              {"hardware", group_.description()}});
  if (group_.ranks().size() > 1) {
    group_.fence();
    report.add(traffic_of(group_.ranks()));
  }
  if (measures_balance()) report.add("balance", group_.balance());
  if (output_) {
    set_attributes(*output_, {{"workload", name_}, {"version", version_text()}});
    set_attributes(*output_, parameters);
    set_attributes(*output_, report);
    output_->commit();
  }
  if (has_output_ && checkpoint_) checkpoint_->discard_segments();
  // A rank that left early with a non-zero status would end the job before the file is there.
  group_.ranks().barrier();
  report.print(wants_json_);
}

}  // namespace pk::command
