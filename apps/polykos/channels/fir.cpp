#include <bit>
#include <cmath>

#include <polykos/array/replicated.hpp>
#include <polykos/batcher/batch.hpp>
#include <polykos/channels/fir.hpp>
#include <polykos/workload/digest.hpp>

// A channel's state is a ring with its latest samples, each at its position modulo the ring's size.
// Nothing moves in it, so a block may be shorter than the filter.
namespace pk::channels::detail {

template <class T>
struct Convolve {
  View<const T> taps;
  Index ring_size;

  POLYKOS_FUNCTION void operator()(const BatchItem<T>& item, Index i) const {
    const auto count = static_cast<int>(taps.extent());
    const auto in_block = static_cast<int>(i < count ? i + 1 : count);
    const T* newest = item.input + i;
    T sum = 0;
    POLYKOS_UNROLL(8)
    for (int k = 0; k < in_block; ++k) sum = std::fma(taps(k), newest[-k], sum);
    POLYKOS_UNROLL(8)
    for (int k = in_block; k < count; ++k) {
      sum = std::fma(taps(k), item.state[(item.position + i - k) & (ring_size - 1)], sum);
    }
    item.output[summary_size<T> + i] = sum;
  }
};

/// Also refills the ring, since a kernel for that alone would add to a small batch's latency.
template <class T>
struct Summarise {
  View<const Index> starts;
  Index ring_size;

  POLYKOS_FUNCTION void operator()(const BatchItem<T>& item, Index i, Summary& summary) const {
    const T filtered = item.output[summary_size<T> + i];
    const double wide = filtered;
    summary.sum_of_squares = std::fma(wide, wide, summary.sum_of_squares);
    summary.digest +=
        workload::detail::digest_term(starts(item.channel) + item.position + i, filtered);
    if (item.size - i <= ring_size) {
      item.state[(item.position + i) & (ring_size - 1)] = item.input[i];
    }
  }
};

struct AddSummaries {
  using value_type = Summary;
  POLYKOS_FUNCTION Summary identity() const { return {0, 0}; }
  POLYKOS_FUNCTION void join(Summary& into, const Summary& other) const {
    into.sum_of_squares += other.sum_of_squares;
    into.digest += other.digest;
  }
};

template <class T>
struct StoreSummary {
  POLYKOS_FUNCTION void operator()(const BatchItem<T>& item, const Summary& summary) const {
    memcpy(item.output, &summary, sizeof(Summary));
  }
};

template <class T>
Batcher<T> make_fir(const Group& group, std::span<const T> taps, Index channels, Index block,
                    Index queue_size, std::span<const Index> starts) {
  const Replicated<T> table(group, "taps", taps);
  const Replicated<Index> start_table = starts.empty()
                                            ? Replicated<Index>(group, "starts", channels)
                                            : Replicated<Index>(group, "starts", starts);
  const auto ring_size = static_cast<Index>(std::bit_ceil(taps.size() - 1));
  const BatcherOptions options{.channels = channels,
                               .input_size = block,
                               .output_size = summary_size<T> + block,
                               .state_size = ring_size,
                               .queue_size = queue_size,
                               .replay = true};
  const Convolve<T> convolve{table.read(), ring_size};
  const Summarise<T> summarise{start_table.read(), ring_size};
  return {group, "channels", options, [convolve, summarise](const Batch<T>& batch) {
            batch.parallel_for("convolve", convolve);
            batch.parallel_reduce("power", summarise, AddSummaries{}, StoreSummary<T>{});
          }};
}

template Batcher<float> make_fir(const Group&, std::span<const float>, Index, Index, Index,
                                 std::span<const Index>);
template Batcher<double> make_fir(const Group&, std::span<const double>, Index, Index, Index,
                                  std::span<const Index>);

}  // namespace pk::channels::detail
