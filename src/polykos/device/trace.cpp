#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <mutex>

#include <polykos/backend/trace/tracer.hpp>
#include <polykos/device/trace.hpp>
#include <polykos/error.hpp>

namespace pk::detail {
namespace {

namespace fs = std::filesystem;

constexpr const char* tracer_name = "libpolykos_tracer.so";
constexpr const char* injection_variable = "CUDA_INJECTION64_PATH";
constexpr const char* folder_variable = "POLYKOS_TRACE_DIR";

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

std::shared_ptr<Tracer> current_tracer() {
  if (!has_traced.load(std::memory_order_relaxed)) return nullptr;
  const std::lock_guard lock(open_trace().mutex);
  return open_trace().tracer.lock();
}

void close_at_exit() {
  if (open_trace().process != getpid()) return;
  if (const auto tracer = current_tracer()) tracer->close();
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

const TracerLibrary& load_tracer() {
  // A second copy of the library could not share CUPTI with the injected one.
  const fs::path injected = variable(injection_variable);
  const auto path = injected.filename() == tracer_name ? injected : find_tracer();
  if (!path) {
    throw DeviceError(
        fmt::format("tracing GPUs needs {}, which a CUDA build with CUPTI makes; set "
                    "POLYKOS_TRACER to its path",
                    tracer_name));
  }
  void* library = dlopen(path->c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (library == nullptr) throw DeviceError(fmt::format("the tracer does not load: {}", dlerror()));
  const void* entry = dlsym(library, tracer_symbol);
  if (entry == nullptr) {
    throw DeviceError(
        fmt::format("{} is not the tracer of this version of Polykos", path->string()));
  }
  return *static_cast<const TracerLibrary*>(entry);
}

std::shared_ptr<Tracer> open_tracer(fs::path file, const std::string& folder, bool on_gpus) {
  if (file.empty()) file = TraceFile::unused_name_in(folder);
  if (!on_gpus) return std::make_shared<Tracer>(file, false);
  const TracerLibrary& library = load_tracer();
  std::shared_ptr<Tracer> tracer = library.injected();
  if (!tracer) tracer = library.open(file);
  tracer->read_annotations_with(current_annotation);
  return tracer;
}

}  // namespace

fs::path trace_path(const std::string& path) {
  std::string name = path.empty() ? variable("POLYKOS_TRACE") : path;
  for (std::size_t at = 0; (at = name.find("%p", at)) != std::string::npos;) {
    name.replace(at, 2, std::to_string(getpid()));
  }
  return name;
}

std::shared_ptr<Tracer> start_trace(const std::string& path, bool on_gpus) {
  OpenTrace& state = open_trace();
  const std::lock_guard lock(state.mutex);
  std::shared_ptr<Tracer> tracer = state.tracer.lock();
  const fs::path file = tracer && path.empty() ? fs::path() : trace_path(path);
  if (!tracer) {
    const std::string folder = variable(folder_variable);
    if (file.empty() && folder.empty()) return nullptr;
    tracer = open_tracer(folder.empty() ? file : fs::path(), folder, on_gpus);
    state.tracer = tracer;
    state.process = getpid();
    if (path.empty() || !folder.empty()) state.kept = tracer;
    if (!has_traced.exchange(true)) std::atexit(close_at_exit);
  }
  if (!file.empty()) tracer->add_file(file);
  return tracer;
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

std::optional<fs::path> find_tracer() {
  std::error_code ignored;
  if (const std::string named = variable("POLYKOS_TRACER"); !named.empty()) {
    return fs::absolute(named, ignored);
  }
  const fs::path here = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  for (const fs::path& folder : {here, here.parent_path() / "lib", here.parent_path() / "lib64",
                                 fs::path(POLYKOS_TRACER_FOLDER)}) {
    if (fs::exists(folder / tracer_name, ignored)) return folder / tracer_name;
  }
  return std::nullopt;
}

std::vector<std::pair<std::string, std::string>> trace_environment(const fs::path& folder) {
  std::vector<std::pair<std::string, std::string>> variables;
  variables.emplace_back(folder_variable, fs::absolute(folder));
  if (const auto tracer = find_tracer()) variables.emplace_back(injection_variable, *tracer);
  return variables;
}

}  // namespace pk::detail
