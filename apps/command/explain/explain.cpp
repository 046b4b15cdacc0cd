#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include <polykos/diagnose/explain.hpp>
#include <polykos/diagnose/trace_reader.hpp>
#include <polykos/support/error.hpp>
#include <polykos/trace/location.hpp>

#include "command/common/command.hpp"
#include "command/common/console.hpp"
#include "command/common/report_file.hpp"
#include "command/explain/launch.hpp"
#include "command/explain/print.hpp"
#include "command/html/page.hpp"

namespace pk::command {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

std::vector<fs::path> files_named(const Words& names) {
  std::vector<fs::path> files;
  for (const std::string& name : names) {
    std::error_code ignored;
    const auto found =
        fs::is_directory(name, ignored) ? traces_in(name) : std::vector<fs::path>{name};
    if (found.empty()) throw InputError(name + ": the folder holds no trace-PID.json");
    for (const fs::path& file : found) {
      const auto is_same = [&](const fs::path& other) {
        return fs::equivalent(file, other, ignored);
      };
      if (std::ranges::none_of(files, is_same)) files.push_back(file);
    }
  }
  return files;
}

Exit explain_saved(const Arguments& arguments) {
  if (arguments.has("--trace")) {
    throw UsageError(
        "--trace keeps the trace of a program after '--'; a saved one needs no option");
  }
  const std::vector<fs::path> files = files_named(arguments.all("TRACE"));
  ReportFile page(arguments, "--report", io::FileKind::html, Words(files.begin(), files.end()));
  const diagnose::Explanation explanation = diagnose::explain(diagnose::read_trace(files));
  const std::string subject = fmt::format("{}", fmt::join(arguments.all("TRACE"), " "));
  if (page) page.publish(explain_page(explanation, subject));
  print_explanation(explanation, std::nullopt, arguments.has("--json"));
  return Exit::done;
}

void keep(const std::vector<fs::path>& files, ReportFile& target) {
  constexpr std::size_t chunk = 1 << 20;
  std::string pending;
  diagnose::join_traces(files, [&](std::string_view text) {
    pending += text;
    if (pending.size() >= chunk) target.write(std::exchange(pending, {}));
  });
  target.publish(pending);
}

/// A program that never used a device has done nothing wrong.
diagnose::Explanation explanation_of(const std::vector<fs::path>& files) {
  diagnose::Trace trace = diagnose::read_trace(files);
  if (std::ranges::any_of(trace.events, &diagnose::Event::is_device_work)) {
    return diagnose::explain(std::move(trace));
  }
  diagnose::Explanation nothing;
  nothing.verdict = "No kernel or copy of the program was traced, so there is nothing to explain.";
  if (!find_tracer()) {
    nothing.notes.emplace_back(
        "The CUPTI tracer, libpolykos_tracer.so, was not found, so only Polykos programs on "
        "simulated devices can be traced. A CUDA build of Polykos has it.");
  }
  return nothing;
}

Exit explain_program(const Arguments& arguments) {
  const Words& words = arguments.all("PROGRAM");
  const bool wants_json = arguments.has("--json");
  Words others = words;
  ReportFile kept(arguments, "--trace", io::FileKind::trace, others);
  if (kept) others.push_back(arguments.text("--trace"));
  ReportFile page(arguments, "--report", io::FileKind::html, others);

  const TracedRun run({words, {}, wants_json ? Launch::to_standard_error : Launch::passed_on});
  const int status = run.ending().status;
  try {
    const std::vector<fs::path> files = run.files();
    const diagnose::Explanation explanation = explanation_of(files);
    // Printed first, so that a full disk does not cost the answer to a long run.
    print_explanation(explanation, status, wants_json);
    if (kept && files.empty()) say("warning", "there is no trace to keep");
    if (kept && !files.empty()) keep(files, kept);
    if (page) page.publish(explain_page(explanation, fmt::format("{}", fmt::join(words, " "))));
  } catch (const Error& error) {
    if (status == 0) throw;
    say("error", error.what());
  }
  return static_cast<Exit>(status);
}

Exit run_explain(const Arguments& arguments) {
  if (arguments.has("TRACE") == arguments.has("PROGRAM")) {
    throw UsageError("give either a trace, or a program after '--'; see 'polykos explain --help'");
  }
  return arguments.has("TRACE") ? explain_saved(arguments) : explain_program(arguments);
}

}  // namespace

Command explain_command() {
  return {"explain",
          "Say where a CUDA program loses its time, and what to change",
          "polykos explain --report why.html -- ./my_cuda_program 1000000",
          {{"TRACE", "TRACE.json", "A saved trace, several of one run, or a folder of them",
            Option::repeated},
           {"--trace", "FILE.json", "Keep the program's trace, for Perfetto or for later"},
           report_option(),
           json_option(),
           {"PROGRAM", "PROGRAM [ARGUMENT...]",
            "Run this program under the tracer, and pass its output and exit status on",
            Option::after_dashes}},
          run_explain};
}

}  // namespace pk::command
