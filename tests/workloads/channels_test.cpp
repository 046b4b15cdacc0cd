#include <cmath>
#include <numeric>
#include <random>

#include <polykos/channels/latencies.hpp>
#include <polykos/support/error.hpp>

#include "support/expect_error.hpp"
#include "support/sanitizer.hpp"
#include "workloads/program.hpp"

namespace pk::test {
namespace {

template <class T>
std::vector<T> noise(Index count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<T> values(count);
  for (T& value : values)
    value = static_cast<T>(std::uniform_real_distribution(-99.0, 99.0)(random));
  return values;
}

class Channels : public Command {
 protected:
  /// Compares every sample and every power with a plain convolution.
  template <class In, class Out>
  void expect_serial_answer(const std::vector<Index>& shape, Index tap_count, Index block,
                            const Words& options, double tolerance) {
    const Index samples = shape.back();
    const Index rows = shape.size() == 2 ? shape.front() : 1;
    const Index blocks = (samples + block - 1) / block;
    const std::vector<In> x = noise<In>(rows * samples, 1);
    const std::vector<double> taps = noise<double>(tap_count, 2);
    const Words job =
        Words{"channels", dataset("x.h5", x, shape), "--taps",   dataset("t.h5", taps),
              "--block",  std::to_string(block),     "--output", path("o.h5")} +
        options;
    const auto result = samples < tap_count ? json_with_warning(job, {"shorter"}) : json_of(job);
    EXPECT_EQ(result["channels"], rows);
    EXPECT_EQ(result["blocks"], blocks);
    EXPECT_GT(result["blocks_per_s"], 0);
    EXPECT_GT(result["latency_median_s"], 0);
    EXPECT_GE(result["latency_p99_s"], result["latency_median_s"]);
    EXPECT_EQ(io::Reader(path("o.h5:/filtered")).element_type(), io::element_type_of<Out>);
    ASSERT_EQ(io::Reader(path("o.h5:/filtered")).shape(), shape);
    ASSERT_THAT(io::Reader(path("o.h5:/power")).shape(), testing::ElementsAre(rows, blocks));

    const std::vector<double> filtered = stored("o.h5:/filtered");
    std::vector<double> power(rows * blocks);
    for (Index at = 0; at < rows * samples; ++at) {
      const Index i = at % samples;
      double sum = 0;
      for (Index k = 0; k < tap_count && k <= i; ++k) sum += taps[k] * x[at - k];
      ASSERT_LE(std::abs(filtered[at] - sum), tolerance) << at;
      const auto size = static_cast<double>(std::min(block, samples - i / block * block));
      power[at / samples * blocks + i / block] += filtered[at] * filtered[at] / size;
    }
    const std::vector<double> our_power = stored("o.h5:/power");
    for (Index k = 0; k < rows * blocks; ++k) ASSERT_NEAR(our_power[k], power[k], 1e-11 * power[k]);
  }
};

TEST_F(Channels, MatchASerialFilterForAnyBlockAndType) {
  expect_serial_answer<double, double>({7, 1009}, 65, 256, {"--devices", "3", "--threads", "4"},
                                       1e-9);
  expect_serial_answer<float, float>({300, 50}, 18, 7, {"--devices", "2"}, 0.05);
  expect_serial_answer<std::int16_t, double>({100}, 130, 1, {"--threads", "3"}, 1e-9);
  expect_serial_answer<float, float>({2, 5}, 1, 1000, {"--devices", "4"}, 0.01);
}

TEST_F(Channels, CarryTheirStateFromOnePartOfTheFileToTheNext) {
  expect_serial_answer<double, double>({8, 300007}, 3, 5000, {"--threads", "2"}, 1e-9);
}

TEST_F(Channels, MatchTheReferences) {
  REQUIRE_DATA(taps, "signals/lowpass65.h5");
  REQUIRE_DATA(ecg, "signals/ecg_mitbih208.h5");
  REQUIRE_DATA(strain, "signals/H-H1_LOSC_4_V2-1126259446-32.hdf5");
  for (const auto& [input, energy] : {std::pair{ecg + ":/ecg_mV", 4.1525443297e4},
                                      std::pair{strain + ":/strain/Strain", 6.3226540313e-33}}) {
    json_of(
        {"channels", input, "--taps", taps + ":/taps", "--block", "32", "--output", path("o.h5")});
    const std::vector<double> y = stored("o.h5:/filtered");
    const std::vector<double> power = stored("o.h5:/power");
    EXPECT_NEAR(std::inner_product(y.begin(), y.end(), y.begin(), 0.0) / energy, 1, 1e-10);
    EXPECT_NEAR(32 * std::reduce(power.begin(), power.end()) / energy, 1, 1e-10);
  }
}

TEST_F(Channels, AFaintFloatSignalKeepsItsPower) {
  json_of({"channels", dataset<float>("x.h5", {0x1p-100F, 0x1p-100F}), "--taps",
           dataset<double>("t.h5", {1}), "--output", path("o.h5")});
  EXPECT_THAT(stored("o.h5:/power"), testing::ElementsAre(0x1p-200));
}

TEST_F(Channels, HaveOneDigestForAnyDevicesThreadsAndWaiting) {
  std::vector<float> x = noise<float>(13 * 2000, 3);
  const Words job{"channels", dataset("x.h5", x, {13, 2000}),      "--block", "300",
                  "--taps",   dataset("t.h5", noise<double>(9, 4))};
  expect_one_digest(job);
  const auto digest = json_of(job)["digest"];
  for (const auto& [threads, wait] : {std::pair{"2", "spin"}, {"5", "yield"}, {"16", "block"}}) {
    EXPECT_EQ(json_of(job + Words{"--threads", threads, "--wait", wait})["digest"], digest);
  }
  std::swap_ranges(x.begin(), x.begin() + 2000, x.begin() + 2000);
  dataset("x.h5", x, {13, 2000});
  EXPECT_NE(json_of(job)["digest"], digest);
}

TEST_F(Channels, StreamAFileLargerThanTheMemoryTheyMayUse) {
  if (has_gpu())
    GTEST_SKIP() << "needs simulated devices: CUDA does not start under a memory limit";
  SKIP_IF_MEMORY_IS_SANITIZED();
  io::Writer writer(path("x.h5"), io::Writer::Mode::replace);
  writer.create<double>("/x", std::array<Index, 2>{2, 1 << 23});
  writer.write_block<double>("/x", {1, 1, (1 << 23) - 1, 1}, std::array{1.0});
  writer.commit();
  // The limit is 80 MiB, and the file has 128.
  const Outcome outcome = run_program(
      "polykos", {"channels", path("x.h5"), "--taps", dataset<double>("t.h5", {2}), "--json"},
      {"prlimit", "--data=83886080", "--stack=2097152"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(nlohmann::json::parse(outcome.out)["blocks"], 2048);
}

TEST_F(Channels, NoSamplesGiveEmptyDatasets) {
  const auto result = json_with_warning({"channels", dataset<float>("x.h5", {}, {3, 0}), "--taps",
                                         dataset<double>("t.h5", {1}), "--output", path("o.h5")},
                                        {"empty"});
  EXPECT_EQ(result["blocks"], 0);
  EXPECT_TRUE(result["latency_median_s"].is_null());
  EXPECT_THAT(io::Reader(path("o.h5:/power")).shape(), testing::ElementsAre(3, 0));
}

TEST_F(Channels, BadInputGetsOneLineAndNoFile) {
  const std::string x = dataset<float>("x.h5", {1, 2});
  const std::string cube = dataset<float>("cube.h5", {1}, {1, 1, 1});
  const std::string taps = dataset<double>("t.h5", {1});
  expect_refusal({"channels", cube, "--taps", taps}, 2, {"rank 3", "channels x samples"});
  expect_refusal({"channels", x, "--taps", cube}, 2, {"cube.h5", "rank 1"});
  expect_refusal({"channels", x, "--taps", dataset<double>("none.h5", {})}, 2, {"0 taps"});
  expect_refusal({"channels", x, "--taps", dataset<double>("nan.h5", {1, NAN})}, 2, {"index 1"});
  expect_refusal({"channels", x, "--taps", dataset<double>("big.h5", {1e300})}, 2, {"float32"});
  expect_refusal({"channels", x, "--taps", taps, "--block", "0"}, 2, {"--block"});
  expect_refusal({"channels", x, "--taps", taps, "--threads", "0"}, 2, {"--threads"});
  expect_refusal({"channels", x, "--taps", taps, "--output", taps}, 2, {"same file"});
}

TEST_F(Channels, ABlockOfAFileMustLieInsideItAndHaveItsType) {
  const io::Reader reader(dataset<int>("x.h5", {1, 2, 3, 4, 5, 6}, {2, 3}));
  std::vector<int> values(2);
  reader.read_block<int>({0, 2, 1, 1}, values);
  EXPECT_THAT(values, testing::ElementsAre(2, 5));
  expect_error<UsageError>([&] { reader.read_block<int>({0, 1, 2, 2}, values); }, {"(0, 2)"});
  expect_error<UsageError>([&] { reader.read_block<float>({}, {}); }, {"int32", "float32"});
}

TEST(Latencies, GiveQuantilesToAboutOnePercent) {
  channels::detail::Latencies halves[2];
  for (int k = 1; k <= 1000; ++k) halves[k % 2].add(k * 1e-6);
  halves[0].add(halves[1]);
  EXPECT_NEAR(halves[0].quantile(0.5), 500e-6, 6e-6);
  EXPECT_NEAR(halves[0].quantile(0.99), 990e-6, 11e-6);
}

TEST_F(Channels, RefusesIntegersThatFloat64WouldRound) {
  const Words taps{"--taps", dataset<double>("t.h5", {1})};
  constexpr std::int64_t big = std::int64_t{1} << 53;
  const auto of = [&]<class T>(T last) {
    return Words{"channels", dataset<T>("x.h5", {1, 2, 3, 4, 5, last}, {2, 3})} + taps;
  };
  expect_refusal(of(big + 1), 2, {"9007199254740993 at sample 2 of channel 1", "exactly"});
  expect_refusal(of(-big - 1), 2, {"-9007199254740993"});
  expect_refusal(of(INT64_MAX), 2, {"9223372036854775807"});
  expect_refusal(of(UINT64_MAX), 2, {"18446744073709551615"});
  for (const std::int64_t exact : {big + 2, INT64_MIN}) {
    json_of(of(exact) + Words{"--output", path("o.h5")});
    EXPECT_EQ(stored("o.h5:/filtered").back(), static_cast<double>(exact));
  }
}

TEST_F(Channels, TakesAColumnAsOneChannel) {
  const auto result =
      json_of({"channels", dataset<double>("x.h5", {1, 2, 3}, {3, 1}), "--taps",
               dataset<double>("t.h5", {1, 2}, {1, 2}), "--block", "2", "--output", path("o.h5")});
  EXPECT_EQ(result["channels"], 1);
  EXPECT_THAT(stored("o.h5:/filtered"), testing::ElementsAre(1, 4, 7));
}

}  // namespace
}  // namespace pk::test
