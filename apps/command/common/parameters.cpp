#include "command/common/parameters.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <polykos/support/error.hpp>
#include <polykos/support/text.hpp>

namespace pk::command {
namespace {

void require_in_domain(const std::string& name, double value, Parameters::Domain domain) {
  using Domain = Parameters::Domain;
  const auto refuse = [&](std::string_view rule) {
    throw UsageError(fmt::format("--param {} must be {}, not {}", name, rule, value));
  };
  if (domain == Domain::not_negative && value < 0) refuse("0 or more");
  if (domain == Domain::positive && value <= 0) refuse("above 0");
  if (domain == Domain::inside_unit_interval && std::fabs(value) >= 1) refuse("between -1 and 1");
}

}  // namespace

Parameters::Parameters(const std::string& owner, std::vector<Declaration> declared,
                       const Arguments& arguments)
    : declared_(std::move(declared)) {
  std::vector<std::string> names;
  names.reserve(declared_.size());
  for (const Declaration& parameter : declared_) names.push_back(parameter.name);
  for (const std::string& pair : arguments.all("--param")) {
    const std::size_t equals = pair.find('=');
    if (equals == std::string::npos) {
      throw UsageError(fmt::format("--param takes NAME=VALUE, not '{}'", pair));
    }
    const std::string name = pair.substr(0, equals);
    const auto known = std::ranges::find(declared_, name, &Declaration::name);
    if (known == declared_.end()) {
      const std::string choices =
          fmt::format("it has {}{}", names.empty() ? "none" : "", fmt::join(names, ", "));
      throw UsageError(fmt::format("{} has no parameter '{}'; {}", owner, name,
                                   suggestion(name, names, choices)));
    }
    const double value = parse_real("--param " + name, pair.substr(equals + 1));
    require_in_domain(name, value, known->domain);
    known->value = value;
  }
  std::erase_if(names, [&](const std::string& name) { return !std::isnan((*this)[name]); });
  if (!names.empty()) {
    throw UsageError(fmt::format("{} needs --param {}=VALUE", owner, fmt::join(names, "=VALUE ")));
  }
}

double Parameters::operator[](const std::string& name) const {
  return std::ranges::find(declared_, name, &Declaration::name)
      ->value.value_or(std::numeric_limits<double>::quiet_NaN());
}

Report Parameters::report() const {
  Report report;
  for (const Declaration& parameter : declared_)
    report.add(parameter.name, (*this)[parameter.name]);
  return report;
}

}  // namespace pk::command
