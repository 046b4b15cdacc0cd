#include <cxxabi.h>
#include <fmt/format.h>

#include <cstdlib>
#include <map>
#include <memory>
#include <string>
#include <typeindex>

#include <polykos/field/detail/policy_text.hpp>
#include <polykos/support/error.hpp>

namespace pk::detail {

Interval checked_indices(Index begin, Index end) {
  if (begin >= 0) return {begin, greater(begin, end)};
  throw UsageError(
      fmt::format("a policy cannot begin at {}, since an index is a field's row; begin at 0, and "
                  "subtract in the kernel",
                  begin));
}

const std::string& name_of_type(const std::type_info& type) {
  thread_local std::map<std::type_index, std::string> names;
  std::string& name = names[type];
  if (name.empty()) {
    const std::unique_ptr<char, decltype(&std::free)> readable(
        abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), &std::free);
    name = readable ? readable.get() : type.name();
  }
  return name;
}

}  // namespace pk::detail
