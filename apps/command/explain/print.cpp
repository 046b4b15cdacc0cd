#include "command/explain/print.hpp"

#include <fmt/format.h>

#include <cstdio>

#include <polykos/support/text.hpp>

#include "command/common/report.hpp"

namespace pk::command {
namespace {

using diagnose::duration_text;
using diagnose::Explanation;

Report as_report(const Explanation& explanation) {
  std::vector<Report> devices;
  devices.reserve(explanation.devices.size());
  for (const diagnose::DeviceTime& device : explanation.devices) {
    devices.push_back(
        {{"name", device.name},
         {"kind", device.kind},
         {"computing", device.computing},
         {"copying", device.copying},
         {"waiting", device.waiting},
         {"idle", device.idle},
         {"network", device.network},
         {"rank", device.rank ? Report::Value(Index{*device.rank}) : Report::Value()}});
  }
  std::vector<Report> findings;
  findings.reserve(explanation.findings.size());
  for (const diagnose::Finding& finding : explanation.findings) {
    findings.push_back(
        {{"cause", std::string(cause_name(finding.cause))},
         {"seconds_lost", finding.seconds_lost},
         {"share", finding.share},
         {"evidence", finding.evidence},
         {"subject", finding.subject},
         {"count", finding.count},
         {"bytes", finding.bytes},
         {"fix", fmt::format("In CUDA: {} In Polykos: {}", finding.cuda_fix, finding.polykos_fix)},
         {"fix_cuda", finding.cuda_fix},
         {"fix_polykos", finding.polykos_fix}});
  }
  const auto factor = [&](double value) {
    return explanation.times_are_real && !devices.empty() ? Report::Value(value) : Report::Value();
  };
  return {{"verdict", explanation.verdict},
          {"program", explanation.program},
          {"timed", explanation.times_are_real},
          {"seconds", explanation.seconds},
          {"start_up_seconds", explanation.start_up_seconds},
          {"tracing_seconds", explanation.tracing_seconds},
          {"devices", devices},
          {"parallel_efficiency", factor(explanation.factors.parallel)},
          {"load_balance", factor(explanation.factors.load_balance)},
          {"communication_efficiency", factor(explanation.factors.communication)},
          {"orchestration_efficiency", factor(explanation.factors.orchestration)},
          {"findings", findings},
          {"notes", explanation.notes}};
}

/// Breaks lines between words, and indents all but the first as far as the label reaches.
std::string paragraph(std::string_view label, std::string_view raw) {
  constexpr std::size_t line_width = 100;
  const std::string line = printable(raw);
  const std::size_t width = line_width - label.size();
  std::string text(label);
  std::string_view rest = line;
  while (rest.size() > width) {
    std::size_t space = rest.rfind(' ', width);
    if (space == rest.npos) space = rest.find(' ');
    if (space == rest.npos) break;
    text += fmt::format("{}\n{:{}}", rest.substr(0, space), "", label.size());
    rest.remove_prefix(space + 1);
  }
  return fmt::format("{}{}\n", text, rest);
}

std::string percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

std::string time_split(const Explanation& explanation) {
  const auto part = [&](double seconds) {
    const double share = explanation.seconds > 0 ? seconds / explanation.seconds : 0;
    return fmt::format("{} ({})", duration_text(seconds), percent(share));
  };
  std::vector<Report> rows;
  for (const diagnose::DeviceTime& device : explanation.devices) {
    const std::string rank = device.rank ? fmt::format("rank {}, ", *device.rank) : "";
    Report row{
        {"device", fmt::format("{}: {}{} ({})", rows.size(), rank, device.name, device.kind)},
        {"computing", part(device.computing)},
        {"copying", part(device.copying)}};
    if (explanation.has_ranks()) row.add("network", part(device.network));
    row.add({{"waiting", part(device.waiting)}, {"idle", part(device.idle)}});
    rows.push_back(std::move(row));
  }
  const diagnose::Factors& factors = explanation.factors;
  return fmt::format(
      "\n{}\nParallel efficiency {} = load balance {} x communication {} x orchestration {}\n",
      table_of(rows), percent(factors.parallel), percent(factors.load_balance),
      percent(factors.communication), percent(factors.orchestration));
}

std::string as_text(const Explanation& explanation) {
  std::string text = paragraph("", explanation.verdict);
  if (explanation.times_are_real && !explanation.devices.empty()) text += time_split(explanation);
  int rank = 0;
  for (const diagnose::Finding& finding : explanation.findings) {
    const bool is_start_up = finding.cause == diagnose::Cause::start_up;
    text += fmt::format("\n{}. {}: {} lost, {} of the {}\n", ++rank, cause_name(finding.cause),
                        duration_text(finding.seconds_lost), percent(finding.share),
                        is_start_up ? "whole trace" : "run");
    text += paragraph("   evidence  ", finding.evidence);
    text += paragraph("   CUDA      ", finding.cuda_fix);
    text += paragraph("   Polykos   ", finding.polykos_fix);
  }
  if (!explanation.notes.empty()) text += "\n";
  for (const std::string& note : explanation.notes) text += paragraph("", note);
  return text;
}

}  // namespace

void print_explanation(const Explanation& explanation, std::optional<int> status, bool wants_json) {
  if (!wants_json) {
    std::fputs(as_text(explanation).c_str(), stdout);
    return;
  }
  Report report = as_report(explanation);
  if (status) report.add({{"exit_status", Index{*status}}});
  report.print(true);
}

}  // namespace pk::command
