#include <gmock/gmock.h>

#include <fstream>

#include <polykos/backend/detail/survey.hpp>
#include <polykos/diagnose/detail/gpu_load.hpp>

#include "support/files.hpp"

namespace pk::detail {
namespace {

/// An invented /sys.
class Survey : public testing::Test {
 protected:
  void put(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((sys_ / name).parent_path());
    std::ofstream(sys_ / name) << text << '\n';
  }
  void put_for_gpu(const std::string& name, const std::string& text) const {
    put("bus/pci/devices/0000:3b:00.0/" + name, text);
  }
  PciPlace place() const { return pci_place("0000:3b:00.0", sys_.path()); }
  std::optional<double> quota() const { return cpu_quota(sys_.path()); }

 private:
  test::TemporaryFolder sys_;
};

TEST_F(Survey, ClaimsNothingOfAnUnknownMachine) {
  EXPECT_EQ(place().numa_node, std::nullopt);
  EXPECT_EQ(place().cpus, allowed_cpus());
  EXPECT_FALSE(place().is_far);
  EXPECT_FALSE(place().has_iommu);
  EXPECT_EQ(quota(), std::nullopt);
  put_for_gpu("numa_node", "-1");
  EXPECT_EQ(place().numa_node, std::nullopt);
}

TEST_F(Survey, SeesWhetherOurCpusAreOnTheGpusNode) {
  put_for_gpu("numa_node", "1");
  put("devices/system/node/node1/cpu100000/online", "1");
  EXPECT_EQ(place().numa_node, 1);
  EXPECT_TRUE(place().is_far);
  put("devices/system/node/node1/cpu" + std::to_string(allowed_cpus().back()) + "/online", "1");
  EXPECT_FALSE(place().is_far);
}

TEST_F(Survey, CountsAnIommuUnlessItPassesThrough) {
  put_for_gpu("iommu_group/name", "a kernel too old to give the type");
  EXPECT_TRUE(place().has_iommu);
  put_for_gpu("iommu_group/type", "DMA-FQ");
  EXPECT_TRUE(place().has_iommu);
  put_for_gpu("iommu_group/type", "identity");
  EXPECT_FALSE(place().has_iommu);
}

TEST_F(Survey, ReadsTheQuotaOfEitherKindOfControlGroup) {
  put("fs/cgroup/cpu/cpu.cfs_period_us", "100000");
  put("fs/cgroup/cpu/cpu.cfs_quota_us", "-1");
  put("fs/cgroup/cpu.max", "max 100000");
  EXPECT_EQ(quota(), std::nullopt);
  put("fs/cgroup/cpu/cpu.cfs_quota_us", "300000");
  EXPECT_EQ(quota(), 3.0);
  put("fs/cgroup/cpu.max", "150000 100000");
  EXPECT_EQ(quota(), 1.5);
}

TEST_F(Survey, AsksTheDriverHowBusyEachGpuIs) {
  using testing::FieldsAre;
  EXPECT_THAT(gpu_loads(FAKE_NVML),
              testing::ElementsAre(FieldsAre("GPU-idle", 0, 0), FieldsAre("GPU-busy", 97, 2),
                                   FieldsAre("GPU-mute", std::nullopt, std::nullopt)));
  EXPECT_TRUE(gpu_loads("libno-such-driver.so").empty());
}

TEST_F(Survey, ReadsALoadAgainOnlyIfNoProcessExplainsIt) {
  // The GPU has its first load until a second has passed, and is then 5% busy.
  const auto settled = [](const GpuLoad& first) {
    std::chrono::milliseconds slept{0};
    const auto read = [&] {
      return std::vector<GpuLoad>{{"GPU-idle", 0, 0},
                                  slept.count() > 1000 ? GpuLoad{first.uuid, 5, 0} : first};
    };
    return diagnose::detail::settled_loads(read, [&](auto time) { slept += time; })
        .at(1)
        .busy_percent;
  };
  EXPECT_EQ(settled({"just finished", 97, 0}), 5);
  EXPECT_EQ(settled({"hides its processes", 97, std::nullopt}), 5);
  EXPECT_EQ(settled({"in use", 97, 2}), 97);
  EXPECT_EQ(settled({"idle", 0, 0}), 0);
  EXPECT_EQ(settled({"mute"}), std::nullopt);
}

}  // namespace
}  // namespace pk::detail
