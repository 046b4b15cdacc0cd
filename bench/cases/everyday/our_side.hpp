#pragma once

#include <any>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <polykos/polykos.hpp>

#include "baselines/everyday/contestant.hpp"
#include "baselines/everyday/problem.hpp"

namespace pk::bench::everyday {

/// Gives a kernel of the suite Polykos's arrays and calls, with no hint.
template <class Layout>
class OurSide {
 public:
  template <class Data>
  using Field = ArrayOf<Data, Layout>;
  template <class Data>
  using SizesOf = Sizes<Field<Data>::rank>;

  OurSide(Group group, int split) : group_(std::move(group)), split_(split) {}

  template <class Data>
  auto input(const SizesOf<Data>& sizes, Values values = {}, int reach = 0) {
    const Field<Data> field = filled<Data>(sizes, values, reach);
    if (reach == 0) return field.read();
    exchange_halo(field);
    return field.read_with_halo();
  }

  template <class Data>
  auto whole_input(const SizesOf<Data>& sizes, Values values = {}) {
    const Field<Data> field = filled<Data>(sizes, values, 0);
    all_gather(field);
    return field.read_all();
  }

  template <class Data>
  auto output(const SizesOf<Data>& sizes) {
    const Field<Data> field = filled<Data>(sizes, {0, 0}, 0);
    clear_ = [field] { fill_with(field, {0, 0}); };
    checksum_ = [field] {
      const Checksum<decltype(field.read())> terms{field.read()};
      return parallel_reduce("checksum", field.range(), terms, Sum<double>{}).value();
    };
    return field.read_write();
  }

  template <int Rank, class Body>
  void for_each(const Sizes<Rank>& sizes, int margin, const Body& body) {
    launch_ = [body, range = Range<Rank>(group_, shape_of(sizes)).interior(margin)] {
      parallel_for("everyday", range, body);
    };
  }

  template <int Rank, class Body>
  void sum(const Sizes<Rank>& sizes, const Body& body) {
    const auto queue = [body, range = Range<Rank>(group_, shape_of(sizes))] {
      return parallel_reduce("everyday", range, body, Sum<double>{});
    };
    launch_ = [queue] { queue(); };
    checksum_ = [queue] { return queue().value(); };
  }

  template <class Body>
  void sum_to_host(int count, const Body& body) {
    checksum_ = [body, items = range(group_, count)] {
      return parallel_reduce("everyday", items, body, Sum<double>{}).value();
    };
    launch_ = checksum_;
  }

  template <class Body>
  void scan(int count, const Body& body) {
    launch_ = [body, items = range(group_, count)] {
      parallel_scan("everyday", items, body, Sum<int>{});
    };
  }

  template <class Body>
  void for_teams(int league, std::size_t scratch, const Body& body) {
    TeamPolicy teams(group_, league, Kokkos::AUTO);
    teams.set_scratch_size(0, Kokkos::PerTeam(scratch));
    launch_ = [body, teams] { parallel_for("everyday", teams, body); };
  }

  Contestant contestant(const std::string& name) const {
    const auto side = std::make_shared<OurSide>(*this);
    return {name,
            [side](int calls) {
              for (int call = 0; call < calls; ++call) side->launch_();
              side->group_.fence();
            },
            [side] {
              side->clear_();
              side->launch_();
              return side->checksum_();
            }};
  }

 private:
  template <std::size_t Rank>
  static Shape<static_cast<int>(Rank)> shape_of(const std::array<int, Rank>& sizes) {
    std::array<Index, Rank> extents{};
    std::copy(sizes.begin(), sizes.end(), extents.begin());
    return Shape<static_cast<int>(Rank)>(extents);
  }

  template <class Filled>
  static void fill_with(const Filled& field, Values values) {
    parallel_for("fill", field.range(), Fill<decltype(field.write())>{field.write(), values});
  }

  template <class Data>
  Field<Data> filled(const SizesOf<Data>& sizes, Values values, int reach) {
    const Field<Data> field(group_, "field", shape_of(sizes), Halo{reach}, Along{split_});
    fill_with(field, values);
    fields_.emplace_back(field);
    return field;
  }

  Group group_;
  int split_;
  std::vector<std::any> fields_;
  std::function<void()> launch_;
  std::function<void()> clear_ = [] {};
  std::function<double()> checksum_;
};

}  // namespace pk::bench::everyday
