// The way out: plain Kokkos on each device's shard, ordered with the library's own kernels.
#include <cstdio>

#include <polykos/polykos.hpp>

int main(int argc, char** argv) {
  const pk::Runtime runtime(argc, argv);
  const pk::Group gpus = runtime.devices();
  const pk::Array<double> numbers(gpus, "numbers", 1000);
  const auto number = numbers.read_write();

  pk::for_each_device("count", gpus, [number](const pk::Device& device) {
    const pk::ShardView<double> shard = device.shard(number);
    const pk::Rows rows = device.rows(number);
    Kokkos::parallel_for(
        "count", Kokkos::RangePolicy<pk::ExecutionSpace>(device.space(), 0, rows.end - rows.begin),
        KOKKOS_LAMBDA(pk::Index local) { shard(local) = static_cast<double>(rows.begin + local); });
  });

  const auto sum = pk::parallel_reduce(
      "sum", numbers.range(), KOKKOS_LAMBDA(pk::Index i, double& total) { total += number(i); },
      pk::Sum<double>{});
  std::printf("%.17g\n", sum.value());
}
