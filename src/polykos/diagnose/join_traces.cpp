#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include <polykos/diagnose/trace_reader.hpp>
#include <polykos/error.hpp>

namespace pk::diagnose {
namespace {

using Json = nlohmann::ordered_json;

/// The first line opens the list of events, and the last closes it.
Json header_of(const std::filesystem::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return Json::parse(line + "]}").at("otherData");
}

}  // namespace

void join_traces(const std::vector<std::filesystem::path>& files,
                 const std::function<void(std::string_view)>& write) try {
  std::vector<Json> headers(files.size());
  std::ranges::transform(files, headers.begin(), header_of);
  const auto origin = [](const Json& header) { return header.at("origin_ns").get<std::int64_t>(); };
  const Json& first = *std::ranges::min_element(headers, {}, origin);
  write(fmt::format(R"({{"otherData":{},"displayTimeUnit":"ns","traceEvents":[)", first.dump()));

  bool is_complete = true;
  std::int64_t dropped = 0;
  std::string_view separator = "\n";
  for (std::size_t index = 0; index < files.size(); ++index) {
    const auto shift = static_cast<double>(origin(headers[index]) - origin(first));
    std::ifstream stream(files[index]);
    std::string line;
    std::getline(stream, line);
    while (std::getline(stream, line) && !line.starts_with(']')) {
      if (line.ends_with(',')) line.pop_back();
      if (line.empty()) continue;
      if (shift != 0) {
        Json event = Json::parse(line);
        if (event.contains("ts"))
          event["ts"] = std::round(event["ts"].get<double>() * 1e3 + shift) / 1e3;
        line = event.dump();
      }
      write(std::exchange(separator, ",\n"));
      write(line);
    }
    const Json footer = Json::parse(R"({"":[)" + line).at("metadata");
    is_complete = is_complete && footer.value("complete", false);
    dropped += footer.value("dropped_events", std::int64_t{0});
  }
  write(fmt::format("\n],\"metadata\":{{\"complete\":{},\"dropped_events\":{}}}}}\n", is_complete,
                    dropped));
} catch (const Json::exception&) {
  throw InputError("a process left a truncated trace, so the traces cannot be joined");
}

}  // namespace pk::diagnose
