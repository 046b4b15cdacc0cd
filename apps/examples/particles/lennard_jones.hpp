// Molecular dynamics with neighbour lists. The atoms are kept in the order of their cells, so each
// device has a slab of them, and reads the slabs next to it through a halo.
#pragma once

#include <polykos/polykos.hpp>

#include "lennard_jones_model.hpp"

namespace md {

class Simulation {
 public:
  Simulation(const pk::Group& gpus, const Model& model)
      : model_(model),
        cells_(gpus, "cells", grid_for(model)),
        atoms_(gpus, "atoms", model.atoms(), pk::Halo{1}),
        velocities_(gpus, "velocities", model.atoms()),
        lists_(gpus, "lists", {model.atoms(), Model::longest_list}),
        lengths_(gpus, "lengths", model.atoms()) {
    start();
    make_lists();
  }

  const pk::Array<Atom>& atoms() const { return atoms_; }
  /// They are half a step behind the atoms.
  const pk::Array<Vector>& velocities() const { return velocities_; }

  void start() const {
    const Model model = model_;
    const auto x = atoms_.write();
    const auto v = velocities_.write();
    pk::parallel_for(
        "start", atoms_.range(), KOKKOS_LAMBDA(pk::Index i) {
          x(i) = model.first_atom(i);
          v(i) = Model::first_velocity(i);
        });
  }

  /// Takes as many steps as the lists last, and makes new ones.
  void advance() const {
    for (int step = 0; step < model_.steps_a_list; ++step) {
      kick();
      drift(step + 1 == model_.steps_a_list);
    }
    make_lists();
  }

  void make_lists() const {
    cells_.bin(atoms_, velocities_);
    pk::exchange_halo(atoms_);
    const Model model = model_;
    const auto cells = cells_.read();
    const auto x = atoms_.read_with_halo();
    const auto list = lists_.write();
    const auto length = lengths_.write();
    pk::parallel_for(
        "lists", atoms_.range(), KOKKOS_LAMBDA(pk::Index i) {
          const Atom atom = x(i);
          int count = 0;
          cells.for_each_near(i, [&](pk::Index j) {
            if (!model.lists(atom, x(j)) || j == i) return;
            if (count < Model::longest_list) list(i, count) = static_cast<int>(j);
            ++count;
          });
          length(i) = count;
        });
    if (longest_list() > Model::longest_list) throw pk::UsageError("a neighbour list is too long");
  }

  int longest_list() const {
    const auto length = lengths_.read();
    const auto longest = KOKKOS_LAMBDA(pk::Index i, int& most) { most = pk::max(most, length(i)); };
    return pk::parallel_reduce("longest", lengths_.range(), longest, pk::Max<int>{}).value();
  }

  void kick() const {
    const Forces forces = this->forces();
    const auto v = velocities_.read_write();
    pk::parallel_for(
        "kick", atoms_.range(), KOKKOS_LAMBDA(pk::Index i) {
          Vector force{};
          forces.on(i, force);
          for (int d = 0; d < 3; ++d) v(i).at[d] += Model::dt * force.at[d];
        });
  }

  /// Between two lists an atom may leave the box a little.
  void drift(bool is_last) const {
    const auto grid = cells_.grid();
    const auto x = atoms_.read_write();
    const auto v = velocities_.read();
    pk::parallel_for(
        "drift", atoms_.range(), KOKKOS_LAMBDA(pk::Index i) {
          Atom atom = x(i);
          const Vector velocity = v(i);
          for (int d = 0; d < 3; ++d) {
            atom.at[d] += Model::dt * velocity.at[d];
            if (is_last) atom.at[d] = grid.wrapped(d, atom.at[d]);
          }
          x(i) = atom;
        });
    if (!is_last) pk::exchange_halo(atoms_);
  }

  /// Kinetic and potential, for each atom.
  double energy() const {
    const Forces forces = this->forces();
    const auto v = velocities_.read();
    const auto add = KOKKOS_LAMBDA(pk::Index i, double& sum) {
      Vector force{};
      sum += forces.on(i, force) / 2;
      for (int d = 0; d < 3; ++d) {
        const double speed = v(i).at[d] + Model::dt / 2 * force.at[d];
        sum += speed * speed / 2;
      }
    };
    return pk::parallel_reduce("energy", atoms_.range(), add, pk::Sum<double>{}).value() /
           static_cast<double>(atoms_.size());
  }

  struct Forces {
    Model model;
    pk::View<const Atom> x;
    pk::View<const int, 2, pk::LayoutLeft> list;
    pk::View<const int> length;

    /// Returns the energy of the atom's pairs.
    KOKKOS_FUNCTION double on(pk::Index i, Vector& force) const {
      const Atom atom = x(i);
      const int count = length(i);
      double energy = 0;
      for (int k = 0; k < count; ++k) energy += model.interact(atom, x(list(i, k)), force);
      return energy;
    }
  };

 private:
  static pk::CellGrid<3> grid_for(const Model& model) {
    const pk::Index cells = model.cells_a_side();
    return {.upper = {model.side, model.side, model.side},
            .cells = {cells, cells, cells},
            .ends = {pk::Ends::periodic, pk::Ends::periodic, pk::Ends::periodic}};
  }

  Forces forces() const {
    return {model_, atoms_.read_with_halo(), lists_.read(), lengths_.read()};
  }

  Model model_;
  pk::Cells<3> cells_;
  pk::Array<Atom> atoms_;
  pk::Array<Vector> velocities_;
  pk::Array<int, 2, pk::LayoutLeft> lists_;
  pk::Array<int> lengths_;
};

}  // namespace md
