#include <algorithm>
#include <cstring>
#include <iterator>
#include <random>
#include <utility>
#include <vector>

#include <polykos/runtime/detail/executor.hpp>
#include <polykos/runtime/detail/pattern.hpp>
#include <polykos/support/error.hpp>

namespace pk::detail {
namespace {

constexpr const char* proof_label = "polykos proof";

BufferPtr make_pinned(const std::shared_ptr<Executor>& executor) {
  return std::make_shared<Buffer>(executor, Place{{}, true}, Pattern::size, proof_label);
}

}  // namespace

Pattern::Pattern(std::shared_ptr<Executor> executor)
    : executor_(std::move(executor)),
      sent_(make_pinned(executor_)),
      received_(make_pinned(executor_)) {
  renew();
}

void Pattern::renew() {
  executor_->await(sent(), Usage::write);
  executor_->await(received(), Usage::write);
  std::generate_n(sent_->data<std::uint64_t>(), size / 8, std::mt19937_64(++seed_));
  std::memset(received_->data(), 0, size);
}

BufferPtr Pattern::make_stop_on(DeviceId device) const {
  return std::make_shared<Buffer>(executor_, Place{device}, size, proof_label);
}

bool Pattern::arrived() const {
  executor_->await(received(), Usage::read);
  return std::memcmp(sent_->data(), received_->data(), size) == 0;
}

std::vector<Operation> copies_of_both_kinds(QueueId queue, const Region& to, const Region& from) {
  const Index half = from.size() / 2;
  return {copy_operation(queue, proof_label, to.part(0, half), from.part(0, half)),
          copy_operation(queue, proof_label, to.part(half, half), from.part(half, half), true)};
}

bool graph_delivers_pattern(const std::shared_ptr<Executor>& executor, const ArePeers& are_peers) {
  const Pattern pattern(executor);
  std::vector<Operation> relay;
  Region source = pattern.sent();
  const Index devices = executor->backend().local_devices().end;
  for (int index = executor->first_local().index; index < devices; ++index) {
    const DeviceId device{index};
    const Region arrival = whole(pattern.make_stop_on(device));
    const Region departure = whole(pattern.make_stop_on(device));
    std::ranges::move(copies_of_both_kinds({device, Lane::upload}, arrival, source),
                      std::back_inserter(relay));
    relay.push_back(copy_operation({device}, proof_label, departure, arrival, true));
    source = departure;
    const bool is_last = index + 1 == devices;
    if (!is_last && are_peers(device, DeviceId{index + 1})) continue;
    // Only the last device writes the result, or the first could pass the proof for all.
    source = is_last ? pattern.received() : whole(make_pinned(executor));
    relay.push_back(copy_operation({device, Lane::download}, proof_label, source, departure));
  }
  try {
    const auto graph = executor->capture(relay);
    executor->replay(*graph, relay);
    return pattern.arrived();
  } catch (const DeviceError&) {
    return false;
  }
}

}  // namespace pk::detail
