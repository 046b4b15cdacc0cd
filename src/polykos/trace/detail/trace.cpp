#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <span>

#include <polykos/support/error.hpp>
#include <polykos/trace/detail/rank_trace.hpp>
#include <polykos/trace/detail/trace.hpp>
#include <polykos/trace/detail/tracer.hpp>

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

/// Where the loader looks for this program's libraries. The installed package adds its own folder
/// to the RUNPATH of whatever links it.
std::vector<fs::path> library_folders() {
  const std::unique_ptr<void, int (*)(void*)> program(dlopen(nullptr, RTLD_LAZY), dlclose);
  Dl_serinfo size{};
  if (!program || dlinfo(program.get(), RTLD_DI_SERINFOSIZE, &size) != 0) return {};
  std::vector<Dl_serinfo> buffer(size.dls_size / sizeof(Dl_serinfo) + 1, size);
  if (dlinfo(program.get(), RTLD_DI_SERINFO, buffer.data()) != 0) return {};
  const Dl_serpath* const paths = buffer.front().dls_serpath;
  std::vector<fs::path> folders;
  for (const Dl_serpath& path : std::span(paths, size.dls_cnt)) folders.emplace_back(path.dls_name);
  return folders;
}

std::shared_ptr<Tracer> open_tracer(const TraceTarget& target, bool on_gpus) {
  if (!on_gpus) return std::make_shared<Tracer>(target, false);
  const TracerLibrary& library = load_tracer();
  std::shared_ptr<Tracer> tracer = library.injected();
  if (!tracer) tracer = library.open(target);
  tracer->read_annotations_with(current_annotation);
  return tracer;
}

/// What is asked for and not yet done.
TraceRequest request_for(const std::string& path) {
  const std::shared_ptr<Tracer> tracer = current_tracer();
  if (tracer) return {path.empty() || tracer->has_file(trace_path(path)) ? "" : path};
  return {path.empty() ? variable("POLYKOS_TRACE") : path, path.empty(),
          !variable(folder_variable).empty()};
}

std::shared_ptr<Tracer> open_or_join(const TraceRequest& request,
                                     const std::optional<TraceShare>& share, bool on_gpus) {
  OpenTrace& state = open_trace();
  const std::lock_guard lock(state.mutex);
  std::shared_ptr<Tracer> tracer = state.tracer.lock();
  const TraceTarget target(request.file.empty() ? fs::path() : trace_path(request.file), share);
  if (!tracer) {
    const std::string folder = variable(folder_variable);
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

}  // namespace

std::shared_ptr<Tracer> current_tracer() {
  if (!has_traced.load(std::memory_order_relaxed)) return nullptr;
  const std::lock_guard lock(open_trace().mutex);
  return open_trace().tracer.lock();
}

fs::path trace_path(const std::string& path) {
  std::string name = path.empty() ? variable("POLYKOS_TRACE") : path;
  for (std::size_t at = 0; (at = name.find("%p", at)) != std::string::npos;) {
    name.replace(at, 2, std::to_string(getpid()));
  }
  return name;
}

std::shared_ptr<Tracer> start_trace(const std::string& path, bool on_gpus, const Ranks& all) {
  if (all.size() == 1) return open_or_join(request_for(path), {}, on_gpus);
  // So that the caller's count of messages stays its own.
  const Ranks ranks = all.duplicate();
  const TraceRequest request = agree_on(ranks, request_for(path));
  if (request.file.empty() && !request.wants_folder) return current_tracer();
  const TraceRank place = locate(ranks);
  std::optional<TraceShare> share;
  if (!request.file.empty() && request.file.find("%p") == std::string::npos) {
    share = share_file(ranks, place, request.file, on_gpus);
  }
  std::shared_ptr<Tracer> tracer;
  write_together(ranks, [&] { tracer = open_or_join(request, share, on_gpus); });
  if (tracer) tracer->describe_rank(place);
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
  std::vector<fs::path> folders = library_folders();
  folders.insert(folders.begin(), {here, here.parent_path() / "lib", here.parent_path() / "lib64"});
  folders.emplace_back(POLYKOS_TRACER_FOLDER);
  for (const fs::path& folder : folders) {
    const fs::path tracer = folder / tracer_name;
    if (fs::exists(tracer, ignored)) return fs::absolute(tracer, ignored);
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
