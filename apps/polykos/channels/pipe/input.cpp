#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstring>
#include <system_error>

#include <polykos/channels/convert.hpp>
#include <polykos/channels/pipe/input.hpp>
#include <polykos/io/text_file.hpp>
#include <polykos/support/text.hpp>
#include <polykos/workload/digest.hpp>

namespace pk::channels::detail {
namespace {

constexpr std::string_view blanks = " \t\r";

io::ElementType part_type_of(const std::string& dtype) {
  if (dtype == "complex64") return io::ElementType::float32;
  if (dtype == "complex128") return io::ElementType::float64;
  std::vector<std::string> names;
  for (int k = 0; k <= static_cast<int>(io::ElementType::float64); ++k) {
    const auto type = static_cast<io::ElementType>(k);
    if (names.emplace_back(name_of(type)) == dtype) return type;
  }
  names.insert(names.end(), {"complex64", "complex128"});
  throw UsageError(fmt::format("there is no dtype '{}'; use {}", dtype, fmt::join(names, ", ")));
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

io::Separator separator_of(std::string_view line, bool has_decimal_comma) {
  using io::Separator;
  for (const Separator known : {Separator::semicolon, Separator::tab, Separator::comma}) {
    if (known == Separator::comma && has_decimal_comma) continue;
    if (trimmed(line).find(static_cast<char>(known)) != std::string_view::npos) return known;
  }
  return Separator::blanks;
}

std::vector<std::string_view> cells_of(std::string_view line, io::Separator separator) {
  const bool has_blanks = separator == io::Separator::blanks;
  std::vector<std::string_view> cells;
  while (true) {
    if (has_blanks) line = trimmed(line);
    const std::size_t end =
        has_blanks ? line.find_first_of(blanks) : line.find(static_cast<char>(separator));
    cells.push_back(trimmed(line.substr(0, end)));
    if (end == std::string_view::npos) return cells;
    line.remove_prefix(end + 1);
  }
}

std::optional<double> number_in(std::string_view cell, bool has_decimal_comma) {
  if (cell.empty()) return std::numeric_limits<double>::quiet_NaN();
  std::string text(cell.substr(cell.starts_with('+') ? 1 : 0));
  if (has_decimal_comma) std::ranges::replace(text, ',', '.');
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace

PipeInput::PipeInput(PipeFormat format)
    : format_(std::move(format)), form_{.name = "standard input", .is_time_first = true} {
  if (isatty(STDIN_FILENO) != 0) {
    throw UsageError("standard input is a terminal; pipe the samples in, or name a file");
  }
  if (!is_text()) {
    stored_type_ = part_type_of(format_.dtype);
    form_.type = {stored_type_ == io::ElementType::float32, format_.dtype.starts_with("complex")};
    sample_bytes_ = static_cast<Index>(size_of(stored_type_)) * (form_.type.is_complex ? 2 : 1);
  }
  while (is_text() && !format_.channels && !has_ended_) receive(-1);
  at_hand_.rows = form_.channels = format_.channels.value_or(1);
}

bool PipeInput::receive(int milliseconds) {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  if (poll(&input, 1, milliseconds) <= 0) return false;
  std::array<char, 65536> buffer;
  const ssize_t size = ::read(STDIN_FILENO, buffer.data(), buffer.size());
  if (size < 0) {
    if (errno == EINTR || errno == EAGAIN) return false;
    throw InputError(
        fmt::format("standard input cannot be read ({})", std::generic_category().message(errno)));
  }
  has_ended_ = size == 0;
  const std::string_view received(buffer.data(), size);
  if (is_text()) {
    add_text(has_ended_ ? "\n" : received);
  } else {
    frames_ += received;
  }
  return true;
}

void PipeInput::add_text(std::string_view text) {
  const auto is_binary = [](unsigned char byte) {
    return byte < '\t' || (byte > '\r' && byte < ' ');
  };
  if (std::ranges::any_of(text, is_binary) ||
      unfinished_line_.size() > io::TextFile::longest_line) {
    throw InputError(
        "standard input is not lines of text; for raw samples give --dtype and --channels, and "
        "give an HDF5 file by its name");
  }
  for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    add_line(unfinished_line_ += text.substr(0, end));
    unfinished_line_.clear();
    text.remove_prefix(end + 1);
  }
  unfinished_line_ += text;
}

void PipeInput::add_line(std::string_view line) {
  using Kind = io::Header::Kind;
  io::ReadOptions& options = format_.text;
  if (++lines_ == 1 && line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
  if (options.header && options.header->kind == Kind::lines && lines_ <= options.header->last_line)
    return;
  line = line.substr(0, line.find('#'));
  if (trimmed(line).empty()) return;
  const bool has_comma = options.decimal == io::DecimalMark::comma;
  if (!options.separator) options.separator = separator_of(line, has_comma);
  const std::vector<std::string_view> cells = cells_of(line, *options.separator);
  if (!std::exchange(has_had_row_, true)) {
    const auto is_number = [&](std::string_view cell) {
      return number_in(cell, has_comma).has_value();
    };
    if (options.header ? options.header->kind == Kind::first_row
                       : std::ranges::none_of(cells, is_number))
      return;
  }
  if (!format_.channels) format_.channels = std::ssize(cells);
  if (std::ssize(cells) != *format_.channels) {
    fail_at_line(fmt::format("it has {} values, not {}; give one for each channel on every line",
                             cells.size(), *format_.channels));
  }
  for (const std::string_view cell : cells) {
    const std::optional<double> number = number_in(cell, has_comma);
    if (!number) fail_at_line(io::TextFile::quote(cell) + " is not a number");
    frames_.append(reinterpret_cast<const char*>(&*number), sizeof(double));
  }
}

void PipeInput::fail_at_line(const std::string& cause) const {
  throw InputError(fmt::format("standard input, line {}: {}", lines_, cause));
}

void PipeInput::advance(Index unit, Index most, const std::function<bool()>& should_stop) {
  constexpr int patience_in_milliseconds = 50;
  frames_.erase(0, at_hand_.columns * frame_bytes());
  at_hand_.first_column += std::exchange(at_hand_.columns, 0);
  const auto count = [&] { return std::ssize(frames_) / frame_bytes(); };
  while (!has_ended_ && count() < most && !should_stop()) {
    const bool has_enough = count() >= unit;
    if (!receive(has_enough ? 0 : patience_in_milliseconds) && has_enough) break;
  }
  // The signal that stops this process may have stopped the sender too, anywhere in a frame.
  if (should_stop()) return;
  if (has_ended_ && count() < unit) {
    if (const Index rest = std::ssize(frames_) % frame_bytes(); rest != 0) {
      throw InputError(
          fmt::format("standard input ends {} bytes into frame {}, which needs {}; check --dtype "
                      "and --channels",
                      rest, at_hand_.first_column + count(), frame_bytes()));
    }
  }
  at_hand_.columns = count() < unit ? count() : std::min(count(), most) / unit * unit;
  form_.samples = at_hand_.first_column + at_hand_.columns;
}

std::uint64_t PipeInput::digest() const {
  const auto size = static_cast<Index>(size_of(stored_type_));
  Index position = at_hand_.first_column * frame_bytes() / size;
  std::uint64_t sum = 0;
  for (Index offset = 0; offset < at_hand_.columns * frame_bytes(); offset += size) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &frames_[offset], size);
    sum += workload::detail::digest_term(position++, bits);
  }
  return sum;
}

template <class T>
void PipeInput::read(const io::Block& part, std::vector<T>& samples) const {
  read_converted(form_, stored_type_, part, samples, [&](auto stored) {
    const Index size = part.rows * sample_bytes_;
    for (Index frame = 0; frame < part.columns; ++frame) {
      std::memcpy(std::as_writable_bytes(stored).data() + frame * size,
                  &frames_[frame * frame_bytes() + part.first_row * sample_bytes_], size);
    }
  });
}

template void PipeInput::read(const io::Block&, std::vector<float>&) const;
template void PipeInput::read(const io::Block&, std::vector<double>&) const;
template void PipeInput::read(const io::Block&, std::vector<std::complex<float>>&) const;
template void PipeInput::read(const io::Block&, std::vector<std::complex<double>>&) const;

}  // namespace pk::channels::detail
