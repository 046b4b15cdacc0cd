#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <tuple>

#include <polykos/add/addition.hpp>
#include <polykos/add/operands.hpp>
#include <polykos/exchange/deep_copy.hpp>
#include <polykos/io/shared_output.hpp>
#include <polykos/repeat/balance.hpp>
#include <polykos/workload/first_rank.hpp>

namespace pk::add::detail {
namespace {

constexpr Index host_chunk_bytes = Index{64} << 20;

Index elements_that_fit(const Group& group, double share, Index element_bytes) {
  const std::vector<double>& balance = group.balance();
  const double total = std::accumulate(balance.begin(), balance.end(), 0.0);
  // Devices on one GPU share its memory, and simulated devices all share the host's.
  std::map<std::string, double> part_by_gpu;
  for (int device = 0; device < group.size(); ++device) {
    part_by_gpu[group.info({device}).uuid] += balance[device] / total;
  }
  auto count = static_cast<double>(Index{1} << 50);
  for (const DeviceId device : group.local_devices()) {
    const double part = part_by_gpu[group.info(device).uuid];
    const double room = share * static_cast<double>(group.free_memory(device));
    if (part > 0) count = std::min(count, room / (3 * part * static_cast<double>(element_bytes)));
  }
  return std::max<Index>(static_cast<Index>(group.ranks().all_reduce(count, std::ranges::min)), 1);
}

/// Those of the array's first `size` elements that this rank holds.
template <class Word>
Rows own_part(const Array<Word>& array, Index size) {
  const std::vector<DeviceId> local = array.group().local_devices();
  return {std::min(array.rows_on(local.front()).begin, size),
          std::min(array.rows_on(local.back()).end, size)};
}

/// `load(operands, first, count)` fills the operands with the elements from `first` on.
template <class T, class Load>
Result add_in_chunks(const Group& group, std::span<const Index> shape, Index chunk,
                     const Options& options, const Load& load) {
  const Index count = std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies{});
  const Index row_size = shape.empty() || count == 0 ? 1 : count / shape[0];
  chunk = std::min(count, std::max<Index>(options.chunk.value_or(chunk) / row_size, 1) * row_size);
  const Operands<WordFor<T>> operands(group, chunk);
  io::SharedOutput output(group, options.output);
  if (output.has_file()) output.create<T>("/sum", shape);

  Result result{.count = count, .start_delays = std::vector<double>(group.size())};
  // Loads the kernel, which would otherwise look like a late start.
  operands.add(chunk);
  if (options.measure_balance) measure_balance(group, [&] { operands.add(chunk); });
  result.seconds = workload::detail::seconds_for(group, [&] {
    for (Index first = 0; first < count; first += chunk, ++result.chunks) {
      const Index size = std::min(chunk, count - first);
      load(operands, first, size);
      const Measurement measured = operands.time_addition(size);
      result.kernel_seconds += measured.seconds();
      result.kernel_bytes += measured.total_bytes();
      std::ranges::transform(result.start_delays, measured.timings, result.start_delays.begin(),
                             [](double longest, const DeviceTiming& timing) {
                               return std::max(longest, timing.start_delay);
                             });
      result.digest += operands.digest(first, size);
      if (output.has_file()) output.write_flat("/sum", first, operands.sum, size);
      if (options.progress) {
        options.progress(static_cast<double>(first + size) / static_cast<double>(count));
      }
    }
    output.finish();
  });
  return result;
}

/// On the host, which has just read the operands, so that the timed kernel is a bare addition.
template <class T>
void count_faults(const std::vector<T>& a, const std::vector<T>& b, Index& overflows,
                  Index& not_finite) {
  for (std::size_t i = 0; i < a.size(); ++i) {
    if constexpr (std::is_integral_v<T>) {
      T sum{};
      if (__builtin_add_overflow(a[i], b[i], &sum)) ++overflows;
    } else if (!std::isfinite(a[i] + b[i])) {
      ++(std::isfinite(a[i]) && std::isfinite(b[i]) ? overflows : not_finite);
    }
  }
}

template <class T>
Result add_datasets_of(const Group& group, const io::Reader& a, const io::Reader& b,
                       const Options& options) {
  const Index chunk =
      std::min(elements_that_fit(group, 0.8, sizeof(T)), host_chunk_bytes / Index{sizeof(T)});
  std::vector<T> left;
  std::vector<T> right;
  Index overflows = 0;
  Index not_finite = 0;
  const auto load = [&](const Operands<WordFor<T>>& operands, Index first, Index size) {
    const auto [begin, end] = own_part(operands.sum, size);
    for (const auto& [reader, values, array] :
         {std::tuple{&a, &left, &operands.a}, std::tuple{&b, &right, &operands.b}}) {
      values->resize(end - begin);
      // Not by rows, because a rank's part may begin and end within one.
      reader->read_flat(first + begin, std::span(*values));
      upload_rows(*array, begin, as_words(std::span(*values)));
    }
    count_faults(left, right, overflows, not_finite);
  };
  Result result = add_in_chunks<T>(group, a.shape(), chunk, options, load);
  result.overflows = static_cast<Index>(workload::detail::sum_over(group.ranks(), overflows));
  result.not_finite = static_cast<Index>(workload::detail::sum_over(group.ranks(), not_finite));
  return result;
}

}  // namespace

void require_addable(const io::Reader& a, const io::Reader& b) {
  const bool are_equal_series = a.is_series() && b.is_series() && a.size() == b.size();
  if (a.shape() != b.shape() && !are_equal_series) {
    throw InputError(fmt::format("{} has the shape ({}) and {} has ({}); they must be equal",
                                 a.name(), fmt::join(a.shape(), ", "), b.name(),
                                 fmt::join(b.shape(), ", ")));
  }
  if (a.element_type() != b.element_type()) {
    throw InputError(fmt::format("{} holds {} and {} holds {}; they must have one type", a.name(),
                                 name_of(a.element_type()), b.name(), name_of(b.element_type())));
  }
}

Result add_datasets(const Group& group, const io::Reader& a, const io::Reader& b,
                    const Options& options) {
  require_addable(a, b);
  return io::visit_type(a.element_type(), [&]<class T>(T /*zero*/) {
    return add_datasets_of<T>(group, a, b, options);
  });
}

Result add_generated(const Group& group, Index count, const Options& options) {
  // On simulated devices a larger chunk would only take the host's memory.
  const Index chunk = group.is_simulated() ? host_chunk_bytes / 4 : count_that_fits(group, 0.8);
  return add_in_chunks<std::uint32_t>(group, {&count, 1}, chunk, options, generate);
}

Index count_that_fits(const Group& group, double share) {
  return elements_that_fit(group, share, sizeof(std::uint32_t));
}

std::vector<Measurement> sweep(const Group& group, Index largest,
                               const ProgressCallback& progress) {
  std::vector<Measurement> measurements;
  for (Index count = std::min<Index>(1 << 20, largest);; count = std::min(2 * count, largest)) {
    const Operands<std::uint32_t> operands(group, count);
    generate(operands, 0, count);
    operands.add(count);
    std::array<Measurement, 3> runs;
    std::ranges::generate(runs, [&] { return operands.time_addition(count); });
    std::ranges::sort(runs, {}, &Measurement::seconds);
    measurements.push_back(runs[1]);
    if (progress) progress(static_cast<double>(count) / static_cast<double>(largest));
    if (count == largest) return measurements;
  }
}

}  // namespace pk::add::detail
