#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <polykos/trace/detail/events.hpp>

namespace pk::detail {

class Tracer;

/// What Polykos knows about the calls that a thread is making, and CUDA does not.
struct Annotation {
  enum class Purpose {
    work,
    start,  ///< Kokkos or a group is starting. The device work is not recorded.
    wait    ///< The calls are not recorded, since one event stands for them all.
  };
  Purpose purpose = Purpose::work;
  Tracer* tracer = nullptr;
  std::string label{};
  TraceQueue queue{};
  std::vector<int> after{};
  /// Set for a copy, even one that a kernel makes.
  std::optional<CopyFacts> copy{};

  /// The event then refers to this annotation.
  void apply_to(DeviceEvent& event) const {
    event.name = label;
    event.queue = queue;
    event.after = after;
    if (!copy) return;
    event.category = "copy";
    event.copy = *copy;
  }
};

using AnnotationPtr = std::shared_ptr<const Annotation>;

/// The calling thread's annotation. Null when there is no trace.
AnnotationPtr current_annotation();

class ScopedAnnotation {
 public:
  explicit ScopedAnnotation(Annotation annotation);
  ~ScopedAnnotation();
  ScopedAnnotation(const ScopedAnnotation&) = delete;
  ScopedAnnotation& operator=(const ScopedAnnotation&) = delete;

 private:
  AnnotationPtr own_;
  const AnnotationPtr* outer_;
};

/// Gives a part of an operation's work its own label in the trace, if there is one.
class ScopedLabel {
 public:
  explicit ScopedLabel(const std::string& label);

 private:
  std::optional<ScopedAnnotation> scope_;
};

}  // namespace pk::detail
