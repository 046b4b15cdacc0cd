#include <fmt/format.h>

#include <atomic>
#include <cmath>
#include <limits>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include <polykos/channels/shares.hpp>
#include <polykos/channels/stream.hpp>
#include <polykos/channels/tile_filter.hpp>
#include <polykos/channels/tile_sink.hpp>
#include <polykos/support/error.hpp>
#include <polykos/support/thread.hpp>

namespace pk::channels::detail {
namespace {

bool is_single_precision(const io::Reader& signal) {
  return signal.element_type() == io::ElementType::float32;
}

// A filter remembers only its last few samples, so feeding it those again brings its state back.
std::vector<Index> starts_for(std::vector<Index> done, Index samples, Index taps, Index block) {
  const Index memory = divide_up(taps - 1, block) * block;
  for (Index& column : done) column = column == samples ? 0 : std::max<Index>(column - memory, 0);
  return done;
}

/// What one rank adds to the result.
struct RankTotals {
  Index threads = 0;
  Index batches = 0;
  Latencies latencies{};
  RangeFaults faults{};
};

/// The threads that feed one rank's channels to its devices. Rows count from its first channel.
template <class T>
class Stream {
 public:
  Stream(const Group& devices, const io::Reader& signal, Rows own, Index samples,
         const std::vector<T>& taps, Index threads, const TileSizes& sizes,
         const std::vector<Index>& done)
      : devices_(devices),
        signal_(signal),
        first_channel_(own.begin),
        samples_(samples),
        sizes_(sizes),
        largest_tap_(largest_magnitude<T>(taps)),
        totals_{.threads = threads},
        done_(done.begin() + own.begin, done.begin() + own.end),
        starts_(starts_for(done_, samples, std::ssize(taps), sizes_.block)),
        // Every thread can fill its window on any one device, so none waits for another's slots.
        batcher_(make_fir<T>(devices, taps, std::ssize(done_), sizes_.block,
                             threads * sizes_.window, starts_)) {}

  RankTotals run(TileSink<T>& sink) {
    std::atomic<Index> running{totals_.threads};
    std::vector<std::jthread> threads;
    threads.reserve(totals_.threads);
    const auto feed_share = [&](Index thread) {
      try {
        feed(sink, first_row_of(thread), first_row_of(thread + 1));
      } catch (...) {
        sink.fail(std::current_exception());
      }
      --running;
    };
    try {
      for (Index thread = 0; thread < totals_.threads; ++thread) {
        threads.push_back(start_thread("feeding channels", [&, thread] { feed_share(thread); }));
      }
    } catch (...) {
      sink.fail(std::current_exception());
    }
    sink.serve_while(running);
    threads.clear();
    totals_.batches = batcher_.batches();
    return totals_;
  }

 private:
  Index first_row_of(Index thread) const { return std::ssize(done_) * thread / totals_.threads; }

  void feed(TileSink<T>& sink, Index first_row, Index end_row) {
    TileFilter<T> tiles(batcher_, first_channel_, sizes_.block, sizes_.window, largest_tap_);
    for (Index row = first_row, end = row; row < end_row; row = end) {
      // An earlier run with other threads or ranks may have left neighbours at different samples.
      const Index most = std::min(row + sizes_.tile_rows, end_row);
      while (end < most && done_[end] == done_[row]) ++end;
      if (done_[row] < samples_ && !feed_rows(sink, tiles, row, end - row)) return;
    }
    const std::lock_guard lock(mutex_);
    totals_.latencies.add(tiles.latencies());
    totals_.faults.add(tiles.faults());
  }

  /// False once the run is stopping.
  bool feed_rows(TileSink<T>& sink, TileFilter<T>& tiles, Index row, Index rows) {
    devices_.place_this_thread(batcher_.device_of(row));
    for (Index column = starts_[row]; column < samples_;) {
      const bool is_new = column >= done_[row];
      const Index columns =
          std::min(sizes_.tile_columns, (is_new ? samples_ : done_[row]) - column);
      const Tile<T>& tile = tiles.filter(signal_, {first_channel_ + row, rows, column, columns});
      if (is_new && !sink.publish(tile)) return false;
      column += columns;
    }
    return true;
  }

  Group devices_;
  const io::Reader& signal_;
  Index first_channel_;
  Index samples_;
  TileSizes sizes_;
  double largest_tap_;
  std::mutex mutex_;
  RankTotals totals_;
  // For each row: the samples that earlier runs finished, and where this one starts to feed it.
  std::vector<Index> done_;
  std::vector<Index> starts_;
  Batcher<T> batcher_;
};

template <class T>
Result filter_as(const Group& group, const io::Reader& signal, const std::vector<double>& taps,
                 const Options& options) {
  const std::vector<Index>& shape = signal.shape();
  Result result{.channels = signal.is_series() ? 1 : shape.front(),
                .samples = signal.is_series() ? signal.size() : shape.back()};
  result.blocks = divide_up(result.samples, options.block);
  if (options.output != nullptr) {
    options.output->create<T>("/filtered", shape);
    options.output->create<double>("/power", std::array{result.channels, result.blocks});
  }
  std::vector<T> rounded(taps.size());
  std::ranges::transform(taps, rounded.begin(), [](double tap) { return static_cast<T>(tap); });
  const Rows own = own_channels(group, result.channels);
  const Index channels = own.end - own.begin;
  TileStore<T> store(group.ranks(), options, result);
  const std::vector<Index> done = store.restore(signal, own, rounded);

  RankTotals totals{.threads = std::min(options.threads, channels)};
  std::optional<Stream<T>> stream;
  if (channels > 0 && result.samples > 0) {
    stream.emplace(own_devices(group), signal, own, result.samples, rounded, totals.threads,
                   tile_sizes_for(channels, totals.threads, std::min(options.block, result.samples),
                                  sizeof(T), store.saves().every()),
                   done);
  }
  const double seconds = workload::detail::seconds_for(group, [&] {
    TileSink<T> sink(group.ranks(), store);
    if (stream) totals = stream->run(sink);
    sink.finish();
  });
  if (result.channels > 0 && result.samples > 0) result.seconds = seconds;
  for (const RankTotals& theirs : group.ranks().each(totals)) {
    result.threads += theirs.threads;
    result.batches += theirs.batches;
    result.latencies.add(theirs.latencies);
    result.faults.add(theirs.faults);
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

std::vector<std::string> doubts_about(const Result& result, const io::Reader& signal,
                                      const std::vector<double>& taps) {
  if (signal.size() == 0) return {signal.name() + " is empty, so there was nothing to filter"};
  std::vector<std::string> doubts;
  const bool seems_transposed = result.samples <= 512 && result.channels > 8 * result.samples;
  if (seems_transposed || result.samples < std::ssize(taps)) {
    doubts.push_back(fmt::format(
        "{} was read as channels x samples, {} x {}, for a filter of {} taps; {}", signal.name(),
        result.channels, result.samples, taps.size(),
        result.channels > result.samples
            ? "if its columns are the channels, name one of them or transpose it"
            : "the signal is shorter than the filter, so check that they are not swapped"));
  }
  const char* precision = is_single_precision(signal) ? "float32" : "float64";
  const double largest_tap = largest_magnitude<double>(taps);
  if (largest_tap == 0) {
    doubts.emplace_back("every tap is 0, so the result says nothing about the signal");
  } else if (is_single_precision(signal) && largest_tap < std::numeric_limits<float>::min()) {
    doubts.emplace_back("the taps underflow float32, the signal's precision; rescale them");
  }
  if (result.faults.is_not_finite) {
    doubts.push_back(fmt::format(
        "the result holds NaN or infinity: the signal does, or the filtered values or their power "
        "overflowed {}; fill the signal's gaps, or rescale it",
        precision));
  }
  if (result.faults.has_underflowed) {
    doubts.push_back(fmt::format(
        "some blocks' filtered values or power underflowed {}; rescale the signal or the taps",
        precision));
  }
  return doubts;
}

Result filter_dataset(const Group& group, const io::Reader& signal, const std::vector<double>& taps,
                      const Options& options) {
  return is_single_precision(signal) ? filter_as<float>(group, signal, taps, options)
                                     : filter_as<double>(group, signal, taps, options);
}

}  // namespace pk::channels::detail
