#include <fmt/format.h>

#include <atomic>
#include <utility>

#include <polykos/array/detail/resource.hpp>

namespace pk::detail {
namespace {

std::atomic<std::uint64_t> resources_made{0};

}  // namespace

Resource::Resource(Group group, std::string name)
    : group_(std::move(group)), name_(std::move(name)), id_(++resources_made) {
  group_state().resources().emplace(id_, this);
}

Resource::~Resource() { group_state().resources().erase(id_); }

std::uint64_t Resource::next_id() { return resources_made + 1; }

void Resource::require_same_group(const Resource& other, std::string_view call) const {
  if (&group_state() == &other.group_state()) return;
  throw UsageError(fmt::format("{}: '{}' and '{}' are on different groups; copy through the host",
                               call, name_, other.name_));
}

}  // namespace pk::detail
