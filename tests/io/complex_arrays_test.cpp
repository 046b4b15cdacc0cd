#include <gmock/gmock.h>

#include <Kokkos_Complex.hpp>
#include <complex>

#include <polykos/io/array_io.hpp>
#include <polykos/polykos.hpp>

#include "support/devices.hpp"
#include "support/expect_error.hpp"
#include "support/files.hpp"

namespace pk::test {
namespace {

TEST(ComplexArrays, RoundTripAsFieldsRAndI) {
  const TemporaryFolder folder;
  const std::string name = folder / "z.h5:/z";
  for_all_splits(200, [&](const Case& drawn) {
    const Array<Kokkos::complex<double>, 2> array(drawn.group, "z", {drawn.rows, 3});
    const std::vector<double> real = rough_values(array.size(), drawn.seed);
    const std::vector<double> imaginary = rough_values(array.size(), drawn.seed + 1);
    std::vector<Kokkos::complex<double>> values(real.size());
    for (std::size_t k = 0; k < real.size(); ++k) {
      values[k] = Kokkos::complex<double>(real[k], imaginary[k]);
    }
    deep_copy(array, values);
    io::write(name, array);
    EXPECT_EQ(io::Reader(name + ":r").read_all<double>(), real);
    EXPECT_EQ(io::Reader(name + ":i").read_all<double>(), imaginary);
    EXPECT_TRUE(to_vector(io::read<Kokkos::complex<double>, 2, LayoutLeft>(drawn.group, name)) ==
                values);
  });
}

TEST(ComplexArrays, ConvertOnlyWithoutLoss) {
  using Single = std::complex<float>;
  using Double = std::complex<double>;
  const TemporaryFolder folder;
  const std::string file = folder / "z.h5";
  const Array<Single> array(devices(2), "single", 2);
  deep_copy(array, std::vector<Single>{{1, 2}, {3, -4}});
  io::write(file, array);
  EXPECT_THAT(to_vector(io::read<Double>(array.group(), file)),
              testing::ElementsAre(Double(1, 2), Double(3, -4)));
  expect_error<InputError>([&] { io::read<double>(array.group(), file); },
                           {"complex", "/single:r"});

  io::Writer writer(file, io::Writer::Mode::replace);
  writer.write<int>("real", std::vector{5, 6});
  writer.write<Double>("fine", std::vector<Double>{{1, 1}, {1, 0.1}});
  writer.commit();
  io::read(array, io::Reader(file + ":/real"));
  EXPECT_THAT(to_vector(array), testing::ElementsAre(Single(5), Single(6)));
  expect_error<InputError>([&] { io::read(array, io::Reader(file + ":/fine")); },
                           {"0.1 at element 1"});
}

}  // namespace
}  // namespace pk::test
