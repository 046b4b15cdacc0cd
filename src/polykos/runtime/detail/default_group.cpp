#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include <polykos/backend/detail/platform.hpp>
#include <polykos/runtime/default_group.hpp>
#include <polykos/runtime/detail/default_group.hpp>
#include <polykos/runtime/detail/group_state.hpp>
#include <polykos/support/error.hpp>

namespace pk {

class detail::DefaultGroup {
 public:
  explicit DefaultGroup(Runtime runtime) : runtime_(std::move(runtime)) {}

  const Group& get() {
    if (!group_) group_ = runtime_.devices();
    return *group_;
  }

 private:
  Runtime runtime_;
  std::optional<Group> group_;
};

namespace {

thread_local const Group* used_group = nullptr;

struct Offers {
  std::recursive_mutex mutex;
  std::vector<std::weak_ptr<detail::DefaultGroup>> all;
};

Offers& offers() {
  static Offers instance;
  return instance;
}

// It is one process's, since a program without a Runtime may use MPI for ends of its own.
void start_own_runtime() {
  if (!detail::is_kokkos_running()) {
    throw UsageError(
        "a field or a kernel needs devices; make a pk::Runtime first, or call Kokkos::initialize");
  }
  GroupOptions options;
  options.ranks = Ranks{};
  auto runtime = std::make_shared<std::optional<Runtime>>(std::in_place, options);
  // Fields that are never freed keep the group, whose work must still end before Kokkos does.
  detail::before_kokkos_ends([runtime, group = std::optional(default_group())]() mutable {
    detail::Internals::state(*group)->finish();
    group.reset();
    runtime->reset();
  });
}

}  // namespace

std::shared_ptr<detail::DefaultGroup> detail::offer_default_group(const Runtime& runtime) {
  auto offer = std::make_shared<DefaultGroup>(runtime);
  const std::lock_guard lock(offers().mutex);
  std::erase_if(offers().all, [](const auto& older) { return older.expired(); });
  offers().all.push_back(offer);
  return offer;
}

Group default_group() {
  if (used_group != nullptr) return *used_group;
  const std::lock_guard lock(offers().mutex);
  for (auto& all = offers().all; !all.empty(); all.pop_back()) {
    if (const auto newest = all.back().lock()) return newest->get();
  }
  start_own_runtime();
  return default_group();
}

UseGroup::UseGroup(Group group)
    : group_(std::move(group)), outer_(std::exchange(used_group, &group_)) {}

UseGroup::~UseGroup() { used_group = outer_; }

}  // namespace pk
