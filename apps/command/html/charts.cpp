#include "command/html/charts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "command/html/text.hpp"

namespace pk::command {
namespace {

using diagnose::DeviceTime;
using diagnose::Explanation;

/// A kind of time: its class in the style sheet, and its name in a legend.
struct Ink {
  const char* style;
  const char* meaning;
};

// The last is for ranks only.
constexpr std::array<Ink, 5> time_inks{{{"kernel", "computing"},
                                        {"copy", "copying"},
                                        {"wait", "waiting for a device"},
                                        {"host", "idle, for the host"},
                                        {"network", "network"}}};
// In the order of StepEvent::Kind.
constexpr std::array<Ink, 6> step_inks{{{"kernel", "kernel"},
                                        {"copy", "copy"},
                                        {"wait", "wait"},
                                        {"host", "host call"},
                                        {"file", "file"},
                                        {"network", "messages"}}};

double percent(double part, double whole) {
  return whole > 0 ? std::clamp(100 * part / whole, 0.0, 100.0) : 0;
}

std::string key_for(const Ink& ink) {
  return fmt::format(R"(<span><i class="{}"></i>{}</span>)", ink.style, ink.meaning);
}

std::string row(std::string_view name, std::string_view bars) {
  return fmt::format("<span class=\"soft\">{}</span><div class=\"track\">{}</div>\n", escaped(name),
                     bars);
}

std::string chart(std::string_view keys, std::string_view rows) {
  return fmt::format("<div class=\"legend\">{}</div><div class=\"rows\">\n{}</div>", keys, rows);
}

std::string stacked_bar(const DeviceTime& device) {
  const std::array parts{device.computing, device.copying, device.waiting, device.idle,
                         device.network};
  const double total = std::accumulate(parts.begin(), parts.end(), 0.0);
  std::string bars;
  for (std::size_t part = 0; part < parts.size() - (device.rank ? 0 : 1); ++part) {
    const double width = percent(parts[part], total);
    bars += fmt::format(R"(<div class="{}" style="width:{:.2f}%" title="{}: {}">{}</div>)",
                        time_inks[part].style, width, time_inks[part].meaning,
                        duration_text(parts[part]), width < 9 ? "" : fmt::format("{:.0f}%", width));
  }
  return bars;
}

std::string meter(std::string_view name, double fraction, std::string_view value) {
  return row(
      fmt::format("{} {}", name, value),
      fmt::format(R"(<div class="kernel" style="width:{:.2f}%"></div>)", percent(fraction, 1)));
}

}  // namespace

std::string speedup_chart(const Study& study) {
  constexpr double left = 40;
  constexpr double right = 372;
  constexpr double top = 20;
  constexpr double bottom = 280;
  const Trial& last = study.trials.back();
  double highest = study.ideal_speedup(last);
  for (const Trial& trial : study.trials) {
    highest = std::max(highest, study.speedup(trial).value_or(0));
  }
  const double tick = std::exp2(std::ceil(std::log2(highest / 5)));
  highest = std::ceil(highest / tick) * tick;
  const auto x = [&](int devices) { return left + (right - left) * devices / last.devices; };
  const auto y = [&](double speedup) { return bottom - (bottom - top) * speedup / highest; };

  std::string svg =
      R"(<svg viewBox="0 0 400 320" role="img" aria-label="Speed-up against the ideal">)";
  for (int line = 0; line * tick <= highest; ++line) {
    svg += fmt::format(R"(<path class="grid" d="M{0} {1:.1f}H{2}"/>)"
                       R"(<text x="{3}" y="{1:.1f}" dy="4" text-anchor="end">{4:g}</text>)",
                       left, y(line * tick), right, left - 8, line * tick);
  }
  svg += fmt::format(R"(<path class="ideal" d="M{:.1f} {:.1f}L{} {:.1f}"/>)"
                     R"(<text x="{}" y="314" text-anchor="middle">{}</text>)",
                     x(study.trials.front().devices), y(1), right, y(study.ideal_speedup(last)),
                     (left + right) / 2, last.ranks ? "ranks" : "devices");
  std::string points;
  for (const Trial& trial : study.trials) {
    const double speedup = study.speedup(trial).value_or(0);
    const bool has_room_below = y(speedup) < bottom - 22;
    points += fmt::format("{:.1f},{:.1f} ", x(trial.devices), y(speedup));
    svg += fmt::format(
        R"(<text x="{0:.1f}" y="297" text-anchor="middle">{2}</text>)"
        R"(<circle cx="{0:.1f}" cy="{1:.1f}" r="4"/>)"
        R"(<text class="value" x="{0:.1f}" y="{1:.1f}" dx="-2" dy="{4}">{3:.2f}</text>)",
        x(trial.devices), y(speedup), trial.count(), speedup, has_room_below ? 18 : -9);
  }
  return svg + fmt::format(R"(<polyline class="measured" points="{}"/></svg>)", points);
}

std::string factor_bars(const Explanation& explanation) {
  const diagnose::Factors& factors = explanation.factors;
  const auto devices = static_cast<double>(explanation.devices.size());
  const auto factor = [](std::string_view name, double fraction) {
    return meter(name, fraction, fmt::format("{:.0f}%", 100 * fraction));
  };
  return fmt::format(R"(<div class="rows">{}<h3>The product of</h3>{}{}{}</div>)",
                     meter("speed-up", factors.parallel,
                           fmt::format("{:.2f} of {}", factors.parallel * devices, devices)),
                     factor("load balance", factors.load_balance),
                     factor("communication", factors.communication),
                     factor("orchestration", factors.orchestration));
}

std::string time_bars(const std::vector<const Explanation*>& runs) {
  std::string keys;
  const bool has_ranks = std::ranges::any_of(runs, &Explanation::has_ranks);
  for (std::size_t ink = 0; ink < time_inks.size() - (has_ranks ? 0 : 1); ++ink) {
    keys += key_for(time_inks[ink]);
  }
  std::string rows;
  for (const Explanation* run : runs) {
    rows += fmt::format("<h3>{}, {}</h3>", devices_text(static_cast<int>(run->devices.size())),
                        duration_text(run->seconds));
    for (std::size_t device = 0; device < run->devices.size(); ++device) {
      const std::optional<int> rank = run->devices[device].rank;
      rows += row(fmt::format("{}device {}", rank ? fmt::format("rank {}, ", *rank) : "", device),
                  stacked_bar(run->devices[device]));
    }
  }
  return chart(keys, rows);
}

std::string step_timeline(const diagnose::Step& step) {
  std::vector<std::string> bars(step.rows.size());
  std::array<std::string, step_inks.size()> keys;
  for (const diagnose::StepEvent& event : step.events) {
    const Ink& ink = step_inks.at(event.kind);
    const double width = percent(event.seconds, step.seconds);
    const std::string name = escaped(event.name);
    keys.at(event.kind) = key_for(ink);
    bars.at(event.row) +=
        fmt::format(R"(<div class="{}" style="left:{:.3f}%;width:{:.3f}%" title="{}: {}">{}</div>)",
                    ink.style, percent(event.start, step.seconds), width, name,
                    duration_text(event.seconds), width < 4 ? "" : name);
  }
  std::string rows;
  for (std::size_t index = 0; index < bars.size(); ++index) {
    rows += row(step.rows[index], bars[index]);
  }
  rows += fmt::format(
      R"(<span></span><div class="axis"><span>0</span><span>{}</span><span>{}</span></div>)",
      duration_text(step.seconds / 2), duration_text(step.seconds));
  return chart(fmt::format("{}", fmt::join(keys, "")), rows);
}

}  // namespace pk::command
