#include "command/example/examples.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include <polykos/kernels/random.hpp>
#include <polykos/lattice/rule.hpp>

#include "command/common/texts.hpp"

namespace pk::command {
namespace {

using Files = std::vector<ExampleFile>;

constexpr std::uint64_t example_seed = 1;

/// From the model `sv`, with its default parameters.
Files volatile_returns() {
  constexpr Index steps = 200;
  constexpr double mu = -1.02;
  constexpr double rho = 0.9702;
  constexpr double sigma = 0.178;
  ExampleDataset returns{"/returns", {steps}, {}};
  double deviation = 0;
  for (Index step = 0; step < steps; ++step) {
    Random random(example_seed, step, 0);
    const double spread = step == 0 ? sigma / std::sqrt(1 - rho * rho) : sigma;
    deviation = rho * deviation + spread * random.normal();
    returns.values.push_back(std::exp((mu + deviation) / 2) * random.normal());
  }
  return {{"returns.h5", returns}};
}

Files two_vectors() {
  constexpr Index size = 100'000;
  ExampleDataset rising{"/x", {size}, {}};
  ExampleDataset falling = rising;
  for (Index i = 0; i < size; ++i) {
    rising.values.push_back(static_cast<double>(i));
    falling.values.push_back(static_cast<double>(size - i));
  }
  return {{"a.h5", rising}, {"b.h5", falling}};
}

Files lattice_rule() {
  constexpr int dimension = 8;
  constexpr Index points = 4096;
  return {{"rule.txt",
           fmt::format("# The dimension, the largest point count, and the generating vector.\n"
                       "{}\n{}\n{}\n",
                       dimension, points,
                       fmt::join(lattice::construct_rule(dimension, points).generator, "\n"))}};
}

Files hot_edged_plate() {
  constexpr Index side = 129;
  ExampleDataset plate{"/u", {side, side}, std::vector<double>(side * side)};
  std::fill_n(plate.values.begin(), side, 100.0);
  return {{"plate.h5", plate}};
}

/// The taps are a Hann window whose sum is 1, so the tones pass and most of the noise does not.
Files noisy_tones() {
  constexpr Index channels = 8;
  constexpr Index samples = 16384;
  constexpr int taps = 31;
  constexpr double turn = 2 * std::numbers::pi;
  ExampleDataset signal{"/x", {channels, samples}, {}};
  for (Index channel = 0; channel < channels; ++channel) {
    for (Index sample = 0; sample < samples; ++sample) {
      const double tone = std::sin(turn * static_cast<double>((channel + 1) * sample) / 2048);
      signal.values.push_back(tone + Random(example_seed, sample, channel).normal());
    }
  }
  std::string lowpass = "tap\n";
  for (int tap = 1; tap <= taps; ++tap) {
    lowpass += fmt::format("{}\n", (1 - std::cos(turn * tap / (taps + 1))) / (taps + 1));
  }
  return {{"signal.h5", signal}, {"lowpass.txt", lowpass}};
}

Files poisson_matrix() {
  constexpr int side = 32;
  std::string text = fmt::format("%%MatrixMarket matrix coordinate real symmetric\n{0} {0} {1}\n",
                                 side * side, side * side + 2 * side * (side - 1));
  for (int row = 1; row <= side * side; ++row) {
    if (row > side) text += fmt::format("{} {} -1\n", row, row - side);
    if (row % side != 1) text += fmt::format("{} {} -1\n", row, row - 1);
    text += fmt::format("{0} {0} 4\n", row);
  }
  return {{"poisson.mtx", text}};
}

Files cmake_project() {
  return {{"project/CMakeLists.txt", embedded_text("project.cmake")},
          {"project/simulation.cpp", embedded_text("tutorial_2_devices.cpp")}};
}

}  // namespace

std::vector<Example> examples() {
  return {{"filter", volatile_returns, "polykos filter returns.h5:/returns --output states.h5"},
          {"add", two_vectors, "polykos add a.h5:/x b.h5:/x --output sum.h5"},
          {"lattice", lattice_rule, "polykos lattice rule.txt --integrand keister --dim 8"},
          {"heat", hot_edged_plate, "polykos heat plate.h5:/u --steps 1000 --output relaxed.h5"},
          {"channels", noisy_tones,
           "polykos channels signal.h5:/x --taps lowpass.txt --output filtered.h5"},
          {"solve", poisson_matrix, "polykos solve poisson.mtx --output solution.h5"},
          {"project", cmake_project,
           "cmake -S project -B project/build -DCMAKE_PREFIX_PATH=$HOME/polykos && "
           "cmake --build project/build && project/build/simulation"}};
}

}  // namespace pk::command
