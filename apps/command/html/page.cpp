#include "command/html/page.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "command/html/charts.hpp"
#include "command/html/text.hpp"
#include "command/scale/print.hpp"

namespace pk::command {
namespace {

using diagnose::Explanation;

std::string term(std::string_view name, std::string_view text) {
  return fmt::format("<dt>{}</dt><dd>{}</dd>", name, escaped(text));
}

std::string article_for(const diagnose::Finding& finding) {
  return fmt::format(
      R"(<article><h3>{0}<span>{1} lost, {2:.0f}%</span></h3>)"
      R"(<div class="track"><div style="width:{2:.1f}%"></div></div><p>{3}</p><dl>{4}{5}</dl>)"
      "</article>\n",
      cause_name(finding.cause), duration_text(finding.seconds_lost), 100 * finding.share,
      escaped(finding.evidence), term("In CUDA", finding.cuda_fix),
      term("In Polykos", finding.polykos_fix));
}

std::string findings_section(const Explanation& explanation) {
  std::string articles;
  for (const diagnose::Finding& finding : explanation.findings) articles += article_for(finding);
  return html_section("findings", "Findings",
                      fmt::format("On {}, by the time lost. No second is counted twice.",
                                  devices_text(static_cast<int>(explanation.devices.size()))),
                      articles.empty() ? "<p>There are none.</p>" : articles);
}

std::string step_section(const Explanation& explanation) {
  const diagnose::Step& step = explanation.step;
  if (step.events.empty()) return {};
  const std::string devices = devices_text(static_cast<int>(explanation.devices.size()));
  return html_section(
      "step", step.repetitions > 1 ? "One typical step" : "The timeline",
      step.repetitions > 1
          ? fmt::format("The median of {} on {}, as traced. Point at a bar for its name and time.",
                        step.repetitions, devices)
          : fmt::format("Nothing repeats, so this is the whole run on {}, as traced.", devices),
      step_timeline(step));
}

std::string time_section(const std::vector<const Explanation*>& runs) {
  if (runs.empty()) return {};
  return html_section("time", "Where each device's time went",
                      "The whole traced run, without start-up.", time_bars(runs));
}

std::string notes_section(const std::vector<std::string>& notes) {
  std::string items;
  for (const std::string& note : notes) items += fmt::format("<li>{}</li>", escaped(note));
  return notes.empty() ? "" : html_section("notes", "Notes", "", "<ul>" + items + "</ul>");
}

std::string runs_section(const Study& study) {
  const std::vector<Report> rows = study_table(study);
  std::string table = "<tr>";
  for (const Report::Entry& entry : rows.front().entries()) {
    table += fmt::format("<th>{}</th>", heading_of(entry.first));
  }
  for (const Report& row : rows) {
    table += "</tr>\n<tr>";
    for (const auto& [key, value] : row.entries()) {
      const auto& text = std::get<std::string>(value);
      table +=
          fmt::format("<td{}>{}</td>", key == "same_bits" && text == "NO" ? " class=\"bad\"" : "",
                      escaped(text));
    }
  }
  const std::string lead =
      study.is_simulated
          ? "Simulated devices run on the CPU, one after another. Only their digests count."
          : fmt::format("The median of {} at each count. Spread is the range over the median.",
                        study.trials.front().seconds.size());
  return html_section("runs", study.is_weak ? "Weak scaling" : "Strong scaling", lead,
                      "<div class=\"scroll\"><table>" + table + "</tr></table></div>");
}

std::string loss_section(const Study& study) {
  const Trial& last = study.trials.back();
  const std::optional<Loss> loss = study.main_loss(last);
  if (!loss) return {};
  return html_section(
      "cause", "The main cause: " + loss->cause,
      fmt::format("What keeps {} furthest from the ideal.", last.text()),
      fmt::format("<p>{}</p><dl>{}</dl>", escaped(loss->evidence), term("What to do", loss->fix)));
}

std::string hardware_of(const Explanation& explanation) {
  std::map<std::string, int> counts;
  for (const diagnose::DeviceTime& device : explanation.devices) {
    ++counts[device.kind == "gpu" ? device.name : fmt::format("{} ({})", device.name, device.kind)];
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [name, count] : counts) parts.push_back(fmt::format("{} × {}", count, name));
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace

std::string explain_page(const Explanation& explanation, const std::string& subject) {
  std::string body;
  if (explanation.times_are_real && !explanation.devices.empty()) {
    body += html_section("speed-up", "Speed-up against the ideal",
                         "Over one device that computes without a pause. A full bar is the ideal.",
                         factor_bars(explanation));
    body += time_section({&explanation}) + step_section(explanation);
    body += findings_section(explanation);
  }
  return html_document(explanation.verdict, subject, hardware_of(explanation),
                       body + notes_section(explanation.notes));
}

std::string scale_page(const Study& study) {
  const Trial& last = study.trials.back();
  std::vector<const Explanation*> traced;
  for (const Trial& trial : study.trials) {
    if (trial.explanation) traced.push_back(&*trial.explanation);
  }
  std::string body;
  if (study.trials.size() > 1 && study.speedup(last)) {
    body += html_section("speed-up", "Speed-up against the ideal", "The dashed line is the ideal.",
                         speedup_chart(study));
  }
  body += time_section(traced) + runs_section(study) + loss_section(study);
  std::vector<std::string> notes = study.notes;
  if (!traced.empty()) {
    body += step_section(*traced.back()) + findings_section(*traced.back());
    notes.insert(notes.end(), traced.back()->notes.begin(), traced.back()->notes.end());
  }
  return html_document(study.verdict(), study.command, last.hardware, body + notes_section(notes));
}

}  // namespace pk::command
