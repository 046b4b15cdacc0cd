#include <algorithm>

#include <polykos/kernels/detail/results.hpp>

namespace pk::detail {

bool Results::may_stay_on_first() const {
  return std::ranges::all_of(scalars_, [](const ReplicatedState* scalar) {
    return scalar->mirror() != nullptr && !scalar->group_state().spans_ranks();
  });
}

void Results::open(DeviceId device, Outlet* outlets, std::vector<Access>& accesses) const {
  for (const ReplicatedState* scalar : scalars_) {
    Outlet& outlet = *outlets++;
    outlet.device = access<void>(scalar->region(device), Usage::write, accesses);
    if (device == scalar->group_state().first_local() && scalar->mirror()) {
      outlet.mirror = access<void>(whole(scalar->mirror()), Usage::write, accesses);
    }
  }
}

void Results::close(bool are_on_first_only) const {
  for (ReplicatedState* scalar : scalars_) scalar->mark_mirrored(are_on_first_only);
}

CallKey Results::added_to(CallKey key) const {
  for (const ReplicatedState* scalar : scalars_) key.push_back(key_word(scalar->address()));
  return key;
}

}  // namespace pk::detail
