#include "baselines/filter/filter.hpp"

#include <polykos/filter/models.hpp>
#include <polykos/filter/particle_filter.hpp>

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
  const auto kokkos = make_kokkos_filter(problem.series, problem.particles, problem.seed);
  const auto cub = make_cub_filter(problem.series, problem.particles, problem.seed);
  return {{"polykos", [=] { ours->run(); }},
          {rival_side("kokkos", kokkos, 1), rival_side("cub", cub, 1)},
          [=] {
            problem.check("Polykos", ours->result().log_likelihood);
            problem.check("Kokkos", kokkos->log_likelihood());
            problem.check("CUB", cub->log_likelihood());
          },
          static_cast<double>(problem.series.size())};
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
    register_comparison("filter_split", filter_split);

}  // namespace
}  // namespace pk::bench
