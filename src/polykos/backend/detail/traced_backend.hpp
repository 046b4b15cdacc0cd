#pragma once

#include <cstdint>
#include <memory>

#include <polykos/backend/detail/backend.hpp>
#include <polykos/trace/detail/annotation.hpp>

namespace pk::detail {

/// A back end that annotates each call for `tracer` and passes it to `inner`. So do those that it
/// shares, under the same device numbers.
std::unique_ptr<Backend> make_traced_backend(std::shared_ptr<Tracer> tracer,
                                             std::unique_ptr<Backend> inner);

/// Marks the start of Kokkos or of a back end, if `tracer` is not null.
class StartSpan {
 public:
  explicit StartSpan(Tracer* tracer);
  ~StartSpan();
  StartSpan(const StartSpan&) = delete;
  StartSpan& operator=(const StartSpan&) = delete;

 private:
  Tracer* tracer_;
  std::int64_t start_ = trace_clock();
  std::optional<ScopedAnnotation> scope_;
};

}  // namespace pk::detail
