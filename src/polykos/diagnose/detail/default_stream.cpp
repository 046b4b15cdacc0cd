// Which work took turns only because of the legacy default stream.
#include <set>
#include <utility>

#include <polykos/diagnose/detail/run.hpp>

namespace pk::diagnose::detail {
namespace {

bool took_turns(const Run& run, EventId first, EventId second, std::size_t streams) {
  const Event& before = run[first];
  const Event& after = run[second];
  if (!before.on_default_stream && !after.on_default_stream) return false;
  if (after.start < before.end || run.issue_time(second) >= before.end) return false;
  // Copies in one direction share an engine, whatever their streams.
  if (!before.computes() && before.direction == after.direction) return false;
  if (run.thread_of(first) != run.thread_of(second)) return true;
  // With a single stream of its own, a thread's plain cudaMemcpy is there for that stream's data.
  return before.lane != after.lane && (streams > 2 || before.kind == after.kind);
}

}  // namespace

void study_default_stream(Run& run) {
  for (const DeviceRun& device : run.devices) {
    std::set<std::int32_t> streams;
    for (const EventId id : device.work) streams.insert(run[id].lane);
    std::vector<EventId> held;
    std::set<std::pair<std::int32_t, std::int32_t>> sources;
    for (std::size_t next = 1; next < device.work.size(); ++next) {
      if (!took_turns(run, device.work[next - 1], device.work[next], streams.size())) continue;
      for (const EventId id : {device.work[next - 1], device.work[next]}) {
        held.push_back(id);
        sources.emplace(run.thread_of(id), run[id].lane);
      }
    }
    // At best, n sources run side by side and take an n-th of the time.
    for (const EventId id : held) {
      run.facts[id].turn_share = 1 - 1 / static_cast<float>(sources.size());
    }
  }
}

}  // namespace pk::diagnose::detail
