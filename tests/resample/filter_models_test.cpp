#include <gmock/gmock.h>

#include <cmath>
#include <cstdint>

#include <polykos/filter/particle_filter.hpp>

#include "support/devices.hpp"
#include "support/files.hpp"

namespace pk::test {
namespace {

/// A walker with a state of three bytes, whose step at time t is `pushes(t)`, or one more.
struct PushedWalker {
  struct State {
    std::int8_t place, steps, unused;
  };
  struct Observation {
    double place[2];
  };
  View<const int> pushes;

  POLYKOS_FUNCTION State initial(Random& /*random*/) const { return {}; }
  POLYKOS_FUNCTION State move(State state, Random& random, Index t) const {
    state.place =
        static_cast<std::int8_t>(state.place + pushes(t) + (random.uniform() < 0.5 ? 1 : 0));
    ++state.steps;
    return state;
  }
  // The first sensor is right at even times, and the second at odd ones.
  POLYKOS_FUNCTION double log_density(const Observation& y, State state, Index t) const {
    return y.place[t % 2] == state.place ? 0 : -1e300;
  }
  POLYKOS_FUNCTION Kokkos::Array<double, 2> quantities(State state) const {
    return {{1.0 * state.place, 1.0 * state.steps}};
  }
};

const std::vector<PushedWalker::Observation> sightings{
    {{0, NAN}}, {{-1, 11}}, {{NAN, NAN}}, {{-1, 63}}};

filter::Result follow_walker(const Group& group, const filter::Options& options) {
  const Replicated<int> pushes(group, "pushes", std::vector{0, 10, 20, 30});
  return filter::ParticleFilter(group, PushedWalker{pushes.read()}, sightings, options).run();
}

TEST(FilterModels, TakeTheTimeTablesAndAnyStruct) {
  const filter::Result result = follow_walker(devices(3), {.particles = 20000});
  EXPECT_EQ(result.components, 2);
  EXPECT_NEAR(result.log_likelihood, std::log(1.0 / 8), 0.06);
  const auto are_near = [](const std::vector<double>& values) {
    return testing::Pointwise(testing::DoubleNear(0.02), values);
  };
  EXPECT_THAT(result.mean, are_near({0, 0, 11, 1, 31.5, 2, 63, 3}));
  EXPECT_THAT(result.variance, are_near({0, 0, 0, 0, 0.25, 0, 0, 0}));
}

TEST(FilterModels, HaveTheSameBitsOnAnySplit) {
  for_all_splits(3000, [](const Case& drawn) {
    const filter::Options options{.particles = drawn.rows + 1, .seed = drawn.seed};
    EXPECT_EQ(follow_walker(drawn.group, options).digest(),
              follow_walker(drawn.alone, options).digest());
  });
}

TEST(FilterModels, ResumeWithAStateOfBytes) {
  const TemporaryFolder folder;
  const std::string path = folder / "run.h5";
  const auto digest_on = [&](int count, bool resume) {
    io::Checkpoint checkpoint(path, {.resume = resume, .every = 2});
    return follow_walker(devices(count), {.particles = 999, .checkpoint = &checkpoint}).digest();
  };
  const std::uint64_t whole = digest_on(2, false);
  std::filesystem::rename(path + ".prev", path);
  EXPECT_EQ(digest_on(3, true), whole);
}

}  // namespace
}  // namespace pk::test
