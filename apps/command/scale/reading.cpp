#include "command/scale/reading.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include <polykos/support/error.hpp>
#include <polykos/workload/digest.hpp>

#include "command/common/report.hpp"

namespace pk::command {
namespace {

using Json = nlohmann::json;

std::string text_at(const Json& report, const char* key) {
  const auto value = report.find(key);
  if (value == report.end() || value->is_null()) return {};
  return value->is_string() ? value->get<std::string>() : value->dump();
}

Reading reading_of(const Json& report) {
  Reading reading{.digest = text_at(report, "digest"),
                  .backend = text_at(report, "backend"),
                  .hardware = text_at(report, "hardware")};
  if (const Json seconds = report.value("seconds", Json()); !seconds.is_null()) {
    if (!seconds.is_number() || seconds < 0) {
      throw InputError(fmt::format(
          "the program reported {} as its seconds; print a number, 0 or more", seconds.dump()));
    }
    reading.seconds = seconds.get<double>();
  }
  if (const Json devices = report.value("devices", Json()); devices.is_number_integer()) {
    reading.devices = devices.get<Index>();
  }
  return reading;
}

std::string hash_of(std::string_view text) {
  if (text.find_first_not_of(" \t\r\n") == text.npos) return {};
  std::uint64_t digest = 0;
  Index position = 0;
  for (const char letter : text) digest += workload::detail::digest_term(position++, letter);
  return digest_text(digest);
}

}  // namespace

Reading read_output(std::string_view output) {
  if (output.starts_with("\xEF\xBB\xBF")) output.remove_prefix(3);
  std::istringstream stream{std::string(output)};
  Reading reading;
  std::string rest(output);
  std::size_t report_start = 0;
  std::size_t report_end = 0;
  for (std::size_t line = 0; line < output.size();) {
    std::size_t end = line;
    if (const auto start = output.find_first_not_of(" \t", line);
        start != output.npos && output[start] == '{') {
      stream.clear();
      stream.seekg(static_cast<std::streamoff>(start));
      try {
        Json object;
        stream >> object;
        end = static_cast<std::size_t>(stream.tellg());
        if (object.contains("seconds") || object.contains("digest")) {
          reading = reading_of(object);
          report_start = start;
          report_end = end;
        }
      } catch (const Json::exception&) {
        // Not JSON, so it is ordinary output.
      }
    }
    line = std::min(output.find_first_of("\r\n", end), output.size()) + 1;
  }
  reading.output_digest = hash_of(rest.erase(report_start, report_end - report_start));
  return reading;
}

std::optional<int> gpus_in(const std::string& hardware) {
  constexpr std::string_view before = " on ";
  const std::size_t start = hardware.find(before);
  if (start == hardware.npos) return {};
  std::istringstream words(hardware.substr(start + before.size()));
  int count = 0;
  std::string unit;
  return words >> count >> unit && unit.starts_with("GPU") ? std::optional(count) : std::nullopt;
}

}  // namespace pk::command
