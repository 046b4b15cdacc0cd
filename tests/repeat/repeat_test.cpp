#include <gmock/gmock.h>

#include <optional>
#include <utility>

#include <polykos/polykos.hpp>

#include "support/devices.hpp"
#include "support/expect_error.hpp"

namespace pk::test {

/// The result depends on every step's number, and on their order.
struct MixInStep {
  View<Index> cells;
  Step step;
  Index constant = 0;
  KOKKOS_FUNCTION void operator()(Index i) const {
    cells(i) = (cells(i) * 31 + step() + i + constant) % 1000003;
  }
};

std::vector<Index> serial_mix(Index rows, Index first_step, Index steps) {
  std::vector<Index> cells(rows);
  for (Index step = first_step; step < first_step + steps; ++step) {
    for (Index i = 0; i < rows; ++i) cells[i] = (cells[i] * 31 + step + i) % 1000003;
  }
  return cells;
}

void mix(const Array<Index>& array, const Step& step, Index constant = 0) {
  parallel_for("mix", array.range(), MixInStep{array.read_write(), step, constant});
}

TEST(Repeat, KernelsSeeEveryStepNumberAndHooksComeOnTime) {
  for_all_splits(300, [](const Case& drawn) {
    const Array<Index> array(drawn.group, "a", drawn.rows);
    const Index steps = drawn.pick(2, 0) == 0 ? drawn.pick(5, 1) : drawn.pick(400, 1);
    RepeatOptions options{.first_step = drawn.pick(20, 2),
                          .hook_every = drawn.pick(3, 4) * drawn.pick(50, 3)};
    Index hooks = 0;
    if (options.hook_every > 0) {
      options.hook = [&](Progress& progress) {
        ++hooks;
        EXPECT_EQ(progress.next_step() % options.hook_every, 0);
        EXPECT_EQ(to_vector(array), serial_mix(drawn.rows, options.first_step,
                                               progress.next_step() - options.first_step));
      };
    }
    EXPECT_EQ(repeat(
                  drawn.group, steps, [&](const Step& step) { mix(array, step); }, options),
              steps);
    EXPECT_EQ(to_vector(array), serial_mix(drawn.rows, options.first_step, steps));
    const Index every = options.hook_every;
    EXPECT_EQ(hooks,
              every == 0 ? 0 : (options.first_step + steps) / every - options.first_step / every);
  });
}

TEST(Repeat, AHookMayRebalanceAndStop) {
  const Group group = devices(3);
  const Array<Index> array(group, "a", 100);
  const auto hook = [&](Progress& progress) {
    rebalance(group, {1, static_cast<double>(progress.next_step()), 20});
    if (progress.next_step() == 30) progress.stop();
  };
  EXPECT_EQ(repeat(group, 100, [&](const Step& step) { mix(array, step); },
                   {.hook_every = 10, .hook = hook}),
            30);
  EXPECT_EQ(to_vector(array), serial_mix(100, 0, 30));
}

TEST(Repeat, AMeasuredBalanceChangesTheSplitAndNotTheResult) {
  GroupOptions options{.devices = 2, .measure_balance = true, .schedule_seed = 1};
  if (backend_name() == "cuda") options.slice_sms = {8, 32};
  const Group group = devices(options);
  const Array<Index> array(group, "a", 1 << 21);
  repeat(group, 6, [&](const Step& step) { mix(array, step); });
  EXPECT_NE(array.rows_on({0}).size(), array.rows_on({1}).size());
  EXPECT_TRUE(to_vector(array) == serial_mix(array.size(), 0, 6));
}

TEST(RepeatUntil, StopsAtTheSameStepOnAnySplit) {
  for_all_splits(300, [](const Case& drawn) {
    const Array<Index> array(drawn.group, "a", drawn.rows);
    const Index wanted = 1 + drawn.pick(90, 0);
    const Index limit = drawn.pick(4, 1) == 0 ? drawn.pick(90, 2) : 1'000'000;
    Scalar<Index> started(drawn.group, 0);
    Index last_hook = 0;
    const Index steps = repeat_until(
        drawn.group, limit,
        [&](const Step& step) {
          mix(array, step);
          started = started + 1;
          return started >= wanted;
        },
        {.hook_every = 24, .hook = [&](Progress& progress) { last_hook = progress.next_step(); }});
    EXPECT_EQ(steps, std::min(wanted, limit));
    EXPECT_EQ(started.value(), steps);
    EXPECT_EQ(last_hook, std::min(wanted - 1, limit) / 24 * 24);
    EXPECT_EQ(to_vector(array), serial_mix(drawn.rows, 0, steps));
  });
}

class Unfaithful : public testing::TestWithParam<int> {
 protected:
  void expect_refusal(const std::function<void(const Step&)>& body,
                      std::initializer_list<std::string> phrases) {
    expect_error<UsageError>([&] { repeat(group, 10, body); }, phrases);
    EXPECT_EQ(Scalar<int>(group, 7).value(), 7);
  }

  Group group = warned_devices(GetParam());
  Array<Index> u{group, "u", 10};
  Array<Index> v{group, "v", 10};
};
INSTANTIATE_TEST_SUITE_P(Devices, Unfaithful, testing::Values(1, 3));

TEST_P(Unfaithful, ASwap) {
  expect_refusal(
      [&](const Step& step) {
        mix(u, step);
        std::swap(u, v);
      },
      {"'mix'", "'u'", "'v'", "std::swap"});
}

TEST_P(Unfaithful, AHostValueThatChanges) {
  if (!POLYKOS_CAN_CLEAR_PADDING) GTEST_SKIP() << "this compiler cannot show a functor's bytes";
  Index time = 0;
  expect_refusal([&](const Step& step) { mix(u, step, ++time); }, {"'mix'", "host value"});
  expect_error<UsageError>(
      [&] {
        repeat(group, 20, [&](const Step& step) { mix(u, step, time); },
               {.hook_every = 8, .hook = [&](Progress&) { ++time; }});
      },
      {"'mix'", "host value"});
}

TEST_P(Unfaithful, CallsThatComeAndGo) {
  int calls = 0;
  expect_refusal(
      [&](const Step& step) {
        if (++calls % 2 == 0) mix(u, step);
      },
      {"'mix' in some steps only"});
}

TEST_P(Unfaithful, HostWork) {
  const Scalar<int> scalar(group, "total", 1);
  std::optional<Scalar<int>> kept;
  expect_refusal([&](const Step&) { scalar.value(); }, {"wait", "'total'"});
  expect_refusal([&](const Step&) { group.fence(); }, {"fence"});
  expect_refusal([&](const Step&) { deep_copy(u, std::vector<Index>(10)); },
                 {"host values", "'u'"});
  expect_refusal([&](const Step&) { clone(u, "copy"); }, {"allocates", "'copy'"});
  expect_refusal([&](const Step&) { repeat(group, 1, [] {}); }, {"another loop"});
  expect_refusal([&](const Step&) { kept.emplace(group, "late"); }, {"keeps", "'late'"});
  expect_refusal([&](const Step& step) { step(); }, {"outside a kernel"});
  expect_refusal([&](const Step&) { stop_if(scalar > 0); }, {"repeat_until"});
}

}  // namespace pk::test
