#include "command/scale/print.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <polykos/support/text.hpp>

namespace pk::command {
namespace {

constexpr Index csv_format_version = 1;

template <class T>
Report::Value or_null(const std::optional<T>& value) {
  return value ? Report::Value{*value} : Report::Value{};
}

Report::Value or_null(const std::string& text) {
  return text.empty() ? Report::Value{} : Report::Value{text};
}

std::string digest_of(const Trial& trial) { return trial.digests.empty() ? "" : trial.digests[0]; }

Report figures_of(const Study& study, const Trial& trial) {
  const Loss loss = study.main_loss(trial).value_or(Loss{});
  return {{"devices", Index{trial.devices}},
          {"seconds", trial.median()},
          {"seconds_min", std::ranges::min(trial.seconds)},
          {"seconds_max", std::ranges::max(trial.seconds)},
          {"speedup", or_null(study.speedup(trial))},
          {"efficiency", or_null(study.efficiency(trial))},
          {"digest", or_null(digest_of(trial))},
          {"same_bits", or_null(study.has_same_bits(trial))},
          {"cause", or_null(loss.cause)},
          {"evidence", or_null(loss.evidence)},
          {"fix", or_null(loss.fix)},
          {"hardware", trial.hardware},
          {"ranks", Index{trial.ranks.value_or(1)}},
          {"ranks_share_gpu", trial.do_ranks_share_a_gpu}};
}

std::string mode_of(const Study& study) { return study.is_weak ? "weak" : "strong"; }

}  // namespace

Report study_report(const Study& study) {
  std::vector<Report> runs;
  for (const Trial& trial : study.trials) {
    runs.push_back(figures_of(study, trial));
    runs.back().add("samples", trial.seconds);
  }
  return {{"verdict", study.verdict()},
          {"command", study.command},
          {"scaling", mode_of(study)},
          {"backend", or_null(study.backend)},
          {"simulated", study.is_simulated},
          {"same_bits", or_null(study.has_same_bits())},
          {"runs", runs},
          {"notes", study.notes}};
}

std::string study_csv(const Study& study) {
  std::vector<Report> rows;
  for (const Trial& trial : study.trials) {
    rows.push_back(figures_of(study, trial));
    rows.back().add({{"scaling", mode_of(study)},
                     {"command", study.command},
                     {"format_version", csv_format_version}});
  }
  return csv_of(rows);
}

std::vector<Report> study_table(const Study& study) {
  std::vector<Report> rows;
  for (const Trial& trial : study.trials) {
    Report row;
    if (trial.ranks) row.add({{"ranks", std::to_string(*trial.ranks)}});
    row.add({{"devices", std::to_string(trial.devices)}});
    if (!study.is_simulated) {
      const auto [least, most] = std::ranges::minmax(trial.seconds);
      const std::optional<double> speedup = study.speedup(trial);
      const std::optional<double> efficiency = study.efficiency(trial);
      row.add({{"time", duration_text(trial.median())},
               {"spread", trial.seconds.size() > 1 && trial.median() > 0
                              ? fmt::format("{:.1f}%", 100 * (most - least) / trial.median())
                              : "-"},
               {"speed-up", speedup ? fmt::format("{:.2f}", *speedup) : "-"},
               {"efficiency", efficiency ? fmt::format("{:.0f}%", 100 * *efficiency) : "-"}});
    }
    const std::optional<bool> same = study.has_same_bits(trial);
    row.add({{"digest", trial.digests.empty() ? "-" : digest_of(trial)},
             {"same_bits", std::string(!same   ? "-"
                                       : *same ? "yes"
                                               : "NO")}});
    if (!study.is_simulated)
      row.add("main_cause", study.main_loss(trial).value_or(Loss{"-", "", ""}).cause);
    row.add("hardware", trial.hardware);
    rows.push_back(std::move(row));
  }
  return rows;
}

std::string study_text(const Study& study) {
  std::string text = fmt::format("{}\n\n{} scaling of {}\n{}", printable(study.verdict()),
                                 study.is_weak ? "Weak" : "Strong", printable(study.command),
                                 table_of(study_table(study)));
  if (const std::optional<Loss> loss = study.main_loss(study.trials.back())) {
    text += fmt::format("\n{}: {}\n  What to do: {}\n", loss->cause, printable(loss->evidence),
                        loss->fix);
  }
  if (!study.notes.empty()) text += '\n';
  for (const std::string& note : study.notes) text += printable(note) + '\n';
  return text;
}

}  // namespace pk::command
