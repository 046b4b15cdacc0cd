#include <cstring>

#include <polykos/kernels/parallel_for.hpp>
#include <polykos/repeat/detail/loop_state.hpp>

namespace pk::detail {

struct ChangeCounter {
  Index* counter;
  bool is_relative;
  Index amount;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    if (team.lane() == 0) *counter = is_relative ? *counter + amount : amount;
  }
};

struct StopIf {
  View<const bool, 0> condition;
  View<LoopState::Stop, 0> stop;
  Step step;

  POLYKOS_FUNCTION void operator()() const {
    if (condition()) stop() = {1, step() + 1};
  }
};

namespace {

template <class T>
View<T, 0> view_of(std::uint64_t resource, Mode mode) {
  return Internals::make<View<T, 0>>(resource, mode, Extents{1, 1, 1});
}

}  // namespace

LoopState::LoopState(const Group& group, bool can_stop)
    : counter_(group, "the step number", 1, sizeof(Index)) {
  if (!can_stop) return;
  stop_.emplace(group, "the stop flag", 1, Index{sizeof(Stop)}).zero();
  answers_ = counter_.group_state().scratch().replicated(2 * sizeof(Stop), "the stop flag");
}

Step LoopState::step() const {
  return Internals::make<Step>(view_of<const Index>(counter_.id(), Mode::read));
}

StepContext LoopState::context() {
  StepContext context;
  if (!stop_) return context;
  for (const DeviceId device : counter_.group_state().local_ids()) {
    context.stop_flags.push_back(stop_->region(device));
  }
  context.stop_if = [this](std::uint64_t condition) { stop_if(condition); };
  return context;
}

void LoopState::stop_if(std::uint64_t condition) {
  if (!stop_) return;
  single("stop_if", counter_.group(),
         StopIf{view_of<const bool>(condition, Mode::read), view_of<Stop>(stop_->id(), Mode::write),
                step()});
}

std::vector<Operation> LoopState::set_counter(Index value) const {
  return change_counter(false, value);
}

std::vector<Operation> LoopState::add_to_counter(Index amount) const {
  return change_counter(true, amount);
}

std::vector<Operation> LoopState::change_counter(bool is_relative, Index amount) const {
  const std::string label = "polykos step number";
  std::vector<Operation> operations;
  for (const DeviceId device : counter_.group_state().local_ids()) {
    std::vector<Access> accesses;
    const ChangeCounter kernel{access<Index>(counter_.region(device), Usage::write, accesses),
                               is_relative, amount};
    operations.push_back({{device}, label, accesses, Work([label, kernel](const Space& space) {
                            launch_teams(instance_of(space), label, 1, kernel);
                          })});
  }
  return operations;
}

std::optional<Index> LoopState::poll(std::size_t unanswered) {
  if (!stop_) return std::nullopt;
  GroupState& group = counter_.group_state();
  const Region place = whole(answers_.mirror).part(asked_++ % 2 * sizeof(Stop), sizeof(Stop));
  const DeviceId device = group.first_local();
  // By ticket, since a wait for the region would also wait for the graph that was launched last.
  questions_.emplace_back(
      group.executor().issue(copy_operation({device, Lane::download}, "polykos stop flag", place,
                                            stop_->region(device))),
      place);
  for (; questions_.size() > unanswered; questions_.pop_front()) {
    group.await(questions_.front().first);
    Stop answer{};
    std::memcpy(&answer, questions_.front().second.data(), sizeof(answer));
    if (answer.flag != 0) return answer.next_step;
  }
  return std::nullopt;
}

}  // namespace pk::detail
