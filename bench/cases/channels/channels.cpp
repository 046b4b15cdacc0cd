#include <string>
#include <vector>

#include <polykos/channels/fir.hpp>

#include "baselines/channels/channels.hpp"
#include "baselines/common/crew.hpp"
#include "cases/common/devices.hpp"
#include "harness/expect.hpp"

namespace pk::bench::fir {
namespace {

constexpr int slot_count = period * channel_count;

/// The batcher, with a period of the signal in its pinned slots.
class Batched {
 public:
  Batched() {
    channels::detail::Taps taps{std::vector<double>(tap_count)};
    for (int k = 0; k < tap_count; ++k) taps.values[k] = tap(k);
    const Batcher<float> batcher =
        channels::detail::make_fir<float>(devices(), taps, channel_count, block_size, slot_count);
    for (int slot = 0; slot < slot_count; ++slot) {
      const int channel = slot % channel_count;
      const std::span<float> input = slots_.emplace_back(batcher.reserve(channel)).input();
      for (int i = 0; i < block_size; ++i) {
        input[i] = sample(channel, slot / channel_count * block_size + i);
      }
    }
  }

  /// One thread submits every block, and waits for one only when it needs its slot again.
  void stream(int rounds) {
    for (int block = 0; block < rounds * channel_count; ++block) {
      if (block >= slot_count) slots_[block % slot_count].get();
      slots_[block % slot_count].submit();
    }
    for (auto& slot : slots_) slot.get();
  }

  void wait_for_each_block(int rounds, int thread, int threads) {
    for (int block = thread; block < rounds * channel_count; block += threads) {
      slots_[block % slot_count].submit();
      slots_[block % slot_count].get();
    }
  }

  LastBlock last_block(int channel) {
    const channels::detail::FilteredBlock<float> last(
        slots_[slot_count - channel_count + channel].get(), block_size);
    return {last.samples, last.power()};
  }

 private:
  std::vector<Batcher<float>::Slot> slots_;
};

/// Every run is a whole number of periods, so it ends on the period's last block.
template <class Contestant>
void expect_serial_answer(const std::string& name, Contestant& contestant) {
  for (int channel = 0; channel < channel_count; ++channel) {
    const LastBlock last = contestant.last_block(channel);
    double squares = 0;
    for (int i = 0; i < block_size; ++i) {
      double sum = 0;
      for (int k = 0; k < tap_count; ++k) {
        sum += double{tap(k)} * sample(channel, (period - 1) * block_size + i - k);
      }
      expect_near(name, last.samples[i], sum, 1e-5);
      squares += sum * sum;
    }
    expect_near(name + ", its power", last.power, squares / block_size, 1e-6);
  }
}

Comparison channels_vs_threads() {
  constexpr int rounds = 8 * period;
  const auto ours = std::make_shared<Batched>();
  Comparison comparison{{"polykos", [=] { ours->stream(rounds); }}, {}, {}, rounds * channel_count};
  std::vector<std::shared_ptr<ThreadsRival>> rivals;
  for (const int threads : {1, 2, 4, 8, 12, 16}) {
    rivals.push_back(make_threads(threads, rounds, false));
    comparison.rivals.push_back(rival_side("threads_" + std::to_string(threads), rivals.back(), 1));
  }
  comparison.check = [=] {
    expect_serial_answer("our filter", *ours);
    for (const auto& rival : rivals) expect_serial_answer("the threads' filter", *rival);
  };
  return comparison;
}

Comparison channels_vs_link() {
  constexpr int rounds = 16 * period;
  const auto ours = std::make_shared<Batched>();
  return {{"polykos", [=] { ours->stream(rounds); }},
          {rival_side("copies", make_link(), rounds)},
          [=] { expect_serial_answer("our filter", *ours); },
          rounds * channel_count,
          2 * block_size * sizeof(float)};
}

Comparison channels_blocking() {
  constexpr int rounds = 4 * period;
  constexpr int threads = 16;
  const auto ours = std::make_shared<Batched>();
  const auto crew = std::make_shared<Crew>(
      threads, [=](int thread) { ours->wait_for_each_block(rounds, thread, threads); });
  const auto rival = make_threads(threads, rounds, true);
  return {{"polykos", [=] { crew->run(); }},
          {rival_side("streams", rival, 1)},
          [=] {
            expect_serial_answer("our filter", *ours);
            expect_serial_answer("the threads' filter", *rival);
          },
          rounds * channel_count};
}

[[maybe_unused]] const bool registered =
    register_comparison("channels_vs_threads", channels_vs_threads) &&
    register_comparison("channels_vs_link", channels_vs_link) &&
    register_comparison("channels_blocking", channels_blocking);

}  // namespace
}  // namespace pk::bench::fir
