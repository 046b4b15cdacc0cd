// What simulated devices say about a port that is not yet right.
#include <gmock/gmock.h>

#include <functional>
#include <string>
#include <vector>

#include <polykos/polykos.hpp>

#include "support/devices.hpp"

namespace pk::test {

using testing::AllOf;
using testing::HasSubstr;

/// The error that the work causes on three devices, or "".
std::string fault_of(const std::function<void()>& work) {
  const UseGroup used(devices({.devices = 3, .warn = [](const std::string&) {}}));
  try {
    work();
    default_group().fence();
  } catch (const UsageError& error) {
    return error.what();
  }
  return "";
}

void number(const Field<double*>& x) {
  pk::parallel_for(
      "number", x.size(), KOKKOS_LAMBDA(int i) { x(i) += i; });
}

void difference(const Field<double*>& to, const Field<double*>& from) {
  pk::parallel_for(
      "difference", from.size() - 1, KOKKOS_LAMBDA(int i) { to(i) = from(i + 1) - from(i); });
}

template <class Policy>
void write_next(const Policy& policy, const Field<double*>& x) {
  pk::parallel_for(
      "next", policy, KOKKOS_LAMBDA(int i) { x(i + 1) = i + 1; });
}

template <class Policy>
void add_to_both(const Policy& policy, const Field<double*>& x) {
  pk::parallel_for(
      "both", policy, KOKKOS_LAMBDA(int i) {
        Kokkos::atomic_add(&x(i), 1.0);
        Kokkos::atomic_add(&x(i + 1), 2.0);
      });
}

template <class Policy>
void copy_row(const Policy& policy, const Field<double**>& a, int to, int from) {
  pk::parallel_for(
      "face", policy, KOKKOS_LAMBDA(int j) { a(to, j) = -2 * a(from, j); });
}

TEST(FieldChecks, NameAMissingExchangeButOnlyWhereValuesChanged) {
  SKIP_UNLESS_SIMULATED("a GPU does not look");
  const auto program = [](bool changes_again) {
    const Field<double*> x("x", 30, Halo{1});
    const Field<double*> y("y", 30);
    number(x);
    exchange_halo(x);
    difference(y, x);
    if (changes_again) number(x);
    difference(y, x);
  };
  EXPECT_EQ(fault_of([&] { program(false); }), "");
  EXPECT_THAT(fault_of([&] { program(true); }),
              AllOf(HasSubstr("kernel 'difference'"), HasSubstr("pk::exchange_halo(x)")));
}

TEST(FieldChecks, NameAMissingHaloAndAFace) {
  SKIP_UNLESS_SIMULATED("a GPU does not look");
  EXPECT_THAT(fault_of([] { difference(Field<double*>("y", 30), Field<double*>("x", 30)); }),
              AllOf(HasSubstr("of 'x'"), HasSubstr("give the field a halo")));
  EXPECT_THAT(fault_of([] { copy_row(30, Field<double**>("a", 30, 30), 0, 1); }),
              HasSubstr("pk::everywhere"));
}

TEST(FieldChecks, NameAWriteThatWouldBeLost) {
  SKIP_UNLESS_SIMULATED("a GPU does not look");
  EXPECT_THAT(fault_of([] { write_next(29, Field<double*>("x", 30, Halo{1})); }),
              AllOf(HasSubstr("kernel 'next' wrote row"), HasSubstr("pk::spilling")));
  EXPECT_EQ(fault_of([] { write_next(spilling(29), Field<double*>("x", 30, Halo{1})); }), "");
  EXPECT_THAT(fault_of([] {
                const Field<double*> x("x", 30, Halo{1});
                number(x);
                exchange_halo(x);
                difference(Field<double*>("table", 30, Table{}), x);
              }),
              HasSubstr("wrote the table 'table'"));
}

TEST(FieldChecks, NameAFaceThatIsMadeFromAnotherDevicesRows) {
  SKIP_UNLESS_SIMULATED("a GPU does not look");
  EXPECT_THAT(fault_of([] { copy_row(everywhere(4), Field<double**>("a", 30, 4), 2, 28); }),
              HasSubstr("kernel 'face' made row 2 of 'a' from rows that are stale or missing"));
}

template <class T>
void clamp_from_far_end() {
  const Field<T*> a("a", 30, Halo{1});
  pk::parallel_for(
      "clamp", everywhere(1), KOKKOS_LAMBDA(int) { a(0) = a(28) > 7 ? 7 : 1; });
}

TEST(FieldChecks, SeeAMissingRowThroughAComparison) {
  SKIP_UNLESS_SIMULATED("a GPU does not look");
  for (const auto program :
       {clamp_from_far_end<double>, clamp_from_far_end<int>, clamp_from_far_end<char>}) {
    EXPECT_THAT(fault_of(program), HasSubstr("kernel 'clamp' made row 0 of 'a'"));
  }
}

KERNEL_TEST(FieldChecks, WarnOfWhatTheyCannotJudge) {
  SKIP_UNLESS_SIMULATED("a GPU does not look");
  std::vector<std::string> warnings;
  const UseGroup used(
      devices({.devices = 2, .warn = [&](const std::string& line) { warnings.push_back(line); }}));
  const Field<int*> nodes("nodes", 30, AutoHalo{1});
  pk::parallel_for(
      "assemble", 29, KOKKOS_LAMBDA(int i) {
        Kokkos::atomic_add(&nodes(i), 1);
        Kokkos::atomic_add(&nodes(i + 1), 1);
      });
  pk::parallel_for(
      "raw", 30, KOKKOS_LAMBDA(int i) { nodes.data()[i] = 0; });
  default_group().fence();
  EXPECT_THAT(warnings, testing::UnorderedElementsAre(HasSubstr("one addition is lost"),
                                                      HasSubstr("'raw' reaches 'nodes' through")));
}

TEST(FieldChecks, NameAnElementThatTwoDevicesAddTo) {
  EXPECT_THAT(fault_of([] { add_to_both(29, Field<double*>("x", 30, AutoHalo{1})); }),
              HasSubstr("Kokkos::Atomic"));
}

TEST(FieldChecks, RefuseRangesAndOptionsThatCannotWork) {
  EXPECT_THAT(fault_of([] { copy_row(900, Field<double**>("a", 30, 900), 0, 1); }),
              HasSubstr("runs up to 900, but its largest field, 'a', has 30 rows"));
  EXPECT_THAT(fault_of([] { copy_row(on_row(30, 4), Field<double**>("a", 30, 4), 0, 1); }),
              HasSubstr("row 30, which none of its fields has"));
  EXPECT_THAT(fault_of([] {
                write_next(Kokkos::RangePolicy<Kokkos::IndexType<int>>(-1, 5),
                           Field<double*>("x", 9));
              }),
              HasSubstr("cannot begin at -1"));
  EXPECT_THAT(fault_of([] { Field<double*>("x", 9, Table{}, Halo{1}); }),
              HasSubstr("field 'x' is whole on every device"));
  EXPECT_THAT(fault_of([] { Field<double**>("x", 9, 9, Flat{3}); }),
              HasSubstr("only with one dimension"));
  EXPECT_THAT(fault_of([] { Field<double*>("x", 9, Flat{0}); }), HasSubstr("rows of length 0"));
  EXPECT_THAT(fault_of([] { Field<double*>("x", -9); }), HasSubstr("the extent -9"));
  EXPECT_THAT(fault_of([] { exchange_halo(Field<double*>("x", 9)); }), HasSubstr("has no halo"));
  EXPECT_THAT(fault_of([] { exchange_halo(Field<double*>()); }), HasSubstr("has no elements"));
}

struct HoldsItsMirror {
  Field<double*> x{"x", 30};
  Field<double*>::HostMirror mirror = create_mirror_view(x);
  KOKKOS_FUNCTION void operator()(int i) const { x(i) += 1; }
};

TEST(FieldChecks, WarnOnceOfAPlainViewBesideAField) {
  SKIP_UNLESS_SIMULATED("a GPU does not look");
  if (!POLYKOS_CAN_CLEAR_PADDING) GTEST_SKIP() << "this compiler cannot show a functor's bytes";
  std::vector<std::string> warnings;
  const UseGroup used(
      devices({.devices = 2, .warn = [&](const std::string& line) { warnings.push_back(line); }}));
  const HoldsItsMirror solver;
  for (int step = 0; step < 2; ++step) pk::parallel_for("step", 30, solver);
  EXPECT_EQ(to_vector(solver.x.array()), std::vector(30, 2.0));
  EXPECT_THAT(warnings, testing::ElementsAre(HasSubstr("kernel 'step' captures a pointer")));
}

TEST(FieldChecks, NameEachFieldThatCouldBeConst) {
  SKIP_UNLESS_SIMULATED("a GPU does not look");
  std::vector<std::string> warnings;
  {
    const UseGroup used(devices(
        {.devices = 2, .warn = [&](const std::string& line) { warnings.push_back(line); }}));
    const Field<double*> x("x", 30, AutoHalo{1});
    number(x);
    difference(Field<double*>("y", 30), x);
  }
  EXPECT_THAT(warnings,
              testing::ElementsAre(HasSubstr("kernel 'difference' was not seen to change 'x';")));
}

}  // namespace pk::test
