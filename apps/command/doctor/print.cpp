#include "command/doctor/print.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <polykos/support/text.hpp>

namespace pk::command {
namespace {

using namespace diagnose;

Report::Value known(const std::optional<int>& value) {
  return value ? Report::Value{Index{*value}} : Report::Value{};
}

std::string route_text(Route route) { return std::string(name_of(route)); }

template <class Item, class ToRow>
std::vector<Report> rows_of(const std::vector<Item>& items, const ToRow& to_row) {
  std::vector<Report> rows(items.size());
  std::ranges::transform(items, rows.begin(), to_row);
  return rows;
}

Report identity_of(const SurveyedDevice& device, Index index) {
  return {{"device", index},
          {"gpu", Index{device.info.gpu}},
          {"name", device.info.name},
          {"sms", Index{device.info.sms}},
          {"architecture", fmt::format("sm_{}", device.architecture)},
          {"pci_address", device.info.pci_address},
          {"numa_node", known(device.place.numa_node)},
          {"cpus", ranges_text(device.place.cpus)}};
}

Report bandwidth_of(const SurveyedDevice& device, const std::string& suffix) {
  const auto figure = [&](double HostBandwidth::*which) {
    return device.bandwidth ? Report::Value{rounded(*device.bandwidth.*which)} : Report::Value{};
  };
  return {{"pinned_to_device" + suffix, figure(&HostBandwidth::pinned_to_device)},
          {"pinned_to_host" + suffix, figure(&HostBandwidth::pinned_to_host)},
          {"pageable_to_device" + suffix, figure(&HostBandwidth::pageable_to_device)},
          {"pageable_to_host" + suffix, figure(&HostBandwidth::pageable_to_host)}};
}

Report link_for_json(const Link& link) {
  const auto route_row = [](const RouteSpeed& speed) {
    return Report{{"route", route_text(speed.route)},
                  {"gb_per_s", rounded(speed.gb_per_s)},
                  {"latency_s", rounded(speed.latency_seconds)}};
  };
  return {{"first", Index{link.first}},
          {"second", Index{link.second}},
          {"peer_offered", link.is_peer_offered},
          {"peer_delivers", link.is_peer_offered ? link.does_peer_deliver : Report::Value{}},
          {"auto_route", route_text(link.chosen)},
          {"routes", rows_of(link.speeds, route_row)}};
}

Report link_for_text(const Link& link) {
  Report row{{"devices", fmt::format("{} and {}", link.first, link.second)},
             {"peer_offered", link.is_peer_offered},
             {"right_bytes", link.is_peer_offered ? link.does_peer_deliver : Report::Value{}}};
  for (const Route route : {Route::peer, Route::staged, Route::zero_copy}) {
    const auto speed = std::ranges::find(link.speeds, route, &RouteSpeed::route);
    row.add(route_text(route), speed == link.speeds.end()
                                   ? "-"
                                   : fmt::format("{:.1f} GB/s, {:.1f} us", speed->gb_per_s,
                                                 speed->latency_seconds * 1e6));
  }
  row.add("auto_takes", route_text(link.chosen));
  return row;
}

Report launch_row(const LaunchRate& rate) {
  return {{"threads", Index{rate.threads}}, {"launches_per_s", rounded(rate.per_second)}};
}

std::string section(std::string_view title, const std::vector<Report>& rows) {
  return rows.empty() ? "" : fmt::format("{}\n{}\n", title, table_of(rows));
}

bool shares_a_gpu(const Machine& machine, const Link& link) {
  return machine.devices[link.first].info.gpu == machine.devices[link.second].info.gpu;
}

}  // namespace

Report doctor_report(const Machine& machine) {
  std::vector<Report> devices;
  for (const SurveyedDevice& device : machine.devices) {
    Report row = identity_of(device, std::ssize(devices));
    row.add({{"uuid", device.info.uuid},
             {"iommu", device.place.has_iommu},
             {"busy_percent", known(device.load.busy_percent)},
             {"other_processes", known(device.load.processes)}});
    row.add(bandwidth_of(device, "_gb_per_s"));
    devices.push_back(std::move(row));
  }
  const auto link_row = [&](const Link& link) {
    Report row = link_for_json(link);
    row.add("same_gpu", shares_a_gpu(machine, link));
    return row;
  };
  const auto finding_row = [](const Warning& warning) {
    return Report{{"cause", warning.cause}, {"evidence", warning.evidence}, {"fix", warning.fix}};
  };
  return {{"cpus", ranges_text(machine.cpus)},
          {"cpu_quota", machine.cpu_quota ? *machine.cpu_quota : Report::Value{}},
          {"devices", devices},
          {"links", rows_of(machine.links, link_row)},
          {"launch_rates", rows_of(machine.launch_rates, launch_row)},
          {"findings", rows_of(examine(machine), finding_row)}};
}

std::string doctor_text(const Machine& machine) {
  std::vector<Report> devices;
  std::vector<Report> bandwidths;
  for (const SurveyedDevice& device : machine.devices) {
    if (device.bandwidth) {
      bandwidths.push_back({{"device", std::ssize(devices)}});
      bandwidths.back().add(bandwidth_of(device, ""));
    }
    devices.push_back(identity_of(device, std::ssize(devices)));
  }
  const bool has_inner_links = std::ranges::any_of(
      machine.links, [&](const Link& link) { return shares_a_gpu(machine, link); });
  std::string text =
      fmt::format("CPUs that this process may use: {}\n\n", ranges_text(machine.cpus));
  text += section("Devices", devices);
  text += section("Host copies, GB/s", bandwidths);
  text +=
      section(has_inner_links ? "Pairs (devices on one GPU have no link between them)" : "Pairs",
              rows_of(machine.links, link_for_text));
  text += section("Launch rate", rows_of(machine.launch_rates, launch_row));
  const std::vector<Warning> warnings = examine(machine);
  for (const Warning& warning : warnings) {
    text += fmt::format("{}: {}\n  What to do: {}\n", warning.cause, printable(warning.evidence),
                        warning.fix);
  }
  return warnings.empty() ? text + "Nothing to warn of.\n" : text;
}

}  // namespace pk::command
