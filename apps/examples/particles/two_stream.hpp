// An electrostatic particle-in-cell code. Two cold beams of electrons cross in a periodic line, at
// the speed at which its longest wave grows fastest. The plasma frequency is 1.
#pragma once

#include <cmath>

#include <polykos/polykos.hpp>

namespace pic {

struct Model {
  static constexpr double length = 6.283185307179586;
  /// The square root of 3/8. In theory, the field then grows at the rate 1 / sqrt(8).
  static constexpr double beam_speed = 0.6123724356957945;
  static constexpr double ripple = 1e-6;
  static constexpr double dt = 0.2;

  pk::Index cells = 64;
  pk::Index electrons = 2048;

  KOKKOS_FUNCTION double first_position(pk::Index i) const {
    const pk::Index place = i / 2;
    const double even =
        length * (static_cast<double>(place) + 0.5) * 2 / static_cast<double>(electrons);
    return even + (i % 2 == 0 ? ripple : -ripple) * sin(even);
  }
  KOKKOS_FUNCTION static double first_velocity(pk::Index i) {
    return i % 2 == 0 ? beam_speed : -beam_speed;
  }
};

class Simulation {
 public:
  using Grid = pk::CellGrid<1>;

  Simulation(const pk::Group& gpus, const Model& model)
      : model_(model),
        cells_(gpus, "cells",
               {.upper = {Model::length}, .cells = {model.cells}, .ends = {pk::Ends::periodic}}),
        x_(gpus, "x", model.electrons),
        v_(gpus, "v", model.electrons),
        charge_(gpus, "charge", model.cells),
        field_(gpus, "field", model.cells) {
    start();
  }

  const pk::Array<double>& positions() const { return x_; }
  const pk::Array<double>& velocities() const { return v_; }

  void start() const {
    const Model model = model_;
    const auto x = x_.write();
    const auto v = v_.write();
    pk::parallel_for(
        "start", x_.range(), KOKKOS_LAMBDA(pk::Index i) {
          x(i) = model.first_position(i);
          v(i) = Model::first_velocity(i);
        });
  }

  void step() const {
    cells_.bin(x_, v_);
    const pk::Ghosts near = cells_.ghosts(charge_.split());
    deposit(near);
    solve();
    push(near);
  }

  /// The charge around each node: the ions', less the electrons'.
  void deposit(const pk::Ghosts& near) const {
    const Grid grid = cells_.grid();
    const double each = Model::length / static_cast<double>(model_.electrons);
    pk::deep_copy(charge_, Model::length / static_cast<double>(model_.cells));
    const auto x = x_.read();
    const auto charge = near.add(charge_);
    pk::scatter_add(
        "deposit", x_.range(), KOKKOS_LAMBDA(pk::Index i) {
          grid.for_each_corner(
              {x(i)}, [&](Grid::Indices node, double weight) { charge(node[0]) -= each * weight; });
        });
  }

  /// Gauss's law is a running sum here. The field's mean is 0.
  void solve() const {
    const auto charge = charge_.read();
    const auto field = field_.read_write();
    const auto integrate = KOKKOS_LAMBDA(pk::Index k, double& before, bool is_final) {
      if (is_final) field(k) = before + charge(k) / 2;
      before += charge(k);
    };
    pk::parallel_scan("integrate", field_.range(), integrate, pk::Sum<double>{});
    const auto add = KOKKOS_LAMBDA(pk::Index k, double& sum) { sum += field(k); };
    const auto sum = pk::parallel_reduce("sum", field_.range(), add, pk::Sum<double>{});
    const auto total = sum.read();
    const auto cells = static_cast<double>(model_.cells);
    pk::parallel_for(
        "centre", field_.range(), KOKKOS_LAMBDA(pk::Index k) { field(k) -= total() / cells; });
  }

  void push(const pk::Ghosts& near) const {
    pk::exchange_ghosts(field_, near);
    const Grid grid = cells_.grid();
    const auto field = near.read(field_);
    const auto x = x_.read_write();
    const auto v = v_.read_write();
    pk::parallel_for(
        "push", x_.range(), KOKKOS_LAMBDA(pk::Index i) {
          double here = 0;
          grid.for_each_corner(
              {x(i)}, [&](Grid::Indices node, double weight) { here += weight * field(node[0]); });
          v(i) -= Model::dt * here;
          x(i) = grid.wrapped(0, x(i) + Model::dt * v(i));
        });
  }

  /// The root of the field's mean square, before the last push.
  double field_strength() const {
    const auto field = field_.read();
    const auto add = KOKKOS_LAMBDA(pk::Index k, double& sum) { sum += field(k) * field(k); };
    const auto squares = pk::parallel_reduce("squares", field_.range(), add, pk::Sum<double>{});
    return std::sqrt(squares.value() / static_cast<double>(model_.cells));
  }

  /// Lets the other waves fall behind, and measures the next ten units of time.
  double growth_rate() const {
    constexpr int settling = 90;
    constexpr int measured = 50;
    for (int done = 0; done < settling; ++done) step();
    const double before = field_strength();
    for (int done = 0; done < measured; ++done) step();
    return std::log(field_strength() / before) / (measured * Model::dt);
  }

 private:
  Model model_;
  pk::Cells<1> cells_;
  pk::Array<double> x_;
  pk::Array<double> v_;
  pk::Array<double> charge_;
  pk::Array<double> field_;
};

}  // namespace pic
