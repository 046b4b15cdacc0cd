#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <mutex>

#include <polykos/support/error.hpp>
#include <polykos/support/shared_library.hpp>
#include <polykos/trace/detail/environment.hpp>
#include <polykos/trace/detail/trace.hpp>
#include <polykos/trace/detail/tracer.hpp>
#include <polykos/trace/location.hpp>

namespace pk::detail {
namespace {

namespace fs = std::filesystem;

struct OpenTrace {
  std::mutex mutex;
  std::weak_ptr<Tracer> tracer;
  /// A trace that the environment asked for lasts as long as the process.
  std::shared_ptr<Tracer> kept;
  pid_t process = 0;
};

// Never destroyed, because a static Runtime may outlive any other static.
OpenTrace& open_trace() {
  static auto* const state = new OpenTrace;
  return *state;
}

std::atomic<bool> has_traced{false};

void close_at_exit() {
  if (open_trace().process != getpid()) return;
  if (const auto tracer = current_tracer()) tracer->close();
}

const TracerLibrary& load_tracer() {
  // A second copy of the library could not share CUPTI with the injected one.
  const fs::path injected = environment_value(injection_variable);
  const auto path = injected.filename() == tracer_name ? injected : find_tracer();
  if (!path) {
    throw DeviceError(
        fmt::format("tracing GPUs needs {}, which a CUDA build with CUPTI makes; set "
                    "POLYKOS_TRACER to its path",
                    tracer_name));
  }
  const SharedLibrary library(*path);
  if (!library.failure().empty())
    throw DeviceError("the tracer does not load: " + library.failure());
  const auto* entry = library.find<const TracerLibrary>(tracer_symbol);
  if (entry == nullptr) {
    throw DeviceError(
        fmt::format("{} is not the tracer of this version of Polykos", path->string()));
  }
  return *entry;
}

std::shared_ptr<Tracer> open_tracer(const TraceTarget& target, bool on_gpus) {
  if (!on_gpus) return std::make_shared<Tracer>(target, false);
  const TracerLibrary& library = load_tracer();
  std::shared_ptr<Tracer> tracer = library.injected();
  if (!tracer) tracer = library.open(target);
  tracer->read_annotations_with(current_annotation);
  return tracer;
}

}  // namespace

TraceRequest request_for(const std::string& path) {
  const std::shared_ptr<Tracer> tracer = current_tracer();
  if (tracer) return {path.empty() || tracer->has_file(trace_path(path)) ? "" : path};
  return {path.empty() ? environment_value("POLYKOS_TRACE") : path, path.empty(),
          !environment_value(trace_folder_variable).empty()};
}

std::shared_ptr<Tracer> open_or_join(const TraceRequest& request,
                                     const std::optional<TraceShare>& share, bool on_gpus) {
  OpenTrace& state = open_trace();
  const std::lock_guard lock(state.mutex);
  std::shared_ptr<Tracer> tracer = state.tracer.lock();
  const TraceTarget target(request.file.empty() ? fs::path() : trace_path(request.file), share);
  if (!tracer) {
    const std::string folder = environment_value(trace_folder_variable);
    if (target.path.empty() && folder.empty()) return nullptr;
    tracer = open_tracer(folder.empty() ? target : TraceFile::unused_name_in(folder), on_gpus);
    state.tracer = tracer;
    state.process = getpid();
    if (request.lasts_to_exit || !folder.empty()) state.kept = tracer;
    if (!has_traced.exchange(true)) std::atexit(close_at_exit);
  }
  if (!target.path.empty()) tracer->add_file(target);
  return tracer;
}

std::shared_ptr<Tracer> current_tracer() {
  if (!has_traced.load(std::memory_order_relaxed)) return nullptr;
  const std::lock_guard lock(open_trace().mutex);
  return open_trace().tracer.lock();
}

IoSpan::IoSpan(std::string_view action, const fs::path& file, std::int64_t bytes)
    : tracer_(current_tracer()), bytes_(bytes) {
  if (!tracer_) return;
  name_ = fmt::format("{} {}", action, file.filename().string());
  start_ = trace_clock();
}

IoSpan::~IoSpan() {
  if (!tracer_) return;
  HostEvent event{"io", name_, start_, trace_clock(), this_thread_number()};
  event.bytes = bytes_;
  tracer_->write(event);
}

}  // namespace pk::detail
