#include <gmock/gmock.h>

#include <atomic>
#include <deque>
#include <latch>
#include <numeric>
#include <random>
#include <thread>

#include <polykos/array/replicated.hpp>
#include <polykos/batcher/batch.hpp>

#include "support/devices.hpp"
#include "support/expect_error.hpp"

namespace pk::test {

using Word = std::uint64_t;
using Words = std::vector<Word>;
using Item = BatchItem<Word>;
using testing::ElementsAre;

/// Three kernels whose result depends on every earlier item of the channel, and on their order.
void mix(const Batch<Word>& batch, const View<const Word>& factor) {
  batch.parallel_for(
      "scale",
      KOKKOS_LAMBDA(const Item& item, Index i) { item.scratch[i] = item.input[i] * (i + 1); });
  batch.parallel_reduce(
      "fold", KOKKOS_LAMBDA(const Item& item, Index i, Word& sum) { sum += item.scratch[i]; },
      Sum<Word>{},
      KOKKOS_LAMBDA(const Item& item, Word sum) { *item.state = *item.state * factor(0) + sum; });
  batch.parallel_for(
      "report", 3, KOKKOS_LAMBDA(const Item& item, Index i) {
        item.output[i] = i == 0 ? *item.state : i == 1 ? item.position : item.channel;
      });
}

void negate_in_plain_kokkos(const Batch<Word>& batch) {
  const auto items = batch.items();
  Kokkos::parallel_for(
      "negate", Kokkos::RangePolicy<ExecutionSpace>(batch.space(), 0, batch.size()),
      KOKKOS_LAMBDA(Index k) { items(k).output[0] = ~items(k).input[0]; });
}

namespace {

/// The same as `mix`, for one channel on the host.
struct SerialMixer {
  Word channel = 0;
  Word state = 0;
  Word position = 0;

  Words operator()(std::span<const Word> input) {
    state *= 31;
    for (std::size_t i = 0; i < input.size(); ++i) state += input[i] * (i + 1);
    return {state, std::exchange(position, position + input.size()), channel};
  }
};

Batcher<Word> mixer(const Group& group, BatcherOptions options,
                    const std::function<void(Index)>& on_batch = {}) {
  options.output_size = 3;
  options.state_size = 1;
  options.scratch_size = options.input_size;
  const Replicated<Word> table(group, "factor", Words{31});
  return {group, "mix", options, [on_batch, factor = table.read()](const Batch<Word>& batch) {
            if (on_batch) on_batch(batch.size());
            mix(batch, factor);
          }};
}

Words copy_of(std::span<const Word> values) { return {values.begin(), values.end()}; }

/// Keeps the first batch from running until it is opened, and notes each batch's size.
struct Gate {
  std::latch reached{1};
  std::latch opened{1};
  std::vector<Index> sizes;

  void operator()(Index size) {
    if (sizes.empty()) reached.count_down();
    sizes.push_back(size);
    opened.wait();
  }
};

void feed_two_channels(const Batcher<Word>& batcher, Word thread) {
  std::mt19937_64 random(thread);
  SerialMixer serial[] = {{2 * thread}, {2 * thread + 1}};
  std::vector<std::pair<std::future<Words>, Words>> results;
  for (int step = 0; step < 30; ++step) {
    SerialMixer& reference = serial[random() % 2];
    Words input(random() % 301);
    for (Word& word : input) word = random();
    if (random() % 8 != 0) {
      results.emplace_back(batcher.submit(reference.channel, input), reference(input));
      continue;
    }
    auto slot = batcher.reserve(reference.channel);
    std::ranges::copy(input, slot.input().begin());
    slot.submit(std::ssize(input));
    EXPECT_EQ(copy_of(slot.get()), reference(input));
  }
  for (auto& [future, expected] : results) EXPECT_EQ(future.get(), expected);
}

TEST(Batcher, KeepsEachChannelsOrderAndStateUnderManyThreads) {
  const Wait waits[] = {Wait::spin, Wait::automatic, Wait::yield, Wait::block};
  for (int count = 1; count <= 4; ++count) {
    const Group group =
        devices({.devices = count, .wait = waits[count - 1], .schedule_seed = Word(count)});
    const auto batcher = mixer(group, {.channels = 8,
                                       .input_size = 300,
                                       .batch_size = 3,
                                       .queue_size = count == 2 ? 2 : 64,
                                       .replay = count <= 2});
    EXPECT_EQ(batcher.device_of(7).index, count - 1);
    std::vector<std::jthread> threads(4);
    for (Word thread = 0; thread < threads.size(); ++thread) {
      threads[thread] = std::jthread(feed_two_channels, batcher, thread);
    }
  }
}

TEST(Batcher, JoinsWhatIsWaitingButNeverTwoItemsOfAChannel) {
  Gate gate;
  const auto batcher = mixer(devices(1), {.channels = 6, .input_size = 1}, std::ref(gate));
  batcher.submit(0, Words{1});
  gate.reached.wait();
  std::future<Words> last;
  for (const Index channel : {0, 0, 1, 2, 3, 4, 5, 5}) last = batcher.submit(channel, Words{2});
  gate.opened.count_down();
  EXPECT_THAT(last.get(), ElementsAre(2 * 31 + 2, 1, 5));
  EXPECT_THAT(gate.sizes, ElementsAre(1, 6, 2));
  EXPECT_EQ(batcher.batches(), 3);
}

TEST(Batcher, LargeBatchesAreRightWhetherOrNotTheirSlotsAreSideBySide) {
  constexpr Index channels = 17;
  for (const Index step : {1, 5}) {
    Gate gate;
    const auto batcher =
        mixer(devices(1),
              {.channels = channels, .input_size = 1 << 15, .batch_size = 5, .queue_size = 18},
              std::ref(gate));
    batcher.submit(0, {});
    gate.reached.wait();
    std::vector<Batcher<Word>::Slot> slots;
    std::vector<Words> expected;
    for (Word channel = 0; channel < channels; ++channel) {
      const std::span<Word> input = slots.emplace_back(batcher.reserve(channel)).input();
      std::iota(input.begin(), input.end(), channel);
      expected.push_back(SerialMixer{channel}(input));
    }
    for (Index k = 0; k < channels; ++k) slots[k * step % channels].submit();
    gate.opened.count_down();
    for (Index k = 0; k < channels; ++k) EXPECT_EQ(copy_of(slots[k].get()), expected[k]);
    EXPECT_THAT(gate.sizes, testing::UnorderedElementsAre(1, 5, 5, 5, 2));
  }
}

TEST(Batcher, ALoneItemWaitsNeitherForCompanyNorForASlotThatIsBeingFilled) {
  const auto batcher = mixer(devices(1), {.channels = 2, .input_size = 1});
  auto slow = batcher.reserve(0);
  EXPECT_THAT(batcher.submit(1, Words{7}).get(), ElementsAre(7, 0, 1));
  slow.input()[0] = 2;
  slow.submit();
  EXPECT_THAT(copy_of(slow.get()), ElementsAre(2, 0, 0));
  slow.submit();
  EXPECT_THAT(copy_of(slow.get()), ElementsAre(2 * 31 + 2, 1, 0));
}

TEST(Batcher, AFullQueueHoldsAProducerBack) {
  Gate gate;
  std::atomic<int> accepted = 0;
  const auto batcher = mixer(devices(1), {.input_size = 1, .queue_size = 3}, std::ref(gate));
  const std::jthread producer([&] {
    std::deque<std::future<Words>> futures;
    for (; accepted < 50; ++accepted) futures.push_back(batcher.submit(0, Words{0}));
    EXPECT_THAT(futures.back().get(), ElementsAre(0, 49, 0));
  });
  while (accepted < 3) std::this_thread::yield();
  for (int turn = 0; turn < 100; ++turn) std::this_thread::yield();
  EXPECT_EQ(accepted, 3);
  gate.opened.count_down();
}

TEST(Batcher, FinishesItsItemsBeforeItGoesAndTakesPlainKokkos) {
  std::deque<std::future<Words>> futures;
  {
    const Batcher<Word> batcher(devices(3), "negate", {.input_size = 1, .output_size = 1},
                                [](const Batch<Word>& batch) { negate_in_plain_kokkos(batch); });
    for (Word k = 0; k < 100; ++k) futures.push_back(batcher.submit(0, Words{k}));
  }
  for (Word k = 0; k < 100; ++k) EXPECT_THAT(futures[k].get(), ElementsAre(~k));
}

TEST(Batcher, AFailureReachesTheItemsOfItsDeviceAlone) {
  int calls = 0;
  const auto batcher = mixer(devices(2), {.channels = 2, .input_size = 1}, [&](Index /*size*/) {
    if (++calls == 2) throw InputError("the second batch");
  });
  auto first = batcher.submit(0, Words{1});
  auto second = batcher.submit(0, Words{1});
  auto third = batcher.reserve(0);
  third.submit();
  EXPECT_THAT(first.get(), ElementsAre(1, 0, 0));
  expect_error<InputError>([&] { third.get(); }, {"the second batch"});
  expect_error<InputError>([&] { second.get(); }, {"the second batch"});
  EXPECT_THAT(batcher.submit(1, Words{4}).get(), ElementsAre(4, 0, 1));
}

TEST(Batcher, RefusesMisuseAndCarriesOn) {
  const Group group = devices(1);
  expect_error<UsageError>([&] { mixer(group, {.channels = 0}); }, {"'mix'", "channels = 0"});
  expect_error<MemoryError>([&] { mixer(group, {.input_size = Index{1} << 62}); }, {"'mix'"});
  const Replicated<Word> table(group, "table", 1);
  const auto writer = [view = table.write()](const Batch<Word>& /*batch*/) { (void)view; };
  expect_error<UsageError>([&] { Batcher<Word>(group, "w", {.output_size = 1}, writer); },
                           {"'w'", "write view"});

  const auto batcher = mixer(group, {.channels = 2, .input_size = 1, .queue_size = 1});
  expect_error<UsageError>([&] { batcher.reserve(2); }, {"no channel 2", "0 to 1"});
  expect_error<UsageError>([&] { batcher.submit(0, Words{1, 2}); }, {"2 elements", "input_size"});
  auto slot = batcher.reserve(1);
  expect_error<UsageError>([&] { slot.get(); }, {"submit() first"});
  slot.submit(0);
  expect_error<UsageError>([&] { slot.submit(); }, {"get() first"});
  expect_error<UsageError>([&] { slot.input(); }, {"get() first"});
  EXPECT_THAT(copy_of(slot.get()), ElementsAre(0, 0, 1));
}

}  // namespace
}  // namespace pk::test
