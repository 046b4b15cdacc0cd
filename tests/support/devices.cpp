#include "support/devices.hpp"

#include <gtest/gtest-spi.h>
#include <rapidcheck.h>

#include <cmath>
#include <cstdlib>
#include <numeric>
#include <random>

#include <polykos/array/detail/partition.hpp>

namespace pk::test {
namespace {

const Runtime* runtime = nullptr;

template <class T>
rc::Gen<T> any_from(T least, T most) {
  return rc::gen::resize(rc::kNominalSize, rc::gen::inRange<T>(least, most + 1));
}

Index draw_rows(Index most) {
  std::vector<Index> special{0, 1, 2, 3, 7, 97, 255, 256, 257, 1021, 4097, 65537, 131071};
  std::erase_if(special, [&](Index rows) { return rows > most; });
  return *rc::gen::oneOf(rc::gen::elementOf(special), any_from<Index>(0, most)).as("rows");
}

GroupOptions draw_options() {
  GroupOptions options;
  const int ranks = runtime->ranks().size();
  options.devices =
      *(ranks > 1 ? rc::gen::element(1, 2) : rc::gen::element(1, 2, 2, 3, 4, 5, 8)).as("devices");
  const int count = *options.devices * ranks;
  if (*any_from(0, 1).as("is uneven") == 1) {
    const auto weights = *rc::gen::container<std::vector<int>>(count, any_from(0, 5)).as("balance");
    options.balance.assign(weights.begin(), weights.end());
    options.balance[count / 2] += 0.5;
  }
  options.route = static_cast<Route>(*any_from(0, 3).as("route"));
  options.schedule_seed = *any_from(0, 1000).as("schedule seed");
  return options;
}

bool has_several_shards(const Case& drawn) {
  const detail::Partition partition(drawn.rows, drawn.group.balance());
  return drawn.rows > 0 && partition.owner_of(0) != partition.owner_of(drawn.rows - 1);
}

}  // namespace

Group devices(const GroupOptions& options) { return runtime->devices(options); }

bool has_peers() {
  GroupOptions options{.devices = 2, .route = Route::peer, .ranks = Ranks{}};
  options.warn = [](const std::string& /*message*/) {};
  return devices(options).route({0}, {1}) == Route::peer;
}

Group warned_devices(int count) {
  Group group = devices(count);
  // Devices share GPUs when there are more of them, and such a pair gives no warning.
  for (const DeviceId other : group.local_devices())
    group.route(group.local_devices().front(), other);
  return group;
}

Index Case::pick(Index count, int salt) const {
  return static_cast<Index>(std::mt19937_64(seed * 100 + salt)() % count);
}

void for_all_splits(Index most_rows, const std::function<void(const Case&)>& property) {
  const Group alone = devices({.devices = 1, .ranks = Ranks{}});
  int cases = 0;
  int spread_cases = 0;
  const bool holds = rc::check([&] {
    const Index rows = draw_rows(most_rows);
    const Case drawn{devices(draw_options()), alone, rows, *any_from(0U, 9999U).as("seed")};
    ++cases;
    spread_cases += has_several_shards(drawn) ? 1 : 0;
    testing::TestPartResultArray failures;
    {
      const testing::ScopedFakeTestPartResultReporter interceptor(&failures);
      property(drawn);
    }
    if (failures.size() > 0) RC_FAIL(failures.GetTestPartResult(0).message());
  });
  EXPECT_TRUE(holds);
  EXPECT_GE(2 * spread_cases, cases);
}

std::vector<double> rough_values(Index count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<double> values(count);
  for (double& value : values) {
    const double unit = static_cast<double>(random() >> 11) * 0x1p-53;
    value = std::ldexp(unit - 0.5, static_cast<int>(random() % 20));
  }
  return values;
}

double serial_sum(const std::vector<double>& values) {
  return static_cast<double>(std::accumulate(values.begin(), values.end(), 0.0L));
}

double sum_of_magnitudes(const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) sum += std::abs(value);
  return sum;
}

}  // namespace pk::test

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (GTEST_FLAG_GET(list_tests)) return RUN_ALL_TESTS();
  setenv("RC_PARAMS", "seed=1 max_success=40", 0);
  unsetenv("POLYKOS_DEVICES");
  const pk::Runtime runtime;
  pk::test::runtime = &runtime;
  return RUN_ALL_TESTS();
}
