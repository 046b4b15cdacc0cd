#include <bit>
#include <cmath>
#include <vector>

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

/// For complex numbers, or a filter for each channel. It adds in the order that Convolve does.
template <class T, int TapParts>
struct ConvolveParts {
  using Part = PartOf<T>;
  static constexpr int parts = part_count<T>;
  View<const Part> taps;
  int count;
  /// The taps from one channel's first to the next one's; 0 if all share them.
  Index stride;
  Index ring_size;

  POLYKOS_FUNCTION void operator()(const BatchItem<T>& item, Index i) const {
    const auto in_block = static_cast<int>(i < count ? i + 1 : count);
    const Index first = item.channel * stride;
    Part sum[parts] = {};
    POLYKOS_UNROLL(8)
    for (int k = 0; k < in_block; ++k) add(sum, first + k, item.input + i - k);
    POLYKOS_UNROLL(8)
    for (int k = in_block; k < count; ++k) {
      add(sum, first + k, item.state + ((item.position + i - k) & (ring_size - 1)));
    }
    auto* filtered = reinterpret_cast<Part*>(item.output + summary_size<T> + i);
    for (int part = 0; part < parts; ++part) filtered[part] = sum[part];
  }

  POLYKOS_FUNCTION void add(Part (&sum)[parts], Index tap, const T* sample) const {
    const auto* x = reinterpret_cast<const Part*>(sample);
    const Part real = taps(tap * TapParts);
    for (int part = 0; part < parts; ++part) sum[part] = std::fma(real, x[part], sum[part]);
    if constexpr (TapParts == 2) {
      const Part imaginary = taps(tap * TapParts + 1);
      sum[0] = std::fma(-imaginary, x[1], sum[0]);
      sum[1] = std::fma(imaginary, x[0], sum[1]);
    }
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

/// Kernels cannot call std::complex, so this takes the parts one by one.
template <class Part>
struct Summarise<std::complex<Part>> {
  using T = std::complex<Part>;
  View<const Index> starts;
  Index ring_size;

  POLYKOS_FUNCTION void operator()(const BatchItem<T>& item, Index i, Summary& summary) const {
    const auto* filtered = reinterpret_cast<const Part*>(item.output + summary_size<T> + i);
    const Index position = starts(item.channel) + item.position + i;
    for (int part = 0; part < 2; ++part) {
      const double wide = filtered[part];
      summary.sum_of_squares = std::fma(wide, wide, summary.sum_of_squares);
      summary.digest += workload::detail::digest_term(2 * position + part, filtered[part]);
      if (item.size - i > ring_size) continue;
      reinterpret_cast<Part*>(item.state + ((item.position + i) & (ring_size - 1)))[part] =
          reinterpret_cast<const Part*>(item.input + i)[part];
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
    memcpy(static_cast<void*>(item.output), &summary, sizeof(Summary));
  }
};

template <class T, class Convolution>
struct FilterBatch {
  Convolution convolve;
  Summarise<T> summarise;

  void operator()(const Batch<T>& batch) const {
    batch.parallel_for("convolve", convolve);
    batch.parallel_reduce("power", summarise, AddSummaries{}, StoreSummary<T>{});
  }
};

template <class T>
Batcher<T> make_fir(const Group& group, const Taps& taps, Index channels, Index block,
                    Index queue_size, std::span<const Index> starts) {
  const Replicated<PartOf<T>> table(group, "taps",
                                    std::vector<PartOf<T>>(taps.values.begin(), taps.values.end()));
  const auto count = static_cast<int>(taps.count());
  const Replicated<Index> start_table = starts.empty()
                                            ? Replicated<Index>(group, "starts", channels)
                                            : Replicated<Index>(group, "starts", starts);
  const auto ring_size = static_cast<Index>(std::bit_ceil<unsigned>(count - 1));
  const BatcherOptions options{.channels = channels,
                               .input_size = block,
                               .output_size = summary_size<T> + block,
                               .state_size = ring_size,
                               .queue_size = queue_size,
                               .replay = true};
  const auto with = [&]<class Convolution>(const Convolution& convolve) {
    return Batcher<T>(group, "channels", options,
                      FilterBatch<T, Convolution>{convolve, {start_table.read(), ring_size}});
  };
  const Index stride = taps.filters > 1 ? count : 0;
  if constexpr (io::ComplexNumber<T>) {
    if (taps.is_complex) return with(ConvolveParts<T, 2>{table.read(), count, stride, ring_size});
  } else {
    if (stride == 0) return with(Convolve<T>{table.read(), ring_size});
  }
  return with(ConvolveParts<T, 1>{table.read(), count, stride, ring_size});
}

template Batcher<float> make_fir(const Group&, const Taps&, Index, Index, Index,
                                 std::span<const Index>);
template Batcher<double> make_fir(const Group&, const Taps&, Index, Index, Index,
                                  std::span<const Index>);
template Batcher<std::complex<float>> make_fir(const Group&, const Taps&, Index, Index, Index,
                                               std::span<const Index>);
template Batcher<std::complex<double>> make_fir(const Group&, const Taps&, Index, Index, Index,
                                                std::span<const Index>);

}  // namespace pk::channels::detail
