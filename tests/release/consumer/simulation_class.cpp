// A ring of masses and springs, as a class whose members are views and whose kernels are tagged.
#include <cstdio>

#include <polykos/polykos.hpp>

struct Mass {
  double position;
  double velocity;
};

class Ring {
 public:
  struct Pluck {};
  struct Pull {};
  struct Move {};
  struct Kinetic {};

  Ring(const pk::Group& gpus, pk::Index count)
      : masses_(gpus, "masses", count, pk::Halo{1, pk::Ends::periodic}),
        forces_(gpus, "forces", count),
        mass_(masses_.read_write()),
        force_(forces_.read_write()) {
    pk::parallel_for("pluck", masses_.range(), pk::tagged<Pluck>(*this));
  }

  KOKKOS_FUNCTION void operator()(Pluck /*tag*/, pk::Index i) const {
    mass_(i).position = static_cast<double>(i % 10) / 10;
  }
  KOKKOS_FUNCTION void operator()(Pull /*tag*/, pk::Index i) const {
    force_(i) = tension(mass_(i), mass_(i + 1)) - tension(mass_(i - 1), mass_(i));
  }
  KOKKOS_FUNCTION void operator()(Move /*tag*/, pk::Index i) const {
    mass_(i).velocity += time_step_ * force_(i);
    mass_(i).position += time_step_ * mass_(i).velocity;
  }
  KOKKOS_FUNCTION void operator()(Kinetic /*tag*/, pk::Index i, double& energy) const {
    energy += mass_(i).velocity * mass_(i).velocity / 2;
  }

  void step() const {
    pk::exchange_halo(masses_);
    // This kernel uses a member in another way than it was made for, so it says how.
    pk::parallel_for(
        "pull", masses_.range(),
        pk::with_only(pk::tagged<Pull>(*this), masses_.read_with_halo(), forces_.write()));
    pk::parallel_for("move", masses_.range(), pk::tagged<Move>(*this));
  }

  double kinetic_energy() const {
    return pk::parallel_reduce("energy", masses_.range(), pk::tagged<Kinetic>(*this),
                               pk::Sum<double>{})
        .value();
  }

 private:
  KOKKOS_FUNCTION static double tension(const Mass& left, const Mass& right) {
    const double stretch = right.position - left.position;
    return stretch + stretch * stretch * stretch / 4;
  }

  pk::Array<Mass> masses_;
  pk::Array<double> forces_;
  pk::View<Mass> mass_;
  pk::View<double> force_;
  double time_step_ = 0.05;
};

int main(int argc, char** argv) {
  const pk::Runtime runtime(argc, argv);
  const pk::Group gpus = runtime.devices();
  const Ring ring(gpus, 1003);
  pk::repeat(gpus, 100, [&] { ring.step(); });
  std::printf("%.17g\n", ring.kinetic_energy());
}
