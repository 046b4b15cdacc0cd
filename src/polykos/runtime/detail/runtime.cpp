#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include <polykos/backend/detail/platform.hpp>
#include <polykos/backend/detail/traced_backend.hpp>
#include <polykos/backend/host/simulated_backend.hpp>
#include <polykos/comm/detail/rank_trace.hpp>
#include <polykos/runtime/detail/default_group.hpp>
#include <polykos/runtime/detail/direct_messages.hpp>
#include <polykos/runtime/detail/group_state.hpp>
#include <polykos/runtime/detail/rank_devices.hpp>
#include <polykos/runtime/runtime.hpp>
#include <polykos/support/error.hpp>
#include <polykos/trace/detail/trace_writer.hpp>
#include <polykos/trace/detail/tracer.hpp>
#include <polykos/version.hpp>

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

std::vector<DeviceInfo> devices_of_rank(GroupOptions options, const Ranks& ranks) {
  auto gpus = detail::find_gpus();
  if (ranks.size() > 1 && !gpus.empty()) {
    gpus = detail::own_gpus(ranks, detail::named_gpus(options, gpus));
    options.gpus.clear();
  }
  return detail::select_devices(options, gpus);
}

// Kokkos opens one GPU as it starts, and that should be one that this process will use.
int first_gpu(const GroupOptions& options, const Ranks& ranks) {
  const bool has_gpus = !detail::find_gpus().empty();
  if (options.gpus.empty() && (ranks.size() == 1 || !has_gpus)) return -1;
  return devices_of_rank(options, ranks).front().gpu;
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
  ranks_ = defaults_.ranks ? *defaults_.ranks : Ranks::world();
  const int gpu = first_gpu(defaults_, ranks_);
  tracer_ = detail::start_trace(defaults_.trace, detail::has_cuda(), ranks_);
  const detail::StartSpan span(tracer_.get());
  session_ = detail::start_kokkos(argc, argv, gpu);
  default_group_ = detail::offer_default_group(*this);
}

Group Runtime::devices(int count) const {
  GroupOptions options = defaults_;
  options.devices = count;
  return devices(options);
}

Group Runtime::devices(const GroupOptions& options) const {
  if (options.route == Route::mpi) throw UsageError("the route 'mpi' cannot be asked for");
  const Ranks ranks = options.ranks.value_or(ranks_).duplicate();
  const auto chosen = devices_of_rank(options, ranks);
  const auto tracer = detail::start_trace(options.trace, detail::has_cuda(), ranks);
  const detail::StartSpan span(tracer.get());
  auto backend = !detail::has_cuda() ? detail::make_simulated_backend(
                                           session_, static_cast<int>(chosen.size()),
                                           options.simulated_links, options.schedule_seed)
                                     : detail::make_gpu_backend(session_, chosen, options.wait);
  if (tracer) backend = detail::make_traced_backend(tracer, std::move(backend));
  Group group = detail::Internals::make<Group>(
      std::make_shared<detail::GroupState>(session_, std::move(backend), options, ranks));
  if (ranks.size() > 1) {
    detail::choose_route_between_ranks(*detail::Internals::state(group), detail::host_name(),
                                       detail::find_gpus());
  }
  if (tracer) tracer->describe_group(group.description(), group.size());
  return group;
}

std::string backend_name() { return detail::has_cuda() ? "cuda" : "host"; }

std::string version_text() {
  return fmt::format("Polykos {}.{}.{} ({})", POLYKOS_VERSION_MAJOR, POLYKOS_VERSION_MINOR,
                     POLYKOS_VERSION_PATCH, detail::platform_versions());
}

}  // namespace pk
