#include <cstdlib>

#include <polykos/runtime/group_options.hpp>
#include <polykos/support/error.hpp>

#include "support/expect_error.hpp"

namespace pk::test {
namespace {

TEST(SliceVariable, IsTheDefaultSizeWhereThereIsAGpu) {
  const std::vector<DeviceInfo> gpus{{DeviceKind::gpu, "a GPU", "GPU-0", 0, 132}};
  setenv("POLYKOS_SLICE_SMS", "16", 1);
  EXPECT_EQ(detail::select_devices({.devices = 2}, gpus).back().sms, 16);
  EXPECT_EQ(detail::select_devices({.devices = 2, .slice_sms = {8}}, gpus).back().sms, 8);
  EXPECT_EQ(detail::select_devices({.devices = 2}, {}).back().kind, DeviceKind::simulated);
  setenv("POLYKOS_SLICE_SMS", "many", 1);
  expect_error<UsageError>([&] { detail::select_devices({}, gpus); }, {"POLYKOS_SLICE_SMS"});
  unsetenv("POLYKOS_SLICE_SMS");
}

}  // namespace
}  // namespace pk::test
