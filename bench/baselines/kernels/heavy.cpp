#include "baselines/kernels/heavy.hpp"

#include "baselines/common/kokkos_support.hpp"

namespace pk::bench {
namespace {

struct AddHeavyTerm {
  KOKKOS_FUNCTION void operator()(int i, double& sum) const { sum += heavy_term(i); }
};

class KokkosHeavySum final : public OnKokkos<SumRival> {
 public:
  explicit KokkosHeavySum(int count) : count_(count) {}

  double sum() const override { return sum_; }

 private:
  void issue() override {
    Kokkos::parallel_reduce("rival::heavy_sum", Kokkos::RangePolicy<>(space(), 0, count_),
                            AddHeavyTerm{}, sum_);
  }

  int count_;
  double sum_ = 0;
};

}  // namespace

double serial_heavy_sum(std::int64_t count) {
  long double sum = 0;
  for (std::int64_t i = 0; i < count; ++i) sum += heavy_term(i);
  return static_cast<double>(sum);
}

std::shared_ptr<SumRival> make_kokkos_heavy_sum(std::int64_t count) {
  return std::make_shared<KokkosHeavySum>(narrow_count(count));
}

}  // namespace pk::bench
