#include "cases/common/devices.hpp"

namespace pk::bench {
namespace {

std::weak_ptr<Runtime> runtime;

[[maybe_unused]] const bool registered = register_environment([] {
  auto started = std::make_shared<Runtime>();
  runtime = started;
  return started;
});

}  // namespace

Group devices(GroupOptions options) {
  options.gpus = {"0"};
  return runtime.lock()->devices(options);
}

}  // namespace pk::bench
