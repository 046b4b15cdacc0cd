#include "command/common/job.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <type_traits>
#include <utility>

#include <polykos/comm/agreement.hpp>
#include <polykos/io/output_file.hpp>
#include <polykos/io/same_input.hpp>
#include <polykos/support/error.hpp>
#include <polykos/support/text.hpp>
#include <polykos/trace/location.hpp>

#include "command/common/checkpoint_options.hpp"
#include "command/common/console.hpp"
#include "command/common/json_outcome.hpp"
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
                                      const std::vector<fs::path>& companions, bool is_first_rank) {
  std::vector<File> files = files_to_write(arguments, kind);
  for (const fs::path& companion : companions) files.push_back({"output", companion});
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
                                                bool is_first_rank,
                                                std::optional<Index>& resumed_step) {
  if (kind == Job::Kind::plain) return nullptr;
  std::optional<io::CheckpointOptions> options = checkpoint_options(arguments);
  if (!options) return nullptr;
  if (kind == Job::Kind::segmented) {
    if (!is_first_rank) return nullptr;
    options->ranks = Ranks{};
  }
  const std::string path = arguments.text("--checkpoint");
  options->on_resume = [path, &resumed_step](Index step) {
    resumed_step = step;
    say("note", fmt::format("resumed from {} at step {}", path, step));
  };
  return std::make_unique<io::Checkpoint>(path, std::move(*options));
}

std::optional<Seconds> progress_period(const Arguments& arguments) {
  if (arguments.has("--progress-every")) {
    return parse_duration("--progress-every", arguments.text("--progress-every"), true);
  }
  const char* text = std::getenv("POLYKOS_PROGRESS_EVERY");
  if (text == nullptr || *text == '\0') return std::nullopt;
  return parse_duration("POLYKOS_PROGRESS_EVERY", text, true);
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
  own.push_back(
      {"--progress-every", "DURATION", "Print a line of progress this often; 0 for no progress"});
  for (const GroupOptions::Flag& flag : GroupOptions::flags()) {
    own.push_back({std::string(flag.name), std::string(flag.value_name), std::string(flag.help)});
  }
  return own;
}

Command Job::resumable(Command command, const std::string& units) {
  for (Option& flag : checkpoint_flags(units)) command.options.push_back(std::move(flag));
  command.options = options(std::move(command.options));
  command.run = [run = std::move(command.run)](const Arguments& arguments) {
    try {
      return run(arguments);
    } catch (const io::Stopped& stopped) {
      say("note", stopped.what());
      report_stop_as_json(
          stopped.exit_status(), stopped.cause(),
          {{"checkpoint", arguments.text("--checkpoint")}, {"step", stopped.step()}});
      return static_cast<Exit>(stopped.exit_status());
    }
  };
  return command;
}

Job::Job(std::string name, const Arguments& arguments,
         const std::vector<std::filesystem::path>& inputs, Kind kind,
         const std::vector<std::filesystem::path>& output_companions)
    : name_(std::move(name)),
      wants_json_(arguments.has("--json")),
      output_path_(arguments.text("--output")),
      progress_period_(progress_period(arguments)),
      world_(Ranks::world()),
      signals_(watch_signals(arguments, kind)),
      output_(open_output(arguments, inputs, kind, output_companions, world_.rank() == 0)),
      checkpoint_(open_checkpoint(arguments, kind, world_.rank() == 0, resumed_step_)),
      runtime_(group_options(arguments)),
      group_(runtime_.devices()) {}

std::filesystem::path Job::release_output() {
  output_.reset();
  return output_path_;
}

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
  ProgressCallback report;
  if (progress_period_ || !is_on_terminal()) {
    report = progress_lines(progress_period_);
  } else if (!wants_json_) {
    report = progress_bar();
  }
  // A loop that reports its progress waits for every rank now and then.
  if (!from_first_rank(group_.ranks(), report != nullptr)) return {};
  if (!report) report = [](double /*done*/) {};
  return workload::detail::PacedProgress{std::move(report), group_, world_};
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
  if (has_output() && checkpoint_) checkpoint_->discard_segments();
  // A rank that left early with a non-zero status would end the job before the file is there.
  group_.ranks().barrier();
  if (resumed_step_) report.add("resumed_from", *resumed_step_);
  report.print(wants_json_);
}

}  // namespace pk::command
