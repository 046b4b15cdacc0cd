// nvcc fuses a*x + b*y as it likes in each copy of a body. Generated bodies, full of those, must
// still give the same bits on any devices, with and without overlap, and replayed or not.
#include <gmock/gmock.h>

#include <cstdint>
#include <utility>

#include <polykos/polykos.hpp>

#include "support/devices.hpp"

namespace pk::test {

/// A tree of sums of products over three values. Some products are used twice.
template <std::uint32_t Seed, int Depth>
KOKKOS_FORCEINLINE_FUNCTION double formula(double x, double y, double z) {
  constexpr std::uint32_t bits = (Seed ^ Seed >> 13) * 2654435761U + 12345;
  constexpr double a = 0.1 + (bits >> 8 & 255) / 631.0;
  constexpr double b = 0.1 + (bits >> 16 & 255) / 641.0;
  if constexpr (Depth == 0) {
    return bits % 3 == 0 ? x : bits % 3 == 1 ? y : z;
  } else {
    const double left = formula<bits, Depth - 1>(x, y, z);
    const double right = formula<~bits, Depth - 1>(y, z, x);
    switch ((bits >> 24) % 4) {
      case 0:
        return a * left + b * right + 0.1 * z;
      case 1:
        return 0.5 * (left * x - right * y) + b * z;
      case 2:
        return a * x + b * y + 0.3 * left * right;
      default:
        return (a * left + b * z) * (a * left - b * right) + a * y;
    }
  }
}

enum class Kind { vector, plane, cube, reduction, scan, teams, count };

/// A join with products of its own.
struct Compounded {
  using value_type = double;
  KOKKOS_FUNCTION double identity() const { return 0; }
  KOKKOS_FUNCTION void join(double& into, const double& other) const {
    into = into * (1 + 0.3e-7 * other) + other * (1 + 0.7e-7 * into);
  }
};

template <int Number>
struct Generated {
  static constexpr Kind kind = static_cast<Kind>(Number % static_cast<int>(Kind::count));
  static constexpr int variant = Number / static_cast<int>(Kind::count);
  static constexpr int rank = kind == Kind::plane || kind == Kind::teams ? 2
                              : kind == Kind::cube                       ? 3
                                                                         : 1;
  using Layout =
      std::conditional_t<kind == Kind::cube && variant % 2 == 1, LayoutLeft, LayoutRight>;
  View<const double, rank, Layout> u;
  View<double, rank, Layout> v;

  // Short bodies are unrolled, and long ones are not.
  KOKKOS_FUNCTION static double of(double x, double y, double z) {
    return formula<Number + 1, 1 + variant % 3>(x, y, z);
  }
  KOKKOS_FUNCTION double at(Index i) const { return of(u(i - 1), u(i), u(i + 1)); }

  KOKKOS_FUNCTION void operator()(Index i) const requires(rank == 1) { v(i) = at(i); }
  KOKKOS_FUNCTION void operator()(Index i, Index j) const requires(rank == 2) {
    v(i, j) = of(u(i - 1, j), u(i, j), u(i + 1, j));
  }
  KOKKOS_FUNCTION void operator()(Index i, Index j, Index k) const requires(rank == 3) {
    v(i, j, k) = of(u(i - 1, j, k - 1), u(i, j + 1, k), u(i + 1, j, k + 1));
  }
  KOKKOS_FUNCTION void operator()(Index i, double& sum) const requires(rank == 1) {
    v(i) = at(i);
    sum += at(i) * u(i) + 0.3 * u(i + 1);
  }
  KOKKOS_FUNCTION void operator()(Index i, double& sum, bool is_final) const requires(rank == 1) {
    sum += at(i) * u(i) + 0.3 * u(i + 1);
    if (is_final) v(i) = 1e-7 * sum + 0.7 * u(i);
  }
  KOKKOS_FUNCTION void operator()(const TeamPolicy::member_type& team, double& total) const
      requires(rank == 2) {
    const Index i = team.league_rank();
    if (i == 0 || i == u.extent(0) - 1) return;
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, static_cast<int>(u.extent(1))), [&](int j) {
      (*this)(i, j);
      total += v(i, j) * u(i, j) + 0.3 * u(i + 1, j);
    });
  }
};

struct Setting {
  Group group;
  bool replays = false;
};

inline const bool is_full_size = FixedTeam::size > 1;

template <class Field>
struct Seeded {
  Field u;
  template <class... Indices>
  KOKKOS_FUNCTION void operator()(Indices... at) const {
    std::uint64_t bits = 1;
    ((bits = (bits ^ bits >> 29 ^ static_cast<std::uint64_t>(at)) * 0x9E3779B97F4A7C15U), ...);
    u(at...) = static_cast<double>(bits >> 11) * 0x1p-53;
  }
};

/// Sums the elements' bits as integers, so that any change shows.
template <class Field>
struct BitSum {
  Field u;
  template <class... Indices>
  KOKKOS_FUNCTION void add(std::uint64_t& sum, Indices... at) const {
    const double value = u(at...);
    std::uint64_t bits = 0;
    memcpy(&bits, &value, sizeof(bits));
    sum += (bits ^ bits >> 31) * 0x9E3779B97F4A7C15U ^ bits << 17;
  }
  template <class Sum>
  KOKKOS_FUNCTION void operator()(Index i, Sum& sum) const {
    add(sum, i);
  }
  template <class Sum>
  KOKKOS_FUNCTION void operator()(Index i, Index j, Sum& sum) const {
    add(sum, i, j);
  }
  template <class Sum>
  KOKKOS_FUNCTION void operator()(Index i, Index j, Index k, Sum& sum) const {
    add(sum, i, j, k);
  }
};

template <int Rank>
Shape<Rank> generated_shape() {
  // Large enough for a GPU to unroll, and no multiple of anything.
  const Index rows = is_full_size ? 2203 : 67;
  if constexpr (Rank == 1) {
    return rows * rows;
  } else if constexpr (Rank == 2) {
    return {rows, rows - 2};
  } else {
    return {rows / 11, rows / 13, rows / 17};
  }
}

template <int Number>
std::pair<std::uint64_t, double> outcome_of(const Setting& setting) {
  using Body = Generated<Number>;
  using Field = Array<double, Body::rank, typename Body::Layout>;
  const Field from(setting.group, "from", generated_shape<Body::rank>(), Halo{1},
                   Along{Body::rank == 3 ? 2 * (Body::variant / 2 % 2) : 0});
  const Field to = zeros_like<double>(from, "to");
  parallel_for("seed", from.range(), Seeded<decltype(from.write())>{from.write()});
  Scalar<double> total(setting.group);
  const auto step = [&] {
    exchange_halo(from);
    const Body body{from.read_with_halo(), to.write()};
    if constexpr (Body::kind == Kind::reduction) {
      total =
          parallel_reduce("generated", from.interior(), body,
                          std::conditional_t<Body::variant % 2 == 0, Compounded, Sum<double>>{});
    } else if constexpr (Body::kind == Kind::scan) {
      total = parallel_scan("generated", from.interior(), body, Sum<double>{});
    } else if constexpr (Body::kind == Kind::teams) {
      total = parallel_reduce("generated", TeamPolicy(setting.group, from.extent(0)), body,
                              Sum<double>{});
    } else {
      parallel_for("generated", from.interior(), body);
    }
  };
  if (setting.replays) {
    repeat(setting.group, 8, step);
  } else {
    // The second and later launches try other blocks.
    for (int call = 0; call < 4; ++call) step();
  }
  return {parallel_reduce("bits", to.range(), BitSum<decltype(to.read())>{to.read()},
                          Sum<std::uint64_t>{})
              .value(),
          total.value()};
}

template <int Number>
void expect_same_bits(const std::vector<Setting>& settings) {
  const auto alone = outcome_of<Number>(settings.front());
  EXPECT_NE(alone.first, 0U);
  for (std::size_t which = 1; which < settings.size(); ++which) {
    EXPECT_EQ(outcome_of<Number>(settings[which]), alone)
        << "body " << Number << ", setting " << which;
  }
}

template <int... Number>
void expect_same_bits_of(std::integer_sequence<int, Number...> /*numbers*/) {
  const Group uneven = devices({.devices = 5, .balance = {3, 0.1, 7, 0, 2}});
  const std::vector<Setting> settings{{devices(1)},
                                      {devices(1), true},
                                      {devices(2)},
                                      {devices(8), true},
                                      {devices({.devices = 3, .overlap = false})},
                                      {uneven},
                                      {uneven, true}};
  (expect_same_bits<Number>(settings), ...);
}

TEST(Contraction, KeepsTheBitsOfGeneratedKernels) {
  // Host compilers do not fuse, so one body of each kind will do there.
  expect_same_bits_of(std::make_integer_sequence < int, FixedTeam::size == 1 ? 6 : 60 > {});
}

}  // namespace pk::test
