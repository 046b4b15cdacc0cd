#include <atomic>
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
  Stream(const Group& devices, const Signal& signal, Rows own, Index samples, const Taps& taps,
         Index threads, const TileSizes& sizes, const std::vector<Index>& done)
      : devices_(devices),
        signal_(signal),
        first_channel_(own.begin),
        samples_(samples),
        sizes_(sizes),
        largest_tap_(largest_magnitude<double>(taps.values)),
        totals_{.threads = threads},
        done_(done.begin() + own.begin, done.begin() + own.end),
        starts_(starts_for(done_, samples, taps.count(), sizes_.block)),
        // Every thread can fill its window on any one device, so none waits for another's slots.
        batcher_(make_fir<T>(devices, taps.of(own), std::ssize(done_), sizes_.block,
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
  const Signal& signal_;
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
Result filter_as(const Group& group, const Signal& signal, const Taps& taps,
                 const Options& options) {
  Result result{.channels = signal.form().channels, .samples = signal.form().samples};
  result.blocks = divide_up(result.samples, options.block);
  const Rows own = own_channels(group, result.channels);
  const Index channels = own.end - own.begin;
  TileStore<T> store(group, signal, options, result);
  const std::vector<Index> done = store.restore(signal, own, taps);

  RankTotals totals{.threads = std::min(options.threads, channels)};
  std::optional<Stream<T>> stream;
  if (channels > 0 && result.samples > 0) {
    stream.emplace(own_devices(group), signal, own, result.samples, taps, totals.threads,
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

Result filter_dataset(const Group& group, const Signal& signal, const Taps& taps,
                      const Options& options) {
  const SampleType type = taps.type_with(signal.form());
  return type.visit([&]<class T>(T /*zero*/) {
    return filter_as<T>(group, signal, taps.rounded_to(type), options);
  });
}

}  // namespace pk::channels::detail
