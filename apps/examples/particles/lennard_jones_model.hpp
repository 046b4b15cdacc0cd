// The physics of lennard_jones.hpp, in reduced units: atoms melt from a face-centred cubic crystal
// in a periodic box.
#pragma once

#include <cmath>

#include <polykos/kernels/random.hpp>

namespace md {

struct Vector {
  double at[3];
};

struct alignas(16) Atom {
  double at[3];
  /// Stays with it wherever it goes.
  pk::Index id;

  POLYKOS_FUNCTION double operator[](int d) const { return at[d]; }
};

struct Model {
  static constexpr double cutoff = 2.5;
  /// Lists hold the atoms within this distance, so that they last for several steps.
  static constexpr double list_radius = 2.8;
  static constexpr int longest_list = 112;
  static constexpr double dt = 0.005;
  /// Of the crystal, at a density of 0.8442.
  static constexpr double spacing = 1.6795961913825073;

  /// Unit cells along each side of the box. Each has four atoms.
  pk::Index units = 6;
  int steps_a_list = 10;
  double side = spacing * static_cast<double>(units);

  pk::Index atoms() const { return 4 * units * units * units; }
  pk::Index cells_a_side() const { return static_cast<pk::Index>(side / list_radius); }

  POLYKOS_FUNCTION Atom first_atom(pk::Index id) const {
    Atom atom{{}, id};
    pk::Index unit = id / 4;
    for (int d = 2; d >= 0; --d, unit /= units) {
      const bool is_on_face = id % 4 != 3 && id % 4 != d;
      atom.at[d] = spacing * (static_cast<double>(unit % units) + (is_on_face ? 0.75 : 0.25));
    }
    return atom;
  }

  /// For a temperature of about 1.44.
  POLYKOS_FUNCTION static Vector first_velocity(pk::Index id) {
    pk::Random random(1, 0, id);
    Vector velocity{};
    for (double& part : velocity.at) part = 4.157 * (random.uniform() - 0.5);
    return velocity;
  }

  /// From the nearest image of `other`. Returns its square.
  POLYKOS_FUNCTION double separation(const Atom& atom, const Atom& other, Vector& apart) const {
    double square = 0;
    for (int d = 0; d < 3; ++d) {
      double part = atom.at[d] - other.at[d];
      if (fabs(part) > side / 2) part -= copysign(side, part);
      apart.at[d] = part;
      square += part * part;
    }
    return square;
  }

  POLYKOS_FUNCTION bool lists(const Atom& atom, const Atom& other) const {
    Vector apart;
    return separation(atom, other, apart) < list_radius * list_radius;
  }

  /// Adds the pair's force on `atom`. Returns their energy, which is 0 from the cutoff on.
  POLYKOS_FUNCTION double interact(const Atom& atom, const Atom& other, Vector& force) const {
    constexpr double cutoff_6 = 1 / (cutoff * cutoff * cutoff * cutoff * cutoff * cutoff);
    Vector apart;
    const double square = separation(atom, other, apart);
    if (square >= cutoff * cutoff) return 0;
    const double inverse_2 = 1 / square;
    const double inverse_6 = inverse_2 * inverse_2 * inverse_2;
    const double strength = 48 * inverse_6 * (inverse_6 - 0.5) * inverse_2;
    for (int d = 0; d < 3; ++d) force.at[d] += strength * apart.at[d];
    return 4 * (inverse_6 * (inverse_6 - 1) - cutoff_6 * (cutoff_6 - 1));
  }
};

}  // namespace md
