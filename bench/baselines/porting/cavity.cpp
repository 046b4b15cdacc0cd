#include "baselines/porting/cavity.hpp"

#define ON_PLAIN_KOKKOS
#include "examples/porting/cavity.hpp"

namespace pk::bench {
namespace {

class KokkosCavity final : public CavityRival {
 public:
  explicit KokkosCavity(int cells) : cavity_(cells) {}
  double kinetic_energy() const override { return cavity_.kinetic_energy(); }

 private:
  void issue() override { cavity_.advance(1); }
  void wait() override { Kokkos::DefaultExecutionSpace().fence(); }

  on_kokkos::Cavity cavity_;
};

}  // namespace

std::shared_ptr<CavityRival> make_kokkos_cavity(int cells) {
  return std::make_shared<KokkosCavity>(cells);
}

}  // namespace pk::bench
