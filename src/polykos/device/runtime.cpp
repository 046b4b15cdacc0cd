#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include <polykos/backend/host/simulated_backend.hpp>
#include <polykos/backend/platform.hpp>
#include <polykos/backend/trace/traced_backend.hpp>
#include <polykos/backend/trace/tracer.hpp>
#include <polykos/device/group_state.hpp>
#include <polykos/device/runtime.hpp>
#include <polykos/device/trace.hpp>
#include <polykos/error.hpp>

namespace pk {
namespace {

GroupOptions take_options(int& argc, char** argv) {
  GroupOptions options;
  int kept = std::min(argc, 1);
  bool past_options = false;
  for (int next = kept; next < argc; ++next) {
    const std::string_view argument = argv[next];
    const std::string_view flag = argument.substr(0, argument.find('='));
    const auto flags = GroupOptions::flags();
    past_options |= argument == "--";
    if (past_options || std::ranges::find(flags, flag, &GroupOptions::Flag::name) == flags.end()) {
      argv[kept++] = argv[next];
    } else if (flag.size() < argument.size()) {
      options.set(flag, argument.substr(flag.size() + 1));
    } else if (++next < argc) {
      options.set(flag, argv[next]);
    } else {
      throw UsageError(fmt::format("{} needs a value", flag));
    }
  }
  if (kept < argc) argv[kept] = nullptr;
  argc = kept;
  return options;
}

// Kokkos opens one GPU as it starts, and that should be one that the user chose.
int first_gpu(const GroupOptions& options) {
  const auto gpus = detail::find_gpus();
  return options.gpus.empty() ? -1 : detail::select_devices(options, gpus).front().gpu;
}

}  // namespace

Runtime::Runtime(GroupOptions defaults) : defaults_(std::move(defaults)) {
  int argc = 0;
  start(argc, nullptr);
}

Runtime::Runtime(int& argc, char** argv) : defaults_(take_options(argc, argv)) {
  start(argc, argv);
}

void Runtime::start(int& argc, char** argv) {
  const int gpu = first_gpu(defaults_);
  tracer_ = detail::start_trace(defaults_.trace, detail::has_cuda());
  const detail::StartSpan span(tracer_.get());
  session_ = detail::start_kokkos(argc, argv, gpu);
}

Group Runtime::devices(int count) const {
  GroupOptions options = defaults_;
  options.devices = count;
  return devices(options);
}

Group Runtime::devices(const GroupOptions& options) const {
  const auto gpus = detail::find_gpus();
  const auto chosen = detail::select_devices(options, gpus);
  const auto tracer = detail::start_trace(options.trace, detail::has_cuda());
  const detail::StartSpan span(tracer.get());
  auto backend =
      gpus.empty() ? detail::make_simulated_backend(session_, static_cast<int>(chosen.size()),
                                                    options.simulated_links, options.schedule_seed)
                   : detail::make_gpu_backend(session_, chosen, options.wait);
  if (tracer) backend = detail::make_traced_backend(tracer, std::move(backend));
  Group group = detail::Internals::make<Group>(
      std::make_shared<detail::GroupState>(session_, std::move(backend), options));
  if (tracer) tracer->describe_group(group.description(), group.size());
  return group;
}

std::string backend_name() { return detail::has_cuda() ? "cuda" : "host"; }

std::string version_text() {
  return fmt::format("Polykos {} ({})", POLYKOS_VERSION, detail::platform_versions());
}

}  // namespace pk
