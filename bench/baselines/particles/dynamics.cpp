// The example's kernels in plain Kokkos, with 32-bit indices and no halo. Atoms are binned by a
// counting sort on atomics, which is quicker than a stable one, and copied once, into spare Views.
#include <stdexcept>
#include <utility>

#include "baselines/common/kokkos_support.hpp"
#include "baselines/particles/particles.hpp"

namespace pk::bench {

class KokkosDynamics final : public OnKokkos<DynamicsRival> {
 public:
  using Atom = md::Atom;
  using Model = md::Model;
  using Vector = md::Vector;
  template <class Data>
  using Reading = Kokkos::View<Data, Kokkos::MemoryTraits<Kokkos::RandomAccess>>;

  struct Forces {
    Model model;
    Reading<const Atom*> x;
    Reading<const int**> list;
    Reading<const int*> length;

    KOKKOS_FUNCTION double on(int i, Vector& force) const {
      const Atom atom = x(i);
      const int count = length(i);
      double energy = 0;
      for (int k = 0; k < count; ++k) {
        const Atom other = x(list(i, k));
        energy += model.interact(atom, other, force);
      }
      return energy;
    }
  };

  explicit KokkosDynamics(const Model& model)
      : model_(model),
        count_(narrow_count(model.atoms())),
        side_(narrow_count(model.cells_a_side())),
        atoms_("atoms", count_),
        spare_atoms_("spare atoms", count_),
        velocities_("velocities", count_),
        spare_velocities_("spare velocities", count_),
        lists_("lists", count_, Model::longest_list),
        lengths_("lengths", count_),
        places_("places", count_),
        starts_("starts", side_ * side_ * side_ + 1) {
    start();
    make_lists();
  }

  void start() {
    const Model model = model_;
    const auto x = atoms_;
    const auto v = velocities_;
    Kokkos::parallel_for(
        "start", count_, KOKKOS_LAMBDA(int i) {
          x(i) = model.first_atom(i);
          v(i) = Model::first_velocity(i);
        });
  }

  KOKKOS_FUNCTION static int index_of(double x, double scale, int side) {
    return Kokkos::min(static_cast<int>(x * scale), side - 1);
  }

  KOKKOS_FUNCTION static int cell_of(const Atom& atom, double scale, int side) {
    int cell = 0;
    for (const double x : atom.at) cell = cell * side + index_of(x, scale, side);
    return cell;
  }

  void bin() {
    const int side = side_;
    const double scale = side / model_.side;
    const auto x = atoms_;
    const auto v = velocities_;
    const auto next_x = spare_atoms_;
    const auto next_v = spare_velocities_;
    const auto place = places_;
    const auto starts = starts_;
    Kokkos::deep_copy(space(), starts, 0);
    Kokkos::parallel_for(
        "count", count_, KOKKOS_LAMBDA(int i) {
          place(i) = Kokkos::atomic_fetch_add(&starts(cell_of(x(i), scale, side)), 1);
        });
    Kokkos::parallel_scan(
        "starts", starts.size(), KOKKOS_LAMBDA(int cell, int& before, bool is_final) {
          const int count = starts(cell);
          if (is_final) starts(cell) = before;
          before += count;
        });
    Kokkos::parallel_for(
        "reorder", count_, KOKKOS_LAMBDA(int i) {
          const Atom atom = x(i);
          const int row = starts(cell_of(atom, scale, side)) + place(i);
          next_x(row) = atom;
          next_v(row) = v(i);
        });
    std::swap(atoms_, spare_atoms_);
    std::swap(velocities_, spare_velocities_);
  }

  void make_lists() {
    bin();
    const Model model = model_;
    const int side = side_;
    const double scale = side / model.side;
    const Reading<const Atom*> x = atoms_;
    const Reading<const int*> starts = starts_;
    const auto list = lists_;
    const auto length = lengths_;
    Kokkos::parallel_for(
        "lists", count_, KOKKOS_LAMBDA(int i) {
          const auto wrapped = [=](int k) { return k < 0 ? k + side : k < side ? k : k - side; };
          const Atom atom = x(i);
          const int own[3] = {index_of(atom[0], scale, side), index_of(atom[1], scale, side),
                              index_of(atom[2], scale, side)};
          int count = 0;
          for (int pair = 0; pair < 9; ++pair) {
            const int line =
                (wrapped(own[0] + pair / 3 - 1) * side + wrapped(own[1] + pair % 3 - 1)) * side;
            for (int c = own[2] - 1, cells = 0; c < own[2] + 2; c += cells) {
              const int first = wrapped(c);
              cells = Kokkos::min(own[2] + 2 - c, side - first);
              const int last = starts(line + first + cells);
              for (int j = starts(line + first); j < last; ++j) {
                const Atom other = x(j);
                if (!model.lists(atom, other) || j == i) continue;
                if (count < Model::longest_list) list(i, count) = j;
                ++count;
              }
            }
          }
          length(i) = count;
        });
    int longest = 0;
    Kokkos::parallel_reduce(
        "longest", count_, KOKKOS_LAMBDA(int i, int& most) { most = Kokkos::max(most, length(i)); },
        Kokkos::Max<int>(longest));
    if (longest > Model::longest_list) throw std::runtime_error("a neighbour list is too long");
  }

  void step(bool is_last) {
    const Forces forces{model_, atoms_, lists_, lengths_};
    const double side = model_.side;
    const auto x = atoms_;
    const auto v = velocities_;
    Kokkos::parallel_for(
        "kick", count_, KOKKOS_LAMBDA(int i) {
          Vector force{};
          forces.on(i, force);
          for (int d = 0; d < 3; ++d) v(i).at[d] += Model::dt * force.at[d];
        });
    Kokkos::parallel_for(
        "drift", count_, KOKKOS_LAMBDA(int i) {
          Atom atom = x(i);
          const Vector velocity = v(i);
          for (int d = 0; d < 3; ++d) {
            double& at = atom.at[d];
            at += Model::dt * velocity.at[d];
            if (is_last) at += at < 0 ? side : at < side ? 0 : -side;
          }
          x(i) = atom;
        });
  }

  double energy() override {
    const Forces forces{model_, atoms_, lists_, lengths_};
    const auto v = velocities_;
    double total = 0;
    Kokkos::parallel_reduce(
        "energy", count_,
        KOKKOS_LAMBDA(int i, double& sum) {
          Vector force{};
          sum += forces.on(i, force) / 2;
          for (int d = 0; d < 3; ++d) {
            const double speed = v(i).at[d] + Model::dt / 2 * force.at[d];
            sum += speed * speed / 2;
          }
        },
        total);
    return total / count_;
  }

 private:
  void issue() override {
    for (int done = 1; done <= model_.steps_a_list; ++done) step(done == model_.steps_a_list);
    make_lists();
  }

  Model model_;
  int count_;
  int side_;
  Kokkos::View<Atom*> atoms_;
  Kokkos::View<Atom*> spare_atoms_;
  Kokkos::View<Vector*> velocities_;
  Kokkos::View<Vector*> spare_velocities_;
  Kokkos::View<int**> lists_;
  Kokkos::View<int*> lengths_;
  Kokkos::View<int*> places_;
  Kokkos::View<int*> starts_;
};

std::shared_ptr<DynamicsRival> make_kokkos_dynamics(const md::Model& model) {
  return std::make_shared<KokkosDynamics>(model);
}

}  // namespace pk::bench
