#pragma once

#include <cmath>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <polykos/io/block.hpp>
#include <polykos/io/element_type.hpp>
#include <polykos/io/location.hpp>
#include <polykos/io/sparse.hpp>
#include <polykos/support/index.hpp>

namespace pk::io::detail {

using pk::detail::Interval;

/// Numbers in C order, from a file of any format. Any thread may read them.
class Source {
 public:
  struct Description {
    Location location;
    std::string name;  ///< For messages.
    std::vector<Index> shape;
    ElementType type = ElementType::float64;
    /// The size of the file, where the shape is only the file's own claim.
    double backing_bytes = HUGE_VAL;
    /// Whether several threads read faster than one.
    bool reads_in_parallel = false;
  };

  /// Throws InputError for a shape that no machine can hold, or that is far beyond the file's size.
  explicit Source(Description about);
  virtual ~Source() = default;

  const Description& about() const { return about_; }
  Index size() const;
  /// Throws InputError if the values take more than `bytes`, and the file is too small for them.
  void require_backing_beyond(double bytes) const;

  /// In the source's own type. The elements lie inside it, and there is at least one.
  virtual void read(Interval elements, std::byte* out) const = 0;
  /// The same for a block of a source of rank 2.
  virtual void read_block(const Block& block, std::byte* out) const;
  /// A hint that the coming reads lie in these elements, so that no others are read ahead.
  virtual void expect(Interval /*elements*/) const {}
  /// Converts. Throws InputError for a value that `wanted` cannot hold exactly.
  void read_as(ValueType wanted, Interval elements, std::byte* out) const;

  /// Complex numbers are read through these, and refuse `read`.
  virtual const Source& real_part() const { return *this; }
  virtual const Source* imaginary_part() const { return nullptr; }

 private:
  Description about_;
};

/// Complex numbers from two sources of one shape and type.
std::unique_ptr<Source> complex_source(const Location& location, std::unique_ptr<Source> real,
                                       std::unique_ptr<Source> imaginary);

/// Fills `out` with `count` pairs of `type`, from what `read_part` gives for each part.
void read_complex(const Source& source, ElementType type, Index count, void* out,
                  const std::function<void(const Source&, std::byte*)>& read_part);

/// A sparse matrix with its zeros filled in, as it is read.
std::unique_ptr<Source> dense_source(const Location& location, CsrMatrix matrix);

std::unique_ptr<Source> source_in_memory(Source::Description about, std::vector<std::byte> values);

/// Reads `inner` in windows of whole bands, or equal parts of one, and keeps the last window.
/// Reading in order then unpacks a compressed chunk once, however small the reads are.
std::unique_ptr<Source> with_read_ahead(std::unique_ptr<Source> inner, Index band_elements);

}  // namespace pk::io::detail
