#include "trace/kernels.hpp"

#include <polykos/polykos.hpp>

namespace pk::test {

void smooth_once(const Array<double>& u, const Array<double>& v) {
  exchange_halo(u);
  const auto in = u.read_with_halo();
  const auto out = v.write();
  parallel_for(
      "smooth", v.interior(), KOKKOS_LAMBDA(Index i) { out(i) = (in(i - 1) + in(i + 1)) / 3 + 1; });
  const auto smoothed = v.read();
  const auto back = u.write();
  parallel_for(
      "copy back", u.range(), KOKKOS_LAMBDA(Index i) { back(i) = smoothed(i); });
}

double smooth(const Group& group, Index steps) {
  const Array<double> u(group, "u", 120, Halo{1});
  const Array<double> v(group, "v", 120);
  repeat(group, steps, [&] { smooth_once(u, v); });
  double sum = 0;
  for (const double value : to_vector(u)) sum += value;
  return sum;
}

void increment(const ExecutionSpace& space, Index* value) {
  Kokkos::parallel_for(
      "increment", Kokkos::RangePolicy<ExecutionSpace>(space, 0, 1),
      KOKKOS_LAMBDA(Index) { ++*value; });
}

void run_farm(const Group& group, Index tasks, Index steps) {
  const auto compute = [&](Worker& worker, const std::vector<Index>& start) {
    Index* value = worker.upload(start);
    const auto step = [&] {
      for (const char* label : {"first half", "second half"}) {
        worker.launch(label, [&](const ExecutionSpace& space) { increment(space, value); });
      }
    };
    worker.repeat_until(step, [&] { return worker.read(value) >= 2 * steps; });
    return 0;
  };
  Farm(group, {.workers_per_device = 2})
      .run(
          tasks, [](Index) { return std::vector<Index>{0}; }, compute, [](Index, int) {});
}

void negate(const Batch<Index>& batch) {
  batch.parallel_for(
      "negate",
      KOKKOS_LAMBDA(const BatchItem<Index>& item, Index i) { item.output[i] = -item.input[i]; });
}

void run_batcher(const Group& group, Index items) {
  const Batcher<Index> batcher(
      group, "negate",
      {.channels = group.size(), .input_size = 1, .output_size = 1, .replay = true},
      [](const Batch<Index>& batch) { negate(batch); });
  for (Index item = 0; item < items; ++item) {
    for (Index channel = 0; channel < group.size(); ++channel) {
      batcher.submit(channel, std::vector{item}).get();
    }
  }
}

}  // namespace pk::test
