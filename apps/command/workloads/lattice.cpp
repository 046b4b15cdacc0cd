#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include <polykos/io/location.hpp>
#include <polykos/lattice/builtin.hpp>
#include <polykos/support/error.hpp>
#include <polykos/support/text.hpp>

#include "command/common/console.hpp"
#include "command/common/job.hpp"
#include "command/common/parameters.hpp"
#include "command/files/read_options.hpp"

namespace pk::command {
namespace {

// In the order of Genz::Family.
constexpr std::array<std::string_view, 6> genz_names{
    "oscillatory", "product-peak", "corner-peak", "gaussian", "continuous", "discontinuous"};

std::pair<lattice::detail::BuiltinIntegrand, Report> choose_integrand(const std::string& name,
                                                                      int dimension,
                                                                      const Arguments& arguments) {
  const std::string owner = "the integrand " + name;
  if (name == "keister") {
    return {lattice::Keister(dimension), Parameters(owner, {}, arguments).report()};
  }
  const auto* known = std::ranges::find(genz_names, name.substr(name.starts_with("genz-") ? 5 : 0));
  if (known == genz_names.end()) {
    std::vector<std::string> names{"keister"};
    for (const std::string_view family : genz_names) {
      names.insert(names.end(), {fmt::format("genz-{}", family), std::string(family)});
    }
    const std::string choices =
        fmt::format("use keister, genz-{}", fmt::join(genz_names, ", genz-"));
    throw UsageError(
        fmt::format("there is no integrand '{}'; {}", name, suggestion(name, names, choices)));
  }
  const lattice::Genz usual;
  const Parameters given(owner, {{"a", usual.a, Parameters::Domain::positive}, {"u", usual.u}},
                         arguments);
  return {lattice::Genz{static_cast<lattice::Genz::Family>(known - genz_names.begin()), given["a"],
                        given["u"]},
          given.report()};
}

void warn_of_lost_phase(const lattice::detail::BuiltinIntegrand& integrand, int dimension) {
  const auto* genz = std::get_if<lattice::Genz>(&integrand);
  if (genz == nullptr || genz->family != lattice::Genz::Family::oscillatory) return;
  const double phase = 2 * std::numbers::pi * std::fabs(genz->u) + genz->a * dimension;
  if (phase < 0x1p48) return;
  warn(
      fmt::format("the cosine's argument reaches {:.3g}, and so has lost its precision; use a "
                  "smaller a or u",
                  phase));
}

Exit run_lattice(const Arguments& arguments) {
  lattice::Options options;
  options.dimension = static_cast<int>(arguments.integer("--dim", 1, 1 << 30).value_or(1));
  options.shifts =
      arguments.integer("--shifts", 0, lattice::detail::most_shifts).value_or(options.shifts);
  options.seed = arguments.seed();
  const std::string name = arguments.text("--integrand", "keister");
  auto [integrand, parameters] = choose_integrand(name, options.dimension, arguments);
  const bool has_rule = arguments.has("RULE");
  lattice::Rule rule;
  if (has_rule) rule = lattice::read_rule(arguments.text("RULE"), read_options(arguments));
  options.points = arguments.integer("--points", 1, lattice::detail::most_points)
                       .value_or(rule.built_for.value_or(options.points));
  std::vector<std::filesystem::path> inputs;
  if (has_rule) {
    lattice::detail::make_axes(rule, options);
    if (const auto doubt = lattice::detail::doubt_about(rule, options.points)) warn(*doubt);
    inputs.push_back(io::parse_location(arguments.text("RULE")).file);
  }
  warn_of_lost_phase(integrand, options.dimension);

  Job job("lattice", arguments, inputs, Job::Kind::resumable);
  if (!has_rule) rule = lattice::construct_rule(options.dimension, options.points);
  job.require_same(rule.name, lattice::detail::digest_of(rule, options) + options.points);
  options.progress = job.progress();
  Report settings = parameters;
  settings.add("integrand", name.substr(name.starts_with("genz-") ? 5 : 0));
  options.checkpoint = job.checkpoint(settings);
  const lattice::Result result =
      lattice::detail::run_builtin(job.group(), rule, integrand, options);

  if (io::Writer* output = job.output()) {
    output->write<double>("/estimates", result.estimates);
    if (!has_rule) output->write<std::uint64_t>("/rule", rule.generator);
  }
  parameters.add({{"input", rule.name},
                  {"integrand", name},
                  {"dim", Index{options.dimension}},
                  {"seed", options.seed}});
  job.finish(parameters,
             {{"integral", result.integral},
              {"std_error", result.std_error},
              {"max_abs", result.max_abs},
              {"scale", result.scale()},
              {"points", options.points},
              {"shifts", options.shifts}},
             result.digest(), result.seconds);
  if (!std::isfinite(result.integral) || std::isinf(result.std_error)) {
    say("error", "the integrand's values overflow double precision; use fewer dimensions");
    return Exit::not_reached;
  }
  if (const auto doubt = lattice::detail::doubt_about(result, options.points)) warn(*doubt);
  return Exit::done;
}

}  // namespace

Command lattice_command() {
  return Job::resumable(
      {"lattice",
       "Integrate over the unit cube with a lattice rule",
       "polykos lattice --integrand keister --dim 25 --points 2^20 --shifts 32 --seed 1",

       {{"RULE", "FILE",
         "The generating vector, of whole numbers or reals: a rule file, FILE.h5[:/DATASET] or "
         "TABLE.csv[:COLUMN] (default: construct one)"},
        {"--integrand", "NAME",
         fmt::format("keister (the default), genz-{}", fmt::join(genz_names, ", genz-"))},
        {"--param", "NAME=VALUE", "Genz's integrands: a (default 1), u (default 0.5)",
         Option::repeated},
        {"--dim", "D", "The dimension", Option::required},
        {"--points", "N", "Points for each shift (default: the rule's largest, else 65536)"},
        {"--shifts", "R", "How many random shifts; 0 uses the points as they are (default: 32)"},
        {"--seed", "S", "The random seed (default: 0)"}},
       run_lattice},
      "shifts");
}

}  // namespace pk::command
