#include <algorithm>
#include <memory>
#include <tuple>
#include <type_traits>

#include "baselines/everyday/contestant.hpp"
#include "baselines/everyday/suite.hpp"
#include "harness/cuda_check.hpp"

namespace pk::bench::everyday {

template <class Layout>
class KokkosSide {
 public:
  template <class Data>
  using Field = Kokkos::View<Data, Layout>;
  template <class Data>
  using SizesOf = Sizes<static_cast<int>(Field<Data>::rank)>;

  template <class Data>
  typename Field<Data>::const_type input(const SizesOf<Data>& sizes, Values values = {},
                                         int /*reach*/ = 0) {
    const Field<Data> field = make<Data>(sizes);
    fill(field, sizes, values);
    return field;
  }

  template <class Data>
  typename Field<Data>::const_type whole_input(const SizesOf<Data>& sizes, Values values = {}) {
    return input<Data>(sizes, values);
  }

  template <class Data>
  Field<Data> output(const SizesOf<Data>& sizes) {
    const Field<Data> field = make<Data>(sizes);
    clear_ = [field] { Kokkos::deep_copy(field, 0); };
    checksum_ = [field, sizes] {
      double sum = 0;
      Kokkos::parallel_reduce(policy(sizes), Checksum<Field<Data>>{field}, sum);
      return sum;
    };
    return field;
  }

  template <int Rank, class Body>
  void for_each(const Sizes<Rank>& sizes, int margin, const Body& body) {
    for (const Tile& tile : tiles(Rank)) {
      add(name_of(tile), [body, range = policy(sizes, margin, tile)] {
        Kokkos::parallel_for("everyday", range, body);
      });
    }
  }

  /// The result stays on the device, so that the host need not wait.
  template <int Rank, class Body>
  void sum(const Sizes<Rank>& sizes, const Body& body) {
    const Kokkos::View<double> total("total");
    for (const Tile& tile : tiles(Rank)) {
      add(name_of(tile), [body, total, range = policy(sizes, 0, tile)] {
        Kokkos::parallel_reduce("everyday", range, body, total);
      });
    }
    checksum_ = [total] {
      double value = 0;
      Kokkos::deep_copy(value, total);
      return value;
    };
  }

  template <class Body>
  void sum_to_host(int count, const Body& body) {
    const auto total = std::make_shared<double>();
    add("default",
        [=] { Kokkos::parallel_reduce("everyday", policy(Sizes<1>{count}), body, *total); });
    checksum_ = [total] { return *total; };
  }

  template <class Body>
  void scan(int count, const Body& body) {
    add("default", [=] { Kokkos::parallel_scan("everyday", policy(Sizes<1>{count}), body); });
  }

  template <class Body>
  void for_teams(int league, std::size_t scratch, const Body& body) {
    for (const int size : {0, 64, 128, 256}) {
      auto teams = size == 0 ? Kokkos::TeamPolicy<>(league, Kokkos::AUTO)
                             : Kokkos::TeamPolicy<>(league, size);
      teams.set_scratch_size(0, Kokkos::PerTeam(scratch));
      add(name_of({size}), [=] { Kokkos::parallel_for("everyday", teams, body); });
    }
  }

  void append_to(std::vector<Contestant>& all) const {
    for (Contestant contestant : contestants_) {
      contestant.checksum = [clear = clear_, run = contestant.run, checksum = checksum_] {
        clear();
        run(1);
        return checksum();
      };
      all.push_back(contestant);
    }
  }

 private:
  static constexpr bool is_left = std::is_same_v<Layout, Left>;
  /// From the contiguous dimension on. Zeros leave the choice to Kokkos.
  using Tile = std::array<int, 4>;

  // In C order, Kokkos maps the contiguous dimension of a rank above 2 to at most 64 threads.
  static std::vector<Tile> tiles(int rank) {
    constexpr int longest = is_left ? 128 : 64;
    if (rank == 1) return {{}};
    if (rank == 2) return {{}, {32, 4}, {32, 8}, {64, 2}, {128, 1}, {16, 8}};
    if (rank == 3)
      return {{}, {32, 4, 1}, {32, 4, 2}, {32, 2, 4}, {64, 2, 2}, {longest, 1, 1}, {8, 8, 4}};
    return {{}, {32, 4, 1, 1}, {32, 2, 2, 2}, {longest, 1, 1, 1}, {10, 25, 1, 1}, {16, 4, 2, 1}};
  }

  static std::string name_of(const Tile& tile) {
    std::string name = tile[0] == 0 ? "default" : std::to_string(tile[0]);
    for (std::size_t axis = 1; axis < tile.size() && tile[axis] > 0; ++axis) {
      name += "x" + std::to_string(tile[axis]);
    }
    return name;
  }

  template <std::size_t Rank>
  static auto policy(const std::array<int, Rank>& sizes, int margin = 0, const Tile& tile = {}) {
    if constexpr (Rank == 1) {
      return Kokkos::RangePolicy<>(margin, sizes[0] - margin);
    } else {
      constexpr auto order = is_left ? Kokkos::Iterate::Left : Kokkos::Iterate::Right;
      using Policy = Kokkos::MDRangePolicy<Kokkos::Rank<Rank, order, order>>;
      typename Policy::point_type begin{};
      typename Policy::point_type end{};
      typename Policy::tile_type extents{};
      for (std::size_t dimension = 0; dimension < Rank; ++dimension) {
        begin[dimension] = margin;
        end[dimension] = sizes[dimension] - margin;
        extents[dimension] = tile[is_left ? dimension : Rank - 1 - dimension];
      }
      return Policy(begin, end, extents);
    }
  }

  template <class Data>
  static Field<Data> make(const SizesOf<Data>& sizes) {
    return std::apply([](auto... extents) { return Field<Data>("field", extents...); }, sizes);
  }

  template <class View, class Extents>
  static void fill(const View& view, const Extents& sizes, Values values) {
    Kokkos::parallel_for(policy(sizes), Fill<View>{view, values});
  }

  void add(const std::string& name, const std::function<void()>& launch) {
    const auto run = [launch](int calls) {
      for (int call = 0; call < calls; ++call) launch();
      Kokkos::DefaultExecutionSpace().fence("everyday");
      check_cuda(cudaGetLastError(), "a Kokkos launch");
    };
    contestants_.push_back({(is_left ? "left_" : "right_") + name, run, {}});
  }

  std::vector<Contestant> contestants_;
  std::function<void()> clear_ = [] {};
  std::function<double()> checksum_;
};

namespace {

template <class Chosen, class Layout>
void append(std::vector<Contestant>& all) {
  KokkosSide<Layout> side;
  Chosen::describe(side);
  side.append_to(all);
}

}  // namespace

std::vector<Contestant> on_kokkos(const std::string& kernel) {
  std::vector<Contestant> all;
  for_each_kernel([&]<class Each>(Each /*each*/) {
    if (kernel != Each::name) return;
    append<Each, Left>(all);
    if constexpr (!Each::is_flat) append<Each, Right>(all);
  });
  return all;
}

}  // namespace pk::bench::everyday
