#include <nvtx3/nvToolsExt.h>

#include "four_gpus.hpp"

namespace pk::test {
namespace {

TEST_F(FourGpus, LabelsReachNvtx) {
  const Group group = make_group(1);
  stand_in::nvtx_names.clear();
  const auto array = counting_array(group, 10);
  const auto graph = internals(group).try_capture({});
  internals(group).executor().replay(*graph, {});
  group.fence();
  EXPECT_THAT(stand_in::nvtx_names,
              testing::ElementsAre("polykos zero counting", "upload counting", "polykos replay"));
  EXPECT_EQ(stand_in::nvtx_depth, 0);
}

}  // namespace
}  // namespace pk::test
