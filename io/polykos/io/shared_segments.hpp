#pragma once

#include <cstddef>
#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <vector>

#include <polykos/io/checkpoint.hpp>

namespace pk::io {

/// Lets ranks that work at their own pace add segments to a checkpoint that rank 0 alone holds.
/// Rank 0 hands out places in the file, and each rank writes its own bytes. A save covers the
/// segments up to the first that is still being written. One thread at a time may use it.
class SharedSegments {
 public:
  /// Takes a question to rank 0's `answer`, and returns the result, or -1 if rank 0 has failed.
  using Ask = std::function<Index(std::vector<std::byte> question)>;

  /// All the group's ranks make it together. Only rank 0's checkpoint and step count. That was made
  /// with `Ranks{}`, and has been restored to this step. If it is null, nothing is kept.
  SharedSegments(const Group& group, Checkpoint* checkpoint, Index step);
  SharedSegments(const SharedSegments&) = delete;
  SharedSegments& operator=(const SharedSegments&) = delete;
  ~SharedSegments();

  /// False on all ranks, after a warning, if some do not share rank 0's file system. Only rank 0
  /// may then add.
  bool is_shared() const;

  /// Keeps these parts end to end, as the result of so many more steps. Rank 0 then saves if that
  /// is due. Other ranks need `ask`, which they call twice.
  void add(std::initializer_list<std::span<const std::byte>> parts, Index steps,
           const Ask& ask = {});
  /// For rank 0, with each question that another rank's `add` has asked.
  Index answer(std::span<const std::byte> question);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pk::io
