#include <polykos/trace/detail/annotation.hpp>

namespace pk::detail {
namespace {

// A plain pointer, because CUDA calls are still made after a thread's destructors have run.
thread_local const AnnotationPtr* innermost = nullptr;

}  // namespace

AnnotationPtr current_annotation() { return innermost != nullptr ? *innermost : nullptr; }

ScopedAnnotation::ScopedAnnotation(Annotation annotation)
    : own_(std::make_shared<const Annotation>(std::move(annotation))),
      outer_(std::exchange(innermost, &own_)) {}

ScopedAnnotation::~ScopedAnnotation() { innermost = outer_; }

ScopedLabel::ScopedLabel(const std::string& label) {
  if (innermost == nullptr) return;
  Annotation part = **innermost;
  part.label = label;
  scope_.emplace(std::move(part));
}

}  // namespace pk::detail
