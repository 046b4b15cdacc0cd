#include "particles/particles.hpp"

namespace pk::test {

using Triples = ArrayOf<double* [3], LayoutLeft>;

inline Triples triples_of(const Group& group, const std::vector<double>& values) {
  const Triples triples(group, "triples", {std::ssize(values) / 3});
  deep_copy(triples, values);
  return triples;
}

inline double sum_of(const Array<double>& array) {
  const auto x = array.read();
  const auto add = KOKKOS_LAMBDA(Index i, double& sum) { sum += x(i); };
  return parallel_reduce("sum", array.range(), add, Sum<double>{}).value();
}

TEST(Resize, KeepsItsRowsAndAddsZeros) {
  for_all_splits(many_particles(), [](const Case& drawn) {
    std::vector<double> flat = rough_values(drawn.rows, drawn.seed);
    std::vector<double> wide = rough_values(3 * drawn.rows, drawn.seed);
    const auto array = array_of(drawn.group, "array", flat, Halo{1, Ends::periodic});
    const Triples triples = triples_of(drawn.group, wide);
    for (int round = 0; round < 4; ++round) {
      const Index rows = drawn.pick(2 * drawn.rows + 3, round);
      if (round == 2) {
        reserve(array, 3 * drawn.rows);
        reserve(triples, 3 * drawn.rows);
      }
      resize(array, rows);
      resize(triples, rows);
      exchange_halo(array);
      flat.resize(rows);
      wide.resize(3 * rows);
      EXPECT_EQ(to_vector(array), flat);
      EXPECT_EQ(to_vector(triples), wide);
    }
    EXPECT_EQ(sum_of(array), sum_of(array_of(drawn.alone, "fresh", flat)));
  });
}

TEST(Resize, RefusesAndKeepsTheArray) {
  const Group group = warned_devices(2);
  const auto array = array_of(group, "array", counting(10));
  expect_error<UsageError>([&] { resize(array, -1); }, {"'array'", "-1"});
  expect_error<MemoryError>([&] { resize(array, Index{1} << 46); }, {"'array'"});
  expect_error<UsageError>([&] { repeat(group, 9, [&] { resize(array, 11); }); },
                           {"'array'", "hook"});
  EXPECT_EQ(to_vector(array), counting(10));
}

struct IsMultiple {
  View<const Index> numbers;
  Index of;
  KOKKOS_FUNCTION bool operator()(Index i) const { return numbers(i) % of == 0; }
};

TEST(Select, KeepsTheSerialOrderOnAnySplit) {
  for_all_splits(many_particles(), [](const Case& drawn) {
    // 1 takes every row, and the largest takes only the first.
    const Index of = std::array<Index, 4>{1, 2, 7, Index{1} << 40}[drawn.pick(4, 0)];
    std::vector<Index> multiples;
    std::vector<Index> others;
    for (Index i = 0; i < drawn.rows; ++i) (i % of == 0 ? multiples : others).push_back(i);
    const std::vector<double> wide = rough_values(3 * drawn.rows, drawn.seed);
    const auto numbers = array_of(drawn.group, "numbers", counting(drawn.rows));
    const Triples triples = triples_of(drawn.group, wide);
    const Array<Index> some_numbers(drawn.group, "some numbers", 5);
    const Triples some_triples(drawn.group, "some triples", {0});
    const IsMultiple is_multiple{numbers.read(), of};

    EXPECT_EQ(select("multiples", is_multiple, some_numbers, numbers, some_triples, triples),
              std::ssize(multiples));
    EXPECT_EQ(remove_if("multiples", is_multiple, triples, numbers), std::ssize(others));
    EXPECT_EQ(to_vector(some_numbers), multiples);
    EXPECT_EQ(to_vector(some_triples), picked(wide, multiples, 3));
    EXPECT_EQ(to_vector(numbers), others);
    EXPECT_EQ(to_vector(triples), picked(wide, others, 3));
  });
}

TEST(Select, RefusesArraysThatDoNotFit) {
  const Group group = devices(2);
  const Array<Index> a(group, "a", 10);
  const Array<Index> b(group, "b", 10);
  const Array<Index, 2> narrow(group, "narrow", {10, 2});
  const Array<Index, 2> wide(group, "wide", {10, 3});
  const IsMultiple any{a.read(), 1};
  expect_error<UsageError>([&] { select("k", any, a, b, b, a); }, {"'a' is given twice"});
  expect_error<UsageError>([&] { select("k", any, narrow, wide); },
                           {"'wide'", "do not fit 'narrow'"});
}

/// Row i has i % `period` children, and is negated.
struct Spawn {
  View<Index> numbers;
  Index period;

  KOKKOS_FUNCTION void operator()(Index i, Emitter<Index, Kokkos::Array<double, 3>>& out) const {
    const Index own = numbers(i);
    for (Index child = 0; child < own % period; ++child) {
      out(100 * own + child, {static_cast<double>(own), static_cast<double>(child), 0.5});
    }
    if (out.is_final()) numbers(i) = -own;
  }
};

TEST(Emit, AppendsInTheSerialOrderOnAnySplit) {
  for_all_splits(many_particles(), [](const Case& drawn) {
    const Index period = 1 + drawn.pick(4, 0);
    const Index first = drawn.pick(drawn.rows / 2 + 1, 1);
    std::vector<Index> flat = counting(drawn.rows);
    std::vector<double> wide = rough_values(3 * drawn.rows, drawn.seed);
    const auto numbers = array_of(drawn.group, "numbers", flat);
    const Triples triples = triples_of(drawn.group, wide);
    for (Index i = first; i < drawn.rows; ++i) {
      flat[i] = -i;
      for (Index child = 0; child < i % period; ++child) {
        flat.push_back(100 * i + child);
        wide.insert(wide.end(), {static_cast<double>(i), static_cast<double>(child), 0.5});
      }
    }
    EXPECT_EQ(emit("spawn", numbers.range().slice(first, drawn.rows),
                   Spawn{numbers.read_write(), period}, numbers, triples),
              std::ssize(flat) - drawn.rows);
    EXPECT_EQ(to_vector(numbers), flat);
    EXPECT_EQ(to_vector(triples), wide);
  });
}

TEST(Rows, BoxesAreRefusedAndKeepTheirValues) {
  const Group group = devices(4);
  const Array<double, 2> boxes(group, "boxes", {8, 8}, Along{0, 1});
  deep_copy(boxes, counting<double>(64));
  const Array<Index> keys(group, "keys", 8);
  const Cells<1> cells(group, "cells", {.upper = {64}, .cells = {8}});
  for (const std::function<void()>& call : std::vector<std::function<void()>>{
           [&] { resize(boxes, 9); }, [&] { reserve(boxes, 9); }, [&] { sort_by_key(keys, boxes); },
           [&] {
             remove_if("k", IsMultiple{keys.read(), 1}, keys, boxes);
           },
           [&] { cells.bin(boxes); }}) {
    expect_error<UsageError>(call, {"'boxes' is split into boxes"});
  }
  EXPECT_EQ(to_vector(boxes), counting<double>(64));
}

struct Inject {
  Index round;
  KOKKOS_FUNCTION void operator()(Index i, Emitter<Index, Kokkos::Array<double, 3>>& out) const {
    const std::uint64_t bits = Random(5, round, i).bits();
    if (bits % 2 == 0) out(static_cast<Index>(bits >> 40), {});
  }
};

TEST(RowCosts, ARunWithinItsReserveAllocatesNothing) {
  for (const int count : {1, 3}) {
    const Group group = own_devices(count);
    const Array<Index> numbers(group, "numbers", 0);
    const Triples triples(group, "triples", {0});
    reserve(numbers, 3000);
    reserve(triples, 3000);
    Index allocations = 0;
    for (Index round = 0; round < 8; ++round) {
      emit("inject", range(group, 700), Inject{round}, numbers, triples);
      sort_by_key(numbers, triples);
      remove_if("absorb", IsMultiple{numbers.read(), 5 + round}, numbers, triples);
      if (round == 0) allocations = group.counters().allocations;
    }
    EXPECT_GT(numbers.size(), 1500);
    EXPECT_EQ(group.counters().allocations, allocations);
  }
}

}  // namespace pk::test
