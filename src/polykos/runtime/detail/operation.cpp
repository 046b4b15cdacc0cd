#include <utility>

#include <polykos/runtime/detail/executor.hpp>
#include <polykos/runtime/detail/operation.hpp>

namespace pk::detail {

Buffer::Buffer(std::shared_ptr<Executor> executor, Place place, Index bytes, std::string label)
    : executor_(std::move(executor)),
      place_(place),
      size_(bytes),
      label_(std::move(label)),
      memory_(executor_->allocate(place_, size_, label_)) {}

Buffer::~Buffer() { executor_->release(*this); }

bool grow(BufferPtr& buffer, const std::shared_ptr<Executor>& executor, Place place, Index bytes,
          std::string_view label) {
  if (buffer && buffer->size() >= bytes) return false;
  buffer.reset();
  buffer = std::make_shared<Buffer>(executor, place, bytes, std::string(label));
  return true;
}

Operation copy_operation(QueueId queue, std::string label, const Region& to, const Region& from,
                         bool by_kernel) {
  return {queue,
          std::move(label),
          {{from, Usage::read}, {to, Usage::write}},
          Copy{to.data(), from.data(), static_cast<std::size_t>(from.size()), to.buffer->place(),
               from.buffer->place(), by_kernel}};
}

Operation box_operation(QueueId queue, std::string label, const Region& to, const Region& from,
                        const BoxCopy& box) {
  Operation operation = copy_operation(queue, std::move(label), to, from, true);
  Copy& copy = std::get<Copy>(operation.action);
  copy.bytes = box.bytes();
  copy.box = std::make_shared<const BoxCopy>(box);
  return operation;
}

Operation planes_operation(QueueId queue, std::string label, const Region& to, const Region& from) {
  const Region& strided = from.planes > 1 ? from : to;
  if (strided.planes == 1) return copy_operation(queue, std::move(label), to, from);
  const auto pitch_of = [&](const Region& side) {
    return side.planes > 1 ? side.pitch : strided.size();
  };
  BoxCopy box{strided.size()};
  box.add({strided.planes, pitch_of(to), pitch_of(from)});
  box.merge_runs();
  return box_operation(queue, std::move(label), to, from, box);
}

Operation zero_operation(QueueId queue, const Region& to) {
  const std::string label = "polykos zero " + to.buffer->label();
  return {queue,
          label,
          {{to, Usage::write}},
          Work([label, memory = to.data(), bytes = to.size()](const Space& space) {
            space.zero(label, memory, bytes);
          })};
}

}  // namespace pk::detail
