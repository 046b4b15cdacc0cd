#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pk {
class Ranks;
}

// The process's trace. docs/tracing.md describes the file.
namespace pk::detail {

class Tracer;

/// Opens the trace that `path` or the environment asks for, or joins the one that is open. Null if
/// there is none. Throws WriteError if the file cannot be written, and DeviceError without CUPTI.
/// All the ranks call it together, and write one file.
std::shared_ptr<Tracer> start_trace(const std::string& path, bool on_gpus, const Ranks& all);
/// Null if no trace is open.
std::shared_ptr<Tracer> current_tracer();
/// The file that `start_trace(path)` would write, POLYKOS_TRACE_DIR aside; empty for none.
std::filesystem::path trace_path(const std::string& path);

/// Records its own lifetime as file I/O of this thread. With no trace open it does nothing.
class IoSpan {
 public:
  /// The event's name is the action and the file's name, as in "read plate.h5".
  IoSpan(std::string_view action, const std::filesystem::path& file, std::int64_t bytes = 0);
  ~IoSpan();
  IoSpan(const IoSpan&) = delete;
  IoSpan& operator=(const IoSpan&) = delete;

  void add_bytes(std::int64_t bytes) { bytes_ += bytes; }

 private:
  std::shared_ptr<Tracer> tracer_;
  std::string name_;
  std::int64_t start_ = 0;
  std::int64_t bytes_;
};

/// The library that records CUDA programs. A host build has none.
std::optional<std::filesystem::path> find_tracer();
/// The variables that make a program and its children each leave a trace in `folder`.
std::vector<std::pair<std::string, std::string>> trace_environment(
    const std::filesystem::path& folder);

}  // namespace pk::detail
