#pragma once

#include <span>
#include <string>
#include <string_view>

#include <polykos/io/hdf5/output_calls.hpp>
#include <polykos/io/writer.hpp>

namespace pk::io::detail {

/// For those who write a Writer's values themselves, at their offsets in its file.
struct WriterAccess {
  /// Until a matching `end_sharing`, the writer refuses to commit.
  static OpenedFile begin_sharing(Writer& writer, bool needs_name);
  static void end_sharing(Writer& writer);

  /// Creates a dataset, and returns the offset of its values.
  static Index reserve(Writer& writer, std::string_view dataset, ValueType type,
                       std::span<const Index> shape);
  static void close(Writer& writer, std::string_view dataset);
  /// Brings the file up to date, if another HDF5 can then open it for writing without changing its
  /// structure. That is so for one that began empty.
  static bool flush_for_others(Writer& writer);
};

/// For a write to a dataset that is missing, or has another type.
[[noreturn]] void throw_not_created(const std::string& described, ValueType type);

}  // namespace pk::io::detail
