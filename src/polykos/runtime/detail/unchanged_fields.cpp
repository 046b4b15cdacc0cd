#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>
#include <vector>

#include <polykos/runtime/detail/unchanged_fields.hpp>

namespace pk::detail {

void UnchangedFields::report(const std::function<void(const std::string&)>& warn) {
  for (const auto& [kernel, fields] : std::exchange(all_, {})) {
    std::vector<std::string> names;
    for (const auto& [name, record] : fields) {
      if (!record.has_changed) names.push_back(name);
    }
    if (names.empty()) continue;
    warn(fmt::format(
        "kernel '{}' was not seen to change '{}'; a field of const elements would keep its halo "
        "fresh, and make fewer kernels wait",
        kernel, fmt::join(names, "', '")));
  }
}

}  // namespace pk::detail
