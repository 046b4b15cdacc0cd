#include "command/common/duration.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include <polykos/support/error.hpp>

namespace pk::command {
namespace {

struct TimeUnit {
  std::string_view name;
  double seconds;
};

constexpr std::array<TimeUnit, 5> time_units{
    {{"d", 86400}, {"h", 3600}, {"m", 60}, {"s", 1}, {"ms", 1e-3}}};
/// A clock's nanoseconds overflow after 292 years.
constexpr double most_seconds = 100 * 365 * 86400.0;

// Slurm's form, with the units spelled out.
std::string with_units(std::string text) {
  if (std::ranges::count(text, ':') != 2) return text;
  std::ranges::replace(text, '-', 'd');
  text[text.find(':')] = 'h';
  text[text.find(':')] = 'm';
  return text + 's';
}

std::optional<double> seconds_in(std::string_view text) {
  double total = 0;
  for (const auto* allowed = time_units.begin(); !text.empty();) {
    double count = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    if (error != std::errc() || !(count >= 0)) return std::nullopt;
    text.remove_prefix(end - text.data());
    if (text.empty() && allowed == time_units.begin()) return count;
    const std::string_view name = text.substr(0, text.find_first_of("0123456789."));
    const auto* unit =
        std::ranges::find(allowed, time_units.end(), name == "min" ? "m" : name, &TimeUnit::name);
    if (unit == time_units.end()) return std::nullopt;
    total += count * unit->seconds;
    text.remove_prefix(name.size());
    allowed = unit + 1;
  }
  return total;
}

}  // namespace

Seconds parse_duration(std::string_view what, const std::string& text, bool may_be_zero) {
  const std::optional<double> seconds = text.empty() ? std::nullopt : seconds_in(with_units(text));
  if (!seconds) {
    throw UsageError(fmt::format(
        "{} takes a duration such as 90s, 10m, 3h50m or 03:50:00, not '{}'", what, text));
  }
  if (*seconds > most_seconds || (*seconds == 0 && !may_be_zero)) {
    throw UsageError(fmt::format("{} must be above 0 and at most 100 years, not '{}'", what, text));
  }
  return Seconds(*seconds);
}

bool looks_like_duration(std::string_view text) {
  return text.find_first_of(":dhms") != std::string_view::npos;
}

std::string duration_text(Seconds duration) {
  const double seconds = std::ceil(duration.count());
  if (!(seconds <= most_seconds)) return "over 100 years";
  for (std::size_t large = 0; large < 3; ++large) {
    const TimeUnit& unit = time_units.at(large);
    const TimeUnit& next = time_units.at(large + 1);
    if (seconds < unit.seconds) continue;
    return fmt::format("{}{}{:02}{}", std::floor(seconds / unit.seconds), unit.name,
                       std::floor(std::fmod(seconds, unit.seconds) / next.seconds), next.name);
  }
  return fmt::format("{}s", seconds);
}

}  // namespace pk::command
