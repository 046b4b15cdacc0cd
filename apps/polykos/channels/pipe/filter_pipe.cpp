#include <fmt/format.h>
#include <fmt/ranges.h>

#include <deque>
#include <future>
#include <optional>

#include <polykos/channels/pipe/filter_pipe.hpp>
#include <polykos/channels/pipe/spool.hpp>
#include <polykos/channels/shares.hpp>
#include <polykos/channels/tile_filter.hpp>
#include <polykos/support/thread.hpp>
#include <polykos/workload/first_rank.hpp>

namespace pk::channels::detail {
namespace {

/// Filters all channels of the frames at hand, with a share of the channels for each thread.
template <class T>
class FrameFilter {
 public:
  FrameFilter(const Group& group, const Taps& taps, Index channels, Index threads,
              const TileSizes& sizes, Index first_sample)
      : batcher_(make_fir<T>(group, taps, channels, sizes.block, threads * sizes.window,
                             std::vector(channels, first_sample))) {
    for (Index thread = 0; thread < threads; ++thread) {
      shares_.emplace_back(batcher_, 0, sizes.block, sizes.window,
                           largest_magnitude<double>(taps.values));
    }
  }

  Tile<T> filter(const PipeInput& input) {
    const Index threads = std::ssize(shares_);
    const auto filter_share = [&](Index thread) {
      io::Block part = input.at_hand();
      part.first_row = part.rows * thread / threads;
      part.rows = part.rows * (thread + 1) / threads - part.first_row;
      return &shares_[thread].filter(input, part);
    };
    std::vector<std::future<const Tile<T>*>> parts(threads);
    std::vector<std::jthread> helpers;
    for (Index thread = threads - 1; thread >= 0; --thread) {
      std::packaged_task<const Tile<T>*()> task([&, thread] { return filter_share(thread); });
      parts[thread] = task.get_future();
      if (thread == 0) {
        task();
      } else {
        helpers.push_back(start_thread("feeding channels", std::move(task)));
      }
    }
    Tile<T> all{input.at_hand()};
    for (auto& future : parts) {
      const Tile<T>& part = *future.get();
      all.digest += part.digest;
      all.power.insert(all.power.end(), part.power.begin(), part.power.end());
      all.filtered.insert(all.filtered.end(), part.filtered.begin(), part.filtered.end());
    }
    return all;
  }

  void add_totals_to(Result& result) const {
    result.batches = batcher_.batches();
    for (const TileFilter<T>& share : shares_) {
      result.latencies.add(share.latencies());
      result.faults.add(share.faults());
    }
  }

 private:
  Batcher<T> batcher_;
  std::deque<TileFilter<T>> shares_;
};

template <class T>
class PipeRun {
 public:
  PipeRun(const Group& group, PipeInput& input, const Taps& taps, const PipeOptions& options)
      : group_(group),
        input_(input),
        taps_(taps),
        options_(options),
        saves_(group.ranks(), options.checkpoint),
        result_{.channels = input.form().channels,
                .threads = std::min(options.threads, input.form().channels)} {
    constexpr Index bytes_at_once = Index{16} << 20;
    Index blocks = bytes_at_once / Index{sizeof(T)} / result_.channels / options.block;
    if (saves_.every() > 0) blocks = std::min(blocks, divide_up(saves_.every(), result_.channels));
    most_frames_ = std::max<Index>(blocks, 1) * options.block;
    if (options.output != nullptr && options.checkpoint == nullptr)
      spool_.emplace(options.output_path);
  }

  Result run() {
    if (options_.checkpoint != nullptr) restore(*options_.checkpoint);
    // A filter remembers only its last few samples, so feeding it those again brings its state
    // back.
    const Index memory = divide_up(taps_.count() - 1, options_.block) * options_.block;
    const Index start = std::max<Index>(saved_samples_ - memory, 0);
    FrameFilter<T> frames(
        group_, taps_, result_.channels, result_.threads,
        tile_sizes_for(result_.channels, result_.threads, options_.block, sizeof(T), 0), start);
    const double seconds = workload::detail::seconds_for(group_, [&] {
      while (advance_before(start)) {
      }
      while (advance_before(saved_samples_)) frames.filter(input_);
      if (saved_samples_ > 0) catch_up();
      try {
        while (advance(most_frames_)) keep(frames.filter(input_));
      } catch (const InputError&) {
        saves_.finish(saved_blocks(), false);
        throw;
      }
      saves_.finish(saved_blocks(), false);
    });
    frames.add_totals_to(result_);
    result_.samples = input_.form().samples;
    result_.blocks = divide_up(result_.samples, options_.block);
    if (result_.samples > 0) result_.seconds = seconds;
    if (options_.output != nullptr) write(*options_.output);
    if (options_.checkpoint != nullptr) let_go_of(*options_.checkpoint);
    return result_;
  }

 private:
  Index saved_blocks() const { return result_.channels * (saved_samples_ / options_.block); }
  Tile<T> unpack(std::span<const std::byte> bytes) const {
    return unpack_tile<T>(bytes, result_.channels, options_.block);
  }

  void restore(io::Checkpoint& checkpoint) {
    checkpoint.expect("input shape", fmt::format("a stream of {} channels", result_.channels));
    expect_same_filter(checkpoint, taps_.type_with(input_.form()), options_.block, taps_);
    checkpoint.expect("dtype", input_.is_text() ? "text" : input_.dtype());
    checkpoint.add("samples", saved_samples_);
    checkpoint.add("input_digest", saved_digest_);
    checkpoint.restore();
    result_.resumed_blocks = saved_blocks();
  }

  /// The checkpoint outlives this run, and saves again only once it has discarded the segments.
  static void let_go_of(io::Checkpoint& checkpoint) {
    static Index no_samples = 0;
    static std::uint64_t no_digest = 0;
    checkpoint.add("samples", no_samples);
    checkpoint.add("input_digest", no_digest);
  }

  /// False at the end of the stream. After a signal, it saves and throws.
  bool advance(Index most) {
    input_.advance(options_.block, most, [&] { return saves_.is_signalled(); });
    if (saves_.is_signalled()) saves_.finish(saved_blocks(), true);
    if (saves_.is_on()) input_digest_ += input_.digest();
    return input_.at_hand().columns > 0;
  }

  bool advance_before(Index sample) {
    const Index left = sample - input_.form().samples;
    return left > 0 && advance(std::min(left, most_frames_));
  }

  void catch_up() {
    if (input_.form().samples != saved_samples_ || input_digest_ != saved_digest_) {
      throw InputError(
          fmt::format("standard input does not begin with the {} frames that the checkpoint was "
                      "made from; send "
                      "the same stream again from its start, or choose another checkpoint",
                      saved_samples_));
    }
    options_.checkpoint->for_each_segment([&](std::span<const std::byte> segment) {
      const Tile<T> tile = unpack(segment);
      note_faults(result_.faults, tile, options_.block);
      announce(tile);
    });
  }

  void keep(Tile<T> tile) {
    announce(tile);
    if (spool_) return spool_->add(pack_tile(tile));
    if (options_.checkpoint == nullptr) return;
    // A short block is never saved, since its sender may only have been interrupted.
    if (tile.samples.columns % options_.block != 0) {
      short_tile_ = std::move(tile);
      return;
    }
    with_segment(tile, [&](SegmentBytes parts) { options_.checkpoint->add_segment(parts); });
    saved_samples_ = input_.form().samples;
    saved_digest_ = input_digest_;
    options_.checkpoint->save_if_due(saved_blocks());
  }

  void announce(const Tile<T>& tile) {
    result_.digest += tile.digest;
    if (!options_.pass_on) return;
    const std::vector<T> frames = transposed<T>(tile.filtered, result_.channels);
    if (!input_.is_text()) {
      return options_.pass_on(
          {reinterpret_cast<const char*>(frames.data()), frames.size() * sizeof(T)});
    }
    const std::span<const PartOf<T>> parts = parts_of<T>(frames);
    const std::size_t width = result_.channels * part_count<T>;
    std::string text;
    for (std::size_t first = 0; first < parts.size(); first += width) {
      text += fmt::format("{}\n", fmt::join(parts.subspan(first, width), " "));
    }
    options_.pass_on(text);
  }

  void write(io::Writer& output) {
    std::vector<Index> shape{result_.samples};
    const bool has_several = result_.channels > 1;
    if (has_several) shape.push_back(result_.channels);
    create_results<T>(output, shape, result_.channels, result_.blocks);
    const auto write_packed = [&](std::span<const std::byte> bytes) {
      write_tile(output, unpack(bytes), options_.block, has_several);
    };
    if (spool_) return spool_->for_each(write_packed);
    options_.checkpoint->for_each_segment(write_packed);
    if (short_tile_) write_tile(output, *short_tile_, options_.block, has_several);
  }

  const Group& group_;
  PipeInput& input_;
  const Taps& taps_;
  const PipeOptions& options_;
  workload::detail::FirstRankSaves saves_;
  Result result_;
  Index most_frames_ = 0;
  /// With a checkpoint, its segments serve instead.
  std::optional<Spool> spool_;
  std::optional<Tile<T>> short_tile_;
  std::uint64_t input_digest_ = 0;
  // What the checkpoint's segments cover.
  Index saved_samples_ = 0;
  std::uint64_t saved_digest_ = 0;
};

}  // namespace

Result filter_pipe(const Group& group, PipeInput& input, const Taps& taps,
                   const PipeOptions& options) {
  const SampleType type = taps.type_with(input.form());
  const Taps rounded = taps.rounded_to(type);
  return type.visit(
      [&]<class T>(T /*zero*/) { return PipeRun<T>(group, input, rounded, options).run(); });
}

}  // namespace pk::channels::detail
