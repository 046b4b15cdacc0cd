#include "command/files/inspect_attributes.hpp"

#include <algorithm>
#include <utility>

#include <polykos/io/checkpoint.hpp>
#include <polykos/support/error.hpp>

#include "command/common/console.hpp"

namespace pk::command {
namespace {

template <class T>
Report::Value value_of(const std::vector<T>& values) {
  if (values.size() == 1) return values.front();
  if constexpr (std::is_same_v<T, std::uint64_t>) {
    const auto fits = [](T value) { return std::in_range<Index>(value); };
    if (std::ranges::all_of(values, fits)) return std::vector<Index>(values.begin(), values.end());
    return std::vector<double>(values.begin(), values.end());
  } else {
    return values;
  }
}

}  // namespace

Report attribute_report(const std::string& key, const io::Hdf5File& file, const std::string& name) {
  auto report = std::make_shared<Report>();
  for (const io::Attribute& attribute : file.attributes(name)) {
    report->add(attribute.name,
                std::visit([](const auto& all) { return value_of(all); }, attribute.values));
  }
  if (report->entries().empty()) return {};
  return {{key, Report::Object(std::move(report))}};
}

Report checkpoint_report(const std::filesystem::path& path) {
  std::optional<io::CheckpointSummary> summary;
  try {
    summary = io::read_checkpoint_summary(path);
  } catch (const InputError& error) {
    warn(std::string(error.what()) + "; no run resumes from it");
  }
  if (!summary) return {};
  const auto workload = summary->parameters.extract("workload");
  auto parameters = std::make_shared<Report>();
  for (const auto& [name, value] : summary->parameters) parameters->add(name, value);
  return {{"workload", workload.empty() ? Report::Value() : workload.mapped()},
          {"step", summary->step},
          {"parameters", Report::Object(std::move(parameters))}};
}

}  // namespace pk::command
