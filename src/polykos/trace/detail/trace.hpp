#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

// The process's trace. docs/formats.md describes the file.
namespace pk::detail {

class Tracer;

struct TraceShare;

struct TraceRequest {
  std::string file;  ///< With any %p still in it; empty for none.
  bool lasts_to_exit = false;
  bool wants_folder = false;
};

/// What `path` or the environment asks for, and is not yet done.
TraceRequest request_for(const std::string& path);

/// Opens that trace, or joins the one that is open. Null if there is none. Throws WriteError if the
/// file cannot be written, and DeviceError without CUPTI.
std::shared_ptr<Tracer> open_or_join(const TraceRequest& request,
                                     const std::optional<TraceShare>& share, bool on_gpus);

/// Null if no trace is open.
std::shared_ptr<Tracer> current_tracer();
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

}  // namespace pk::detail
