#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <numeric>
#include <random>

#include "command/doctor/print.hpp"

namespace pk::diagnose {
namespace {

using testing::HasSubstr;
using testing::Not;

Machine healthy(int gpus = 4) {
  Machine machine;
  machine.built_architecture = 90;
  machine.driver_gpus = gpus;
  machine.cpus.resize(8);
  std::iota(machine.cpus.begin(), machine.cpus.end(), 0);
  for (int gpu = 0; gpu < gpus; ++gpu) {
    machine.devices.push_back({{DeviceKind::gpu, "Big", "GPU-" + std::to_string(gpu), gpu, 132},
                               90,
                               {gpu / 2, {0, 1, 2, 5}},
                               {"", 0, 0},
                               HostBandwidth{55, 54, 12, 11}});
    for (int other = 0; other < gpu; ++other) {
      machine.links.push_back({other,
                               gpu,
                               true,
                               true,
                               Route::peer,
                               {{Route::peer, 370, 9e-6}, {Route::staged, 40, 17e-6}}});
    }
  }
  machine.launch_rates = {{1, 3e5}, {2, 4e5}};
  return machine;
}

struct Fault {
  std::string cause;
  void (*plant)(Machine&);
  std::string evidence;
  std::string fix;
};

// In the order of their gravity. The links are 0-1, 0-2, 1-2, 0-3, 1-3 and 2-3.
const std::vector<Fault> faults{
    {"wrong-architecture", [](Machine& m) { m.devices[1].architecture = 80; },
     "built for sm_90. On GPU 1 (sm_80), its kernels cannot run", "cuda_arch=80"},
    {"faulty-peer-copies", [](Machine& m) { m.links[2].does_peer_deliver = false; },
     "wrong bytes between devices 1 and 2.", "IOMMU"},
    {"launch-blocking", [](Machine& m) { m.blocks_launches = true; }, "CUDA_LAUNCH_BLOCKING",
     "Unset"},
    {"busy-gpu",
     [](Machine& m) {
       m.devices[2].load = {"", 85, 1};
     },
     "GPU 2 is 85% busy and holds 1 other process.", "--gpus"},
    {"mixed-gpus", [](Machine& m) { m.devices[3].info.name = "Small"; },
     "GPUs 0-2: Big with 132 SMs. GPU 3: Small", "--balance measured"},
    {"too-few-cores", [](Machine& m) { m.cpus.pop_back(); }, "7 CPUs for 4 GPUs", "at least 8"},
    {"iommu",
     [](Machine& m) { m.devices[0].place.has_iommu = m.devices[3].place.has_iommu = true; },
     "GPUs 0,3", "iommu=pt"},
    {"no-peer-access",
     [](Machine& m) {
       m.links[3] = {0, 3};
     },
     "devices 0 and 3.", "--gpus"},
    {"slow-peer-copies", [](Machine& m) { m.links[5].speeds[0].gb_per_s = 3; }, "devices 2 and 3.",
     "ACS"},
    {"far-cpus", [](Machine& m) { m.devices[2].place.is_far = true; }, "GPU 2", "on that node"},
    {"incomplete", [](Machine& m) { m.interruption = "GPU 1 failed"; }, "GPU 1 failed", "--gpus"}};

std::vector<std::string> causes_in(const Machine& machine) {
  std::vector<std::string> causes;
  for (const Warning& warning : examine(machine)) causes.push_back(warning.cause);
  return causes;
}

std::string only_evidence(const Machine& machine) {
  const std::vector<Warning> warnings = examine(machine);
  return warnings.size() == 1 ? warnings[0].evidence : testing::PrintToString(causes_in(machine));
}

TEST(DoctorChecks, PassAHealthyMachine) {
  for (const int gpus : {1, 2, 4}) EXPECT_THAT(causes_in(healthy(gpus)), testing::IsEmpty());
}

TEST(DoctorChecks, NameEachFaultWithItsPlaceAndWhatToDo) {
  for (const Fault& fault : faults) {
    Machine machine = healthy();
    fault.plant(machine);
    EXPECT_THAT(examine(machine),
                testing::ElementsAre(testing::FieldsAre(fault.cause, HasSubstr(fault.evidence),
                                                        HasSubstr(fault.fix))));
  }
}

TEST(DoctorChecks, FindExactlyThePlantedFaultsInAnyCombination) {
  std::mt19937 random(6);
  for (int round = 0; round < 300; ++round) {
    Machine machine = healthy();
    std::vector<std::string> planted;
    for (const Fault& fault : faults) {
      if (random() % 3 != 0) continue;
      fault.plant(machine);
      planted.push_back(fault.cause);
    }
    ASSERT_EQ(causes_in(machine), planted);
  }
}

TEST(DoctorChecks, TellAnOlderGpuFromANewerOne) {
  Machine machine = healthy(1);
  machine.devices[0].architecture = 100;
  EXPECT_THAT(only_evidence(machine), HasSubstr("start late"));
  EXPECT_TRUE(machine.can_run_on(machine.devices[0]));
  machine.devices[0].architecture = 89;
  EXPECT_FALSE(machine.can_run_on(machine.devices[0]));
}

TEST(DoctorChecks, CountAQuotaAsCoresAndASharedGpuOnce) {
  Machine machine = healthy(2);
  machine.cpu_quota = 2.5;
  EXPECT_THAT(only_evidence(machine), HasSubstr("2.5 CPUs, by its container's quota, for 2 GPUs"));
  machine.devices[1] = machine.devices[0];
  EXPECT_THAT(causes_in(machine), testing::IsEmpty());
}

TEST(DoctorChecks, DoNotCallAGpuBusyWithoutASign) {
  Machine machine = healthy(2);
  machine.devices[0].load = {};
  machine.devices[1].load = {"", 3, 0};
  EXPECT_THAT(causes_in(machine), testing::IsEmpty());
}

TEST(DoctorChecks, SayWhyThereIsNoGpu) {
  Machine machine = healthy(0);
  machine.no_gpu_reason = "no GPU is available";
  EXPECT_THAT(examine(machine).at(0).fix, Not(HasSubstr("CUDA_VISIBLE_DEVICES")));
  machine.driver_gpus = 1;
  EXPECT_THAT(examine(machine).at(0).fix, HasSubstr("CUDA_VISIBLE_DEVICES"));
  machine.built_architecture = 0;
  EXPECT_THAT(only_evidence(machine), HasSubstr("has a GPU, but this host build"));
}

TEST(DoctorPrint, ShowsDevicesLinksAndFindings) {
  Machine machine = healthy(3);
  machine.links[1] = {0, 2, false, false, Route::staged, {{Route::staged, 21.57, 2e-5}}};
  const auto json = nlohmann::json::parse(command::doctor_report(machine).as_json());
  EXPECT_EQ(json["devices"][2]["numa_node"], 1);
  EXPECT_EQ(json["devices"][2]["cpus"], "0-2,5");
  EXPECT_EQ(json["devices"][2]["pageable_to_host_gb_per_s"], 11);
  EXPECT_EQ(json["links"][0]["peer_delivers"], true);
  EXPECT_EQ(json["links"][1]["peer_delivers"], nullptr);
  EXPECT_EQ(json["links"][1]["routes"][0]["gb_per_s"], 21.6);
  EXPECT_EQ(json["launch_rates"][1]["launches_per_s"], 4e5);
  EXPECT_EQ(json["findings"][0]["cause"], "no-peer-access");
  EXPECT_THAT(command::doctor_text(machine),
              testing::ContainsRegex("0 and 2 +no +- +- +21.6 GB/s, 20.0 us +- +staged"));
}

}  // namespace
}  // namespace pk::diagnose
