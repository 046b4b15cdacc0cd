#pragma once

#include <cupti.h>

#include <polykos/trace/detail/annotation.hpp>

namespace pk::detail::cupti {

/// While it lives, CUDA calls go to the call log, and what they tell about their work to `origins`.
class HostCalls {
 public:
  /// Throws DeviceError if another tool has CUPTI.
  HostCalls();
  ~HostCalls();
  HostCalls(const HostCalls&) = delete;
  HostCalls& operator=(const HostCalls&) = delete;

  static void read_annotations_with(AnnotationPtr (*reader)());

 private:
  CUpti_SubscriberHandle subscriber_{};
};

}  // namespace pk::detail::cupti
