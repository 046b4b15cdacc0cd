#include "baselines/filter/filter.hpp"

#include <map>
#include <memory>
#include <string>

#include <polykos/filter/models.hpp>
#include <polykos/filter/particle_filter.hpp>

#include "baselines/exchange/copies.hpp"
#include "baselines/filter/filter_problem.hpp"
#include "cases/common/devices.hpp"
#include "harness/expect.hpp"

namespace pk::bench {
namespace {

class OurFilter {
 public:
  OurFilter(const Group& group, const FilterProblem& problem)
      : filter_(group, {}, problem.series, {problem.particles, problem.seed}) {}

  void run() { result_ = filter_.run(); }
  const filter::Result& result() const { return result_; }

 private:
  filter::ParticleFilter<filter::StochasticVolatility> filter_;
  filter::Result result_;
};

Comparison against_rivals(const FilterProblem& problem) {
  const auto ours = std::make_shared<OurFilter>(devices(), problem);
  const auto fused = [&](Fusion fusion) {
    return make_fused_filter(problem.series, problem.particles, problem.seed, fusion);
  };
  const std::map<std::string, std::shared_ptr<FilterRival>> rivals{
      {"kokkos", make_kokkos_filter(problem.series, problem.particles, problem.seed)},
      {"cub", make_cub_filter(problem.series, problem.particles, problem.seed)},
      {"fused_graph", fused(Fusion::graph)},
      {"fused_persistent", fused(Fusion::persistent)}};
  Comparison comparison{{"polykos", [=] { ours->run(); }},
                        {},
                        [=] {
                          problem.check("Polykos", ours->result().log_likelihood);
                          for (const auto& [name, rival] : rivals) {
                            problem.check(name, rival->log_likelihood());
                          }
                        },
                        static_cast<double>(problem.series.size())};
  for (const auto& [name, rival] : rivals) comparison.rivals.push_back(rival_side(name, rival, 1));
  return comparison;
}

// No copy can be placed before the total weight is known, so a step makes two passes. One reads the
// parents, and writes the particles and their weights; the other reads those and writes the
// parents.
Comparison filter_vs_bytes() {
  const FilterProblem problem = large_filter_problem();
  const auto ours = std::make_shared<OurFilter>(devices(), problem);
  const auto steps = static_cast<int>(problem.series.size());
  constexpr Index arrays = 3;
  const auto copy = make_device_copy(arrays * problem.particles);
  return {{"polykos", [=] { ours->run(); }},
          {rival_side("copy", copy, steps)},
          [=] {
            problem.check("Polykos", ours->result().log_likelihood);
            expect_equal("wrong values in the copy", copy->mismatches(), 0);
          },
          static_cast<double>(steps),
          2.0 * sizeof(double) * static_cast<double>(arrays * problem.particles)};
}

Comparison filter_split() {
  const FilterProblem problem = make_filter_problem(Index{1} << 26, 50);
  const auto split = std::make_shared<OurFilter>(slices(8, 16), problem);
  const auto whole = std::make_shared<OurFilter>(slices(1, 128), problem);
  return {{"polykos", [=] { split->run(); }},
          {{"one_slice", [=] { whole->run(); }}},
          [=] {
            problem.check("8 slices", split->result().log_likelihood);
            expect_equal("the digest on 8 slices", split->result().digest(),
                         whole->result().digest());
          },
          static_cast<double>(problem.series.size())};
}

[[maybe_unused]] const bool registered =
    register_comparison("filter_vs_best", [] { return against_rivals(large_filter_problem()); }) &&
    register_comparison("filter_small_vs_best",
                        [] { return against_rivals(small_filter_problem()); }) &&
    register_comparison("filter_vs_bytes", filter_vs_bytes) &&
    register_comparison("filter_split", filter_split);

}  // namespace
}  // namespace pk::bench
