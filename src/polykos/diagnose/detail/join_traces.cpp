#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include <polykos/diagnose/trace_reader.hpp>
#include <polykos/support/error.hpp>
#include <polykos/support/text.hpp>

namespace pk::diagnose {
namespace {

using OrderedJson = nlohmann::ordered_json;

/// The first line opens the list of events, and the last closes it. A rank's origin is moved to
/// rank 0's clock.
OrderedJson header_of(const std::filesystem::path& file) {
  std::ifstream stream(file);
  std::string line;
  std::getline(stream, line);
  OrderedJson header = OrderedJson::parse(line + "]}").at("otherData");
  while (std::getline(stream, line)) {
    if (!line.starts_with(R"({"ph":"M","name":"rank",)")) continue;
    const OrderedJson rank = OrderedJson::parse(line.substr(0, line.rfind('}') + 1)).at("args");
    header["origin_ns"] =
        header.at("origin_ns").get<std::int64_t>() - rank.at("clock_offset_ns").get<std::int64_t>();
    header["host"] = rank.at("clock");
    header["merged"] = true;
    break;
  }
  return header;
}

std::string restamped(const std::string& line, double shift, std::int64_t process) {
  OrderedJson event = OrderedJson::parse(line);
  event["pid"] = process;
  if (event.contains("ts")) event["ts"] = std::round(event["ts"].get<double>() * 1e3 + shift) / 1e3;
  return printable(event.dump());
}

}  // namespace

void join_traces(const std::vector<std::filesystem::path>& files,
                 const std::function<void(std::string_view)>& write) try {
  std::vector<OrderedJson> headers(files.size());
  std::ranges::transform(files, headers.begin(), header_of);
  const auto origin = [](const OrderedJson& header) {
    return header.at("origin_ns").get<std::int64_t>();
  };
  OrderedJson first = *std::ranges::min_element(headers, {}, origin);
  if (std::ranges::any_of(headers,
                          [](const OrderedJson& header) { return header.contains("merged"); })) {
    first["merged"] = true;
  }
  write(fmt::format(R"({{"otherData":{},"displayTimeUnit":"ns","traceEvents":[)",
                    printable(first.dump())));

  bool is_complete = true;
  std::int64_t dropped = 0;
  std::string_view separator = "\n";
  std::set<std::int64_t> processes;
  for (std::size_t index = 0; index < files.size(); ++index) {
    const auto shift = static_cast<double>(origin(headers[index]) - origin(first));
    // Process numbers repeat between machines.
    const auto own = headers[index].at("pid").get<std::int64_t>();
    const std::int64_t process = processes.contains(own) ? *processes.rbegin() + 1 : own;
    processes.insert(process);
    std::ifstream stream(files[index]);
    std::string line;
    std::getline(stream, line);
    while (std::getline(stream, line) && !line.starts_with(']')) {
      if (line.ends_with(',')) line.pop_back();
      if (line.empty()) continue;
      write(std::exchange(separator, ",\n"));
      write(shift != 0 || process != own ? restamped(line, shift, process) : line);
    }
    const OrderedJson footer = OrderedJson::parse(R"({"":[)" + line).at("metadata");
    is_complete = is_complete && footer.value("complete", false);
    dropped += footer.value("dropped_events", std::int64_t{0});
  }
  write(fmt::format("\n],\"metadata\":{{\"complete\":{},\"dropped_events\":{}}}}}\n", is_complete,
                    dropped));
} catch (const OrderedJson::exception&) {
  throw InputError("a process left a truncated trace, so the traces cannot be joined");
}

}  // namespace pk::diagnose
