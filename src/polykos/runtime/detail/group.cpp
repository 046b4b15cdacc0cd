#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>
#include <utility>

#include <polykos/backend/host/placement.hpp>
#include <polykos/runtime/detail/group_state.hpp>
#include <polykos/runtime/group.hpp>
#include <polykos/support/error.hpp>

namespace pk {
namespace {

std::string count_of(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

detail::GroupState& present(const std::shared_ptr<detail::GroupState>& state) {
  if (state) return *state;
  throw UsageError(
      "this group has been moved from, or is used inside a kernel; capture its size() or whatever "
      "else the kernel needs as a plain value");
}

}  // namespace

Group::Group(std::shared_ptr<detail::GroupState> state) : state_(std::move(state)) {}

int Group::size() const { return present(state_).size(); }
const DeviceInfo& Group::info(DeviceId device) const { return present(state_).info(device); }
const Ranks& Group::ranks() const { return present(state_).ranks(); }
bool Group::is_simulated() const { return present(state_).is_simulated(); }
const Counters& Group::counters() const { return present(state_).executor().counters(); }
const std::vector<double>& Group::balance() const { return present(state_).options().balance; }
void Group::set_balance(std::vector<double> weights) const {
  present(state_).set_balance(std::move(weights));
}

std::vector<DeviceId> Group::local_devices() const { return present(state_).local_ids(); }

std::string Group::description() const {
  const std::string spread =
      ranks().size() > 1 ? fmt::format(", in {} MPI ranks", ranks().size()) : "";
  if (is_simulated()) return count_of(size(), "simulated device") + " on the CPU (no GPU)" + spread;
  std::set<std::string> gpus;
  std::set<int> sms;
  std::set<std::string> names;
  for (const DeviceId device : present(state_).ids()) {
    gpus.insert(info(device).uuid);
    sms.insert(info(device).sms);
    names.insert(info(device).name);
  }
  const std::string devices =
      info({}).kind == DeviceKind::slice
          ? fmt::format("{} of {} SMs", count_of(size(), "slice"), fmt::join(sms, " and "))
          : count_of(size(), "device");
  return fmt::format("{} on {} ({}){}", devices, count_of(gpus.size(), "GPU"),
                     fmt::join(names, ", "), spread);
}

Index Group::free_memory(DeviceId device) const {
  present(state_).require_local(device, "free_memory");
  return static_cast<Index>(present(state_).executor().backend().free_memory({device}));
}

Route Group::route(DeviceId first, DeviceId second) const {
  info(first);
  info(second);
  return present(state_).router().route(first, second);
}

Group Group::subgroup(const std::vector<DeviceId>& devices) const {
  if (devices.empty() || devices.size() > max_devices) {
    throw UsageError(
        fmt::format("a sub-group has from 1 to {} devices, not {}", max_devices, devices.size()));
  }
  for (const DeviceId device : devices) present(state_).require_local(device, "subgroup");
  GroupOptions options = present(state_).options();
  options.balance.clear();
  options.ranks.reset();
  detail::Executor& executor = present(state_).executor();
  return Group(std::make_shared<detail::GroupState>(
      executor.session(), executor.backend().share(devices), std::move(options)));
}

void Group::place_this_thread(DeviceId device) const {
  present(state_).require_local(device, "place_this_thread");
  detail::bind_this_thread(detail::cpus_near(info(device).pci_address));
}

void Group::fence() const {
  present(state_).require_outside_step("makes the host wait with fence()");
  present(state_).await_all();
  ranks().barrier();
}

}  // namespace pk
