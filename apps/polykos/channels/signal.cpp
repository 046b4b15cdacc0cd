#include <polykos/channels/convert.hpp>
#include <polykos/channels/signal.hpp>
#include <polykos/workload/digest.hpp>

namespace pk::channels::detail {

Signal::Signal(const io::Reader& reader, std::optional<Index> time_axis)
    : reader_(reader),
      form_{reader.name(),
            {reader.element_type() == io::ElementType::float32, reader.is_complex()}} {
  const std::size_t rank = shape().size();
  if (rank != 1 && rank != 2) {
    throw InputError(
        fmt::format("{} has rank {}; name one channel, or channels x samples", form_.name, rank));
  }
  form_.samples = reader.size();
  if (rank == 1 || (!time_axis && reader.is_series())) return;
  form_.is_time_first = time_axis == 0;
  form_.channels = form_.is_time_first ? shape().back() : shape().front();
  form_.samples = form_.is_time_first ? shape().front() : shape().back();
}

template <class T>
void Signal::read(const io::Block& part, std::vector<T>& samples) const {
  read_converted(form_, reader_.element_type(), part, samples, [&](auto stored) {
    reader_.read_block(form_.is_time_first ? transposed(part) : part, stored);
  });
}

template <class T>
std::uint64_t Signal::digest(Rows channels) const {
  constexpr Index at_once = Index{1} << 20;
  const Index samples = form_.samples;
  if (samples == 0 || channels.end == channels.begin) return 0;
  // A file is read fastest along its own rows.
  const Index rows = form_.is_time_first ? std::min(channels.end - channels.begin, at_once)
                                         : std::max<Index>(at_once / samples, 1);
  const Index columns = at_once / rows;
  std::uint64_t sum = 0;
  std::vector<T> values;
  for (Index row = channels.begin; row < channels.end; row += rows) {
    for (Index column = 0; column < samples; column += columns) {
      const io::Block part{row, std::min(rows, channels.end - row), column,
                           std::min(columns, samples - column)};
      read(part, values);
      for (Index k = 0; k < part.rows; ++k) {
        Index position = ((row + k) * samples + column) * part_count<T>;
        for (const auto value :
             parts_of<T>(std::span(values).subspan(k * part.columns, part.columns))) {
          sum += workload::detail::digest_term(position++, value);
        }
      }
    }
  }
  return sum;
}

template void Signal::read(const io::Block&, std::vector<float>&) const;
template void Signal::read(const io::Block&, std::vector<double>&) const;
template void Signal::read(const io::Block&, std::vector<std::complex<float>>&) const;
template void Signal::read(const io::Block&, std::vector<std::complex<double>>&) const;
template std::uint64_t Signal::digest<float>(Rows) const;
template std::uint64_t Signal::digest<double>(Rows) const;
template std::uint64_t Signal::digest<std::complex<float>>(Rows) const;
template std::uint64_t Signal::digest<std::complex<double>>(Rows) const;

}  // namespace pk::channels::detail
