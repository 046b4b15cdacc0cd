#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <mutex>
#include <thread>
#include <utility>

#include <polykos/channels/feeder.hpp>
#include <polykos/channels/ledger.hpp>
#include <polykos/channels/stream.hpp>
#include <polykos/error.hpp>

namespace pk::channels::detail {
namespace {

using pk::detail::divide_up;

// For all threads together, unless single blocks are larger.
constexpr Index tile_bytes = Index{16} << 20;
constexpr Index slot_bytes = Index{8} << 20;
constexpr Index most_slots = 1024;

bool is_single_precision(const io::Reader& signal) {
  return signal.element_type() == io::ElementType::float32;
}

/// How much of the signal a thread holds at once.
struct Portions {
  Index block;
  Index tile_rows;
  Index tile_columns;
  Index window;
};

Portions portions_for(const Result& size, const Options& options, Index element_bytes) {
  const Index block = std::min(options.block, size.samples);
  const Index block_bytes = block * element_bytes;
  const Index slots = std::clamp<Index>(slot_bytes / block_bytes, 1, most_slots);
  const Index blocks =
      std::max<Index>(tile_bytes / size.threads / (block_bytes + Index{sizeof(double)}), 1);
  // Files move long rows fastest, and batches need many channels.
  const Index rows = std::clamp<Index>(std::min(blocks / 4, 256 / size.threads), 1,
                                       divide_up(size.channels, size.threads));
  // Saves come between tiles, so a tile must not span many of them.
  const Index every = options.checkpoint != nullptr ? options.checkpoint->options().every : 0;
  const Index in_row = every > 0 ? std::min(blocks / rows, divide_up(every, rows)) : blocks / rows;
  // Two blocks of a channel keep the device busy, and more would only wait.
  return {block, rows, in_row * block, std::clamp<Index>(slots / size.threads, 1, 2 * rows)};
}

// A filter remembers only its last few samples, so feeding it those again brings its state back.
std::vector<Index> starts_for(std::vector<Index> done, Index samples, Index taps, Index block) {
  const Index memory = divide_up(taps - 1, block) * block;
  for (Index& column : done) column = column == samples ? 0 : std::max<Index>(column - memory, 0);
  return done;
}

/// The threads that feed one signal to the devices.
template <class T>
class Stream {
 public:
  Stream(const Group& group, const io::Reader& signal, const std::vector<T>& taps,
         const Options& options, Result& result, Ledger<T>& ledger, std::vector<Index> done)
      : group_(group),
        signal_(signal),
        result_(result),
        ledger_(ledger),
        portions_(portions_for(result, options, sizeof(T))),
        done_(std::move(done)),
        starts_(starts_for(done_, result.samples, std::ssize(taps), portions_.block)),
        // Every thread can fill its window on any one device, so none waits for another's slots.
        batcher_(make_fir<T>(group, taps, result.channels, portions_.block,
                             result.threads * portions_.window, starts_)) {}

  void run() {
    result_.seconds = pk::detail::seconds_for(group_, [&] {
      std::vector<std::jthread> threads;
      threads.reserve(result_.threads);
      for (Index thread = 0; thread < result_.threads; ++thread) {
        threads.emplace_back([this, thread] { feed_or_note_failure(thread); });
      }
      threads.clear();
      if (failure_) std::rethrow_exception(failure_);
      ledger_.finish();
    });
    result_.batches = batcher_.batches();
  }

 private:
  void feed_or_note_failure(Index thread) {
    try {
      feed(result_.channels * thread / result_.threads,
           result_.channels * (thread + 1) / result_.threads);
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
    }
  }

  void feed(Index first_channel, Index end_channel) {
    Feeder<T> feeder(batcher_, portions_.block, portions_.window);
    for (Index row = first_channel, end = row; row < end_channel; row = end) {
      // An earlier run with other threads may have left neighbours at different samples.
      const Index most = std::min(row + portions_.tile_rows, end_channel);
      while (end < most && done_[end] == done_[row]) ++end;
      if (done_[row] < result_.samples && !feed_rows(feeder, row, end - row)) return;
    }
    const std::lock_guard lock(mutex_);
    result_.latencies.add(feeder.latencies());
  }

  /// False once any thread has failed.
  bool feed_rows(Feeder<T>& feeder, Index row, Index rows) {
    group_.place_this_thread(batcher_.device_of(row));
    for (Index column = starts_[row]; column < result_.samples;) {
      const bool is_new = column >= done_[row];
      const Index columns =
          std::min(portions_.tile_columns, (is_new ? result_.samples : done_[row]) - column);
      const Tile<T>& tile = feeder.filter(signal_, {row, rows, column, columns});
      if (is_new && !publish(tile)) return false;
      column += columns;
    }
    return true;
  }

  bool publish(const Tile<T>& tile) {
    const std::lock_guard lock(mutex_);
    try {
      if (!failure_) ledger_.add(tile);
    } catch (...) {
      // Noted under the lock, because no other thread may use a writer that has failed.
      failure_ = std::current_exception();
    }
    return !failure_;
  }

  const Group& group_;
  const io::Reader& signal_;
  Result& result_;
  Ledger<T>& ledger_;
  Portions portions_;
  // For each channel: the samples that earlier runs finished, and where this one starts to feed it.
  std::vector<Index> done_;
  std::vector<Index> starts_;
  Batcher<T> batcher_;
  std::mutex mutex_;
  std::exception_ptr failure_;
};

template <class T>
Result filter_as(const Group& group, const io::Reader& signal, const std::vector<double>& taps,
                 const Options& options) {
  const std::vector<Index>& shape = signal.shape();
  Result result{.channels = signal.is_series() ? 1 : shape.front(),
                .samples = signal.is_series() ? signal.size() : shape.back()};
  result.blocks = divide_up(result.samples, options.block);
  result.threads = std::min(options.threads, result.channels);
  if (options.output != nullptr) {
    options.output->create<T>("/filtered", shape);
    options.output->create<double>("/power", std::array{result.channels, result.blocks});
  }
  std::vector<T> rounded(taps.size());
  std::ranges::transform(taps, rounded.begin(), [](double tap) { return static_cast<T>(tap); });
  Ledger<T> ledger(options, result);
  std::vector<Index> done = ledger.restore(signal, rounded);
  if (result.channels == 0 || result.samples == 0) {
    ledger.finish();
  } else {
    Stream<T>(group, signal, rounded, options, result, ledger, std::move(done)).run();
  }
  return result;
}

}  // namespace

void require_signal(const io::Reader& signal) {
  const std::size_t rank = signal.shape().size();
  if (rank == 1 || rank == 2) return;
  throw InputError(
      fmt::format("{} has rank {}; name one channel, or channels x samples", signal.name(), rank));
}

std::vector<double> read_taps(const io::Reader& taps, const io::Reader& signal) {
  constexpr Index most_taps = Index{1} << 24;
  taps.require_rank(1);
  if (const Index count = taps.size(); count < 1 || count > most_taps) {
    throw InputError(fmt::format("{} has {} taps; give 1 to {}", taps.name(), count, most_taps));
  }
  std::vector<double> values = taps.read_all<double>();
  const bool is_single = is_single_precision(signal);
  const double largest =
      is_single ? double{std::numeric_limits<float>::max()} : std::numeric_limits<double>::max();
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (std::abs(values[k]) <= largest) continue;
    throw InputError(fmt::format("{} holds {} at index {}; every tap must be a finite {}",
                                 taps.name(), values[k], k, is_single ? "float32" : "float64"));
  }
  return values;
}

Result filter_dataset(const Group& group, const io::Reader& signal, const std::vector<double>& taps,
                      const Options& options) {
  return is_single_precision(signal) ? filter_as<float>(group, signal, taps, options)
                                     : filter_as<double>(group, signal, taps, options);
}

}  // namespace pk::channels::detail
