// The examples against serial programs that know nothing of cells, lists or devices.
#include <algorithm>
#include <cmath>

#include "examples/particles/lennard_jones.hpp"
#include "examples/particles/two_stream.hpp"
#include "particles/particles.hpp"

namespace pk::test {

/// One device first. Under MPI, the others give way to all the ranks.
inline std::vector<Group> groups_to_compare() {
  const Group all = devices(1);
  if (all.ranks().size() > 1) return {own_devices(1), all};
  return {all, devices(2), devices(3), devices(8)};
}

/// Three coordinates for each id, after so many steps over all pairs.
inline std::vector<double> serial_melt(const md::Model& model, int steps) {
  const Index count = model.atoms();
  std::vector<double> positions;
  std::vector<double> velocities;
  for (Index id = 0; id < count; ++id) {
    for (int d = 0; d < 3; ++d) {
      positions.push_back(model.first_atom(id).at[d]);
      velocities.push_back(md::Model::first_velocity(id).at[d]);
    }
  }
  double* x = positions.data();
  double* v = velocities.data();
  for (int step = 0; step < steps; ++step) {
    for (Index i = 0; i < count; ++i) {
      for (Index j = 0; j < i; ++j) {
        double apart[3];
        for (int d = 0; d < 3; ++d)
          apart[d] = std::remainder(x[3 * i + d] - x[3 * j + d], model.side);
        const double r = std::sqrt(apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2]);
        for (int d = 0; d < 3 && r < md::Model::cutoff; ++d) {
          const double force = (48 * std::pow(r, -13) - 24 * std::pow(r, -7)) * apart[d] / r;
          v[3 * i + d] += md::Model::dt * force;
          v[3 * j + d] -= md::Model::dt * force;
        }
      }
    }
    for (Index k = 0; k < 3 * count; ++k) x[k] += md::Model::dt * v[k];
  }
  return positions;
}

TEST(LennardJones, FollowsTheSerialTrajectoryWithTheSameBitsOnAnyDevices) {
  const md::Model model{.units = 6, .steps_a_list = 5};
  std::vector<md::Atom> first;
  double first_energy = 0;
  for (const Group& group : groups_to_compare()) {
    const md::Simulation simulation(group, model);
    simulation.advance();
    simulation.advance();
    const std::vector<md::Atom> atoms = to_vector(simulation.atoms());
    if (first.empty()) {
      first = atoms;
      first_energy = simulation.energy();
    }
    EXPECT_TRUE(have_same_bits(atoms, first)) << group.size() << " devices";
    EXPECT_EQ(simulation.energy(), first_energy);
  }
  const std::vector<double> serial = serial_melt(model, 2 * model.steps_a_list);
  for (const md::Atom& atom : first) {
    for (int d = 0; d < 3; ++d) {
      ASSERT_NEAR(std::remainder(atom.at[d] - serial[3 * atom.id + d], model.side), 0, 1e-11);
    }
  }
}

TEST(LennardJones, GoesOnFromItsAtomsAndVelocitiesWithTheSameBits) {
  const md::Model model{.units = 4, .steps_a_list = 5};
  const md::Simulation unbroken(devices(2), model);
  unbroken.advance();
  const md::Simulation resumed(devices(3), model);
  deep_copy(resumed.atoms(), to_vector(unbroken.atoms()));
  deep_copy(resumed.velocities(), to_vector(unbroken.velocities()));
  resumed.make_lists();
  unbroken.advance();
  resumed.advance();
  EXPECT_TRUE(have_same_bits(to_vector(resumed.atoms()), to_vector(unbroken.atoms())));
}

TEST(LennardJones, ConservesItsEnergyWhileItMelts) {
  const md::Simulation simulation(devices(2), {.units = 4});
  const double first = simulation.energy();
  for (int round = 0; round < 12; ++round) {
    simulation.advance();
    EXPECT_NEAR(simulation.energy(), first, 1e-3 * std::abs(first));
  }
}

/// The positions after so many steps, in ascending order.
inline std::vector<double> serial_beams(const pic::Model& model, int steps) {
  const double spacing = pic::Model::length / static_cast<double>(model.cells);
  std::vector<double> x;
  std::vector<double> v;
  for (Index i = 0; i < model.electrons; ++i) {
    x.push_back(model.first_position(i));
    v.push_back(pic::Model::first_velocity(i));
  }
  const auto cell = [&](Index i) { return static_cast<Index>(x[i] / spacing); };
  const auto part = [&](Index i) { return x[i] / spacing - static_cast<double>(cell(i)); };
  for (int step = 0; step < steps; ++step) {
    std::vector<double> density(model.cells, 1);
    const double each = static_cast<double>(model.cells) / static_cast<double>(model.electrons);
    for (Index i = 0; i < model.electrons; ++i) {
      density[cell(i)] -= each * (1 - part(i));
      density[(cell(i) + 1) % model.cells] -= each * part(i);
    }
    std::vector<double> field(model.cells);
    for (Index k = 1; k < model.cells; ++k) {
      field[k] = field[k - 1] + spacing * (density[k - 1] + density[k]) / 2;
    }
    const double mean = serial_sum(field) / static_cast<double>(model.cells);
    for (Index i = 0; i < model.electrons; ++i) {
      const double here =
          field[cell(i)] * (1 - part(i)) + field[(cell(i) + 1) % model.cells] * part(i);
      v[i] -= pic::Model::dt * (here - mean);
      x[i] = std::fmod(x[i] + pic::Model::dt * v[i] + pic::Model::length, pic::Model::length);
    }
  }
  std::sort(x.begin(), x.end());
  return x;
}

TEST(TwoStream, FollowsTheSerialCodeWithTheSameBitsOnAnyDevices) {
  constexpr int steps = 20;
  const pic::Model model{.cells = 32, .electrons = 514};
  std::vector<double> first;
  for (const Group& group : groups_to_compare()) {
    const pic::Simulation simulation(group, model);
    for (int step = 0; step < steps; ++step) simulation.step();
    const std::vector<double> x = to_vector(simulation.positions());
    if (first.empty()) first = x;
    EXPECT_EQ(x, first) << group.size() << " devices";
  }
  std::sort(first.begin(), first.end());
  EXPECT_THAT(first, testing::Pointwise(testing::DoubleNear(1e-12), serial_beams(model, steps)));
}

TEST(TwoStream, GrowsAtTheRateOfTheTheory) {
  const double theory = 1 / std::sqrt(8.0);
  EXPECT_NEAR(pic::Simulation(devices(2), {}).growth_rate(), theory, 0.02 * theory);
}

}  // namespace pk::test
