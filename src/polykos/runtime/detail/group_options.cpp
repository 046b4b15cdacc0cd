#include <fmt/format.h>

#include <array>

#include <polykos/runtime/group_options.hpp>
#include <polykos/support/error.hpp>
#include <polykos/support/text.hpp>

namespace pk {
namespace {

constexpr std::array<GroupOptions::Flag, 8> known_flags{{
    {"--devices", "N",
     "How many devices, on each MPI rank (default: POLYKOS_DEVICES, else one per GPU)"},
    {"--gpus", "LIST", "Which GPUs, by index or UUID"},
    {"--slice-sms", "K[,K...]", "Make each device a slice of K SMs"},
    {"--balance", "even|measured|W,W,...", "How arrays are split"},
    {"--route", "auto|peer|staged|zero-copy", "How bytes cross devices"},
    {"--wait", "auto|spin|yield|block", "How the host waits for a GPU"},
    {"--schedule-seed", "S", "Simulated devices: the order of work"},
    {"--trace", "FILE.json", "Write a timeline that Perfetto opens (default: POLYKOS_TRACE)"},
}};

Route parse_route(std::string_view text) {
  for (const Route route : {Route::automatic, Route::peer, Route::staged, Route::zero_copy}) {
    if (name_of(route) == text) return route;
  }
  throw UsageError(fmt::format("there is no route '{}'; {}", text,
                               suggestion(text, {"auto", "peer", "staged", "zero-copy"},
                                          "use auto, peer, staged or zero-copy")));
}

Wait parse_wait(std::string_view text) {
  if (text == "auto") return Wait::automatic;
  if (text == "spin") return Wait::spin;
  if (text == "yield") return Wait::yield;
  if (text == "block") return Wait::block;
  throw UsageError(fmt::format(
      "there is no way to wait called '{}'; {}", text,
      suggestion(text, {"auto", "spin", "yield", "block"}, "use auto, spin, yield or block")));
}

std::vector<double> parse_weights(std::string_view text) {
  if (const std::string meant = suggestion(text, {"even", "measured"}, ""); !meant.empty()) {
    throw UsageError(fmt::format("there is no balance '{}'; {}", text, meant));
  }
  std::vector<double> weights;
  for (const std::string& item : detail::split_list(text)) {
    weights.push_back(
        parse_real("--balance is 'even', 'measured' or a list of weights, and each", item));
  }
  return weights;
}

}  // namespace

std::string_view name_of(Route route) {
  constexpr std::array<std::string_view, 5> names{"auto", "peer", "staged", "zero-copy", "mpi"};
  return names.at(static_cast<std::size_t>(route));
}

std::span<const GroupOptions::Flag> GroupOptions::flags() { return known_flags; }

void GroupOptions::set(std::string_view flag, std::string_view value) {
  if (flag == "--devices") {
    devices = static_cast<int>(parse_integer(flag, value, 1, max_devices));
  } else if (flag == "--gpus") {
    gpus = detail::split_list(value);
  } else if (flag == "--slice-sms") {
    slice_sms.clear();
    for (const std::string& item : detail::split_list(value)) {
      slice_sms.push_back(static_cast<int>(parse_integer(flag, item, 1, 4096)));
    }
  } else if (flag == "--balance") {
    balance.clear();
    measure_balance = value == "measured";
    if (value != "even" && !measure_balance) balance = parse_weights(value);
  } else if (flag == "--route") {
    route = parse_route(value);
  } else if (flag == "--wait") {
    wait = parse_wait(value);
  } else if (flag == "--schedule-seed") {
    schedule_seed = parse_seed(flag, value);
  } else if (flag == "--trace") {
    if (value.empty()) throw UsageError("--trace needs a file name");
    trace = value;
  } else {
    throw UsageError(fmt::format("'{}' is not a device option", flag));
  }
}

}  // namespace pk
