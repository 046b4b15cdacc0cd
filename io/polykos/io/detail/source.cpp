#include <polykos/io/detail/source.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <mutex>

#include <polykos/io/detail/convert.hpp>
#include <polykos/io/detail/shape.hpp>
#include <polykos/io/detail/text.hpp>
#include <polykos/support/error.hpp>
#include <polykos/support/text.hpp>

namespace pk::io::detail {
namespace {

// Deflate shrinks data at most 1032 times, so a larger ratio means values that were never stored.
constexpr double largest_plausible_compression = 4096;
constexpr double most_unbacked_bytes = 0x1p36;
constexpr Index most_elements = Index{1} << 45;

class MemorySource final : public Source {
 public:
  MemorySource(Description about, std::vector<std::byte> values)
      : Source(std::move(about)), values_(std::move(values)) {}

  void read(Interval elements, std::byte* out) const override {
    const std::size_t bytes = size_of(about().type);
    std::memcpy(out, &values_[elements.begin * bytes], elements.size() * bytes);
  }

 private:
  std::vector<std::byte> values_;
};

class ReadAhead final : public Source {
 public:
  ReadAhead(std::unique_ptr<Source> inner, Index band)
      : Source(inner->about()), inner_(std::move(inner)), band_(band) {}

  void read(Interval elements, std::byte* out) const override {
    const std::lock_guard lock(mutex_);
    const std::size_t bytes = size_of(about().type);
    while (!elements.empty()) {
      const Interval window = window_around(elements.begin);
      const Interval part = window.intersection(elements);
      if (part == window) {
        inner_->read(part, out);
      } else {
        hold(window);
        std::memcpy(out, &values_[(part.begin - window.begin) * bytes], part.size() * bytes);
      }
      out += part.size() * bytes;
      elements.begin = part.end;
    }
  }

  void read_block(const Block& block, std::byte* out) const override {
    inner_->read_block(block, out);
  }

  void expect(Interval elements) const override {
    const std::lock_guard lock(mutex_);
    expected_ = elements;
  }

 private:
  Interval window_around(Index element) const {
    constexpr Index window_bytes = Index{256} << 20;
    const Index parts = divide_up(band_ * size_of(about().type), window_bytes);
    const Index length = divide_up(band_, parts);
    const Index band_begin = element / band_ * band_;
    const Index begin = band_begin + (element - band_begin) / length * length;
    const Interval window{begin, std::min({begin + length, band_begin + band_, size()})};
    return expected_.contains({element, element + 1}) ? window.intersection(expected_) : window;
  }

  void hold(Interval window) const {
    if (held_ == window) return;
    held_ = {};
    values_.resize(window.size() * size_of(about().type));
    inner_->read(window, values_.data());
    held_ = window;
  }

  std::unique_ptr<Source> inner_;
  Index band_;
  mutable std::mutex mutex_;
  mutable Interval expected_;
  mutable Interval held_;
  mutable std::vector<std::byte> values_;
};

}  // namespace

Source::Source(Description about) : about_(std::move(about)) {
  if (!is_addressable(about_.shape) || size() > most_elements) {
    throw InputError(fmt::format(
        "{} declares shape {}, which no machine can hold (the limit is 2^45 elements); check how "
        "the file was written",
        about_.name, shape_text(about_.shape)));
  }
  require_backing_beyond(most_unbacked_bytes);
}

Index Source::size() const { return element_count(about_.shape); }

void Source::require_backing_beyond(double bytes) const {
  const Index declared = size() * static_cast<Index>(size_of(about_.type));
  const double plausible = std::max(bytes, largest_plausible_compression * about_.backing_bytes);
  if (static_cast<double>(declared) <= plausible) return;
  throw InputError(fmt::format(
      "{} declares shape {}, {}, but the file has only {:.0f} bytes; check that the data were "
      "written",
      about_.name, shape_text(about_.shape), pk::detail::format_bytes(declared),
      about_.backing_bytes));
}

void Source::read_block(const Block& block, std::byte* out) const {
  for (Index row = 0; row < block.rows; ++row) {
    const Index first = (block.first_row + row) * about_.shape.back() + block.first_column;
    read({first, first + block.columns}, out + row * block.columns * size_of(about_.type));
  }
}

// HDF5's own conversions clamp and round without always saying so.
void Source::read_as(ValueType wanted, Interval elements, std::byte* out) const {
  if (elements.empty()) return;
  const ElementType type = wanted.part;
  if (wanted.is_complex) {
    return read_complex(*this, type, elements.size(), out, [&](const Source& part, std::byte* to) {
      part.read_as(type, elements, to);
    });
  }
  if (type == about_.type) return read(elements, out);
  constexpr Index slab_size = Index{1} << 21;
  std::vector<std::byte> slab(std::min(slab_size, elements.size()) * size_of(about_.type));
  for (Index first = elements.begin; first < elements.end; first += slab_size) {
    const Interval part{first, std::min(first + slab_size, elements.end)};
    read(part, slab.data());
    if (const auto loss = convert_exactly(about_.type, slab.data(), type, out, part.size())) {
      throw InputError(fmt::format(
          "{} holds {} at element {}, which {} cannot hold exactly; read it as {}, or convert the "
          "file",
          about_.name, loss->value, first + loss->position, name_of(type), name_of(about_.type)));
    }
    out += part.size() * size_of(type);
  }
}

std::unique_ptr<Source> source_in_memory(Source::Description about, std::vector<std::byte> values) {
  return std::make_unique<MemorySource>(std::move(about), std::move(values));
}

std::unique_ptr<Source> with_read_ahead(std::unique_ptr<Source> inner, Index band_elements) {
  return std::make_unique<ReadAhead>(std::move(inner), band_elements);
}

}  // namespace pk::io::detail
