#include <gmock/gmock.h>

#include <random>

#include <polykos/support/error.hpp>

#include "command/common/report.hpp"
#include "command/scale/devices.hpp"
#include "command/scale/reading.hpp"
#include "tools/studies.hpp"

namespace pk::command {
namespace {

using diagnose::Cause;
using test::explanation_of;
using test::study_of;
using testing::ElementsAre;
using testing::HasSubstr;

std::string cause_in(const Study& study) {
  return study.main_loss(study.trials.back()).value_or(Loss{"none", "", ""}).cause;
}

TEST(Study, ComparesMediansWithTheFirstCount) {
  Study study = study_of({{2, 0}, {8, 0}});
  study.trials[0].seconds = {13, 100, 11, 9};
  study.trials[1].seconds = {4, 50, 3};
  EXPECT_EQ(study.speedup(study.trials[1]), 3);
  EXPECT_EQ(study.efficiency(study.trials[1]), 0.75);
  EXPECT_EQ(study.verdict(),
            "8 devices are 3.00 times as fast as 2, 75% of the ideal, with the same bits.");
}

TEST(Study, CountsTheAddedWorkInWeakScaling) {
  Study study = study_of({{1, 4}, {4, 5}});
  study.is_weak = true;
  EXPECT_EQ(study.efficiency(study.trials[1]), 0.8);
  EXPECT_EQ(study.speedup(study.trials[1]), 3.2);
}

TEST(Study, GivesNoSpeedupForSimulatedDevicesOrNoTime) {
  Study study = study_of({{1, 4}, {2, 0}, {4, 1}});
  EXPECT_EQ(study.speedup(study.trials[1]), std::nullopt);
  study.is_simulated = true;
  EXPECT_EQ(study.speedup(study.trials[2]), std::nullopt);
  EXPECT_THAT(study.verdict(), HasSubstr("the times mean nothing"));
}

TEST(Study, NoticesOneOddDigestAnywhere) {
  for (int odd = 0; odd < 6; ++odd) {
    for (const bool is_weak : {false, true}) {
      Study study = study_of({{1, 4}, {2, 2}, {4, 1}});
      study.is_weak = is_weak;
      for (Trial& trial : study.trials)
        trial.digests.assign(2, is_weak ? devices_text(trial.devices) : "ab");
      EXPECT_EQ(study.has_same_bits(), true);
      study.trials[odd / 2].digests[odd % 2] = "odd";
      EXPECT_EQ(study.has_same_bits(), false);
      EXPECT_THAT(study.verdict(), HasSubstr("differs"));
    }
  }
  EXPECT_EQ(study_of({{1, 4}}).has_same_bits(), std::nullopt);
}

TEST(Study, BlamesWhatGrewRatherThanWhatIsLargest) {
  Study study = study_of({{1, 12}, {4, 4}});
  study.trials[0].explanation = explanation_of(1, 4, {{Cause::pageable_copy, 8}});
  study.trials[1].explanation = explanation_of(
      4, 1, {{Cause::pageable_copy, 2}, {Cause::imbalance, 1}, {Cause::start_up, 9}});
  EXPECT_EQ(cause_in(study), "imbalance");
  study.trials[1].seconds = {3.1};
  EXPECT_EQ(cause_in(study), "none");
}

TEST(Study, BlamesASerialPartOnlyIfItIsTimed) {
  Study study = study_of({{1, 12}, {4, 7}});
  study.trials[0].explanation = explanation_of(1, 8, {{Cause::host_gap, 4}});
  study.trials[1].explanation = explanation_of(4, 3, {{Cause::host_gap, 4}});
  EXPECT_EQ(cause_in(study), "host-gap");
  study.trials[0].seconds = {8};
  study.trials[1].seconds = {3};
  EXPECT_EQ(cause_in(study), "slower-kernels");
}

TEST(Study, BlamesStartUpWhereTheWholeProcessIsTimed) {
  Study study = study_of({{1, 12}, {2, 12}});
  study.trials[0].explanation = explanation_of(1, 2, {{Cause::start_up, 10}});
  study.trials[1].explanation =
      explanation_of(2, 1, {{Cause::launch_bound, 1}, {Cause::start_up, 10}});
  EXPECT_EQ(cause_in(study), "start-up");
  study.trials[0].seconds = study.trials[1].seconds = {2};
  EXPECT_EQ(cause_in(study), "launch-bound");
}

std::vector<DeviceInfo> gpus_of(int count, int sms) {
  return std::vector<DeviceInfo>(count, {DeviceKind::gpu, "Big", "", 0, sms});
}

TEST(DevicePlan, UsesWholeGpusWhereThereAreEnough) {
  EXPECT_THAT(plan_devices("", 0, gpus_of(6, 132)),
              testing::FieldsAre(ElementsAre(1, 2, 4, 6), 0, 0));
  EXPECT_THAT(plan_devices("4,1,4", 0, {}), testing::FieldsAre(ElementsAre(1, 4), 0, 0));
  EXPECT_EQ(plan_devices("1", 0, gpus_of(1, 132)).slice_sms, 0);
  EXPECT_THAT(plan_devices("", 0, gpus_of(1, 132)),
              testing::FieldsAre(ElementsAre(1, 2, 4), 32, 0));
  EXPECT_EQ(plan_devices("1,2", 16, gpus_of(2, 132)).slice_sms, 16);
  EXPECT_THROW(plan_devices("1,4", 40, gpus_of(1, 132)), UsageError);
}

TEST(DevicePlan, CutsTheLargestSlicesThatFit) {
  std::mt19937 random(6);
  for (int round = 0; round < 500; ++round) {
    const int gpus = 1 + static_cast<int>(random() % 4);
    const int sms = 8 + static_cast<int>(random() % 140);
    const int devices = gpus + 1 + static_cast<int>(random() % 20);
    const auto fits = [&](int size) { return sms / size * gpus >= devices; };
    const auto plan = [&] {
      return plan_devices("1," + std::to_string(devices), 0, gpus_of(gpus, sms));
    };
    if (!fits(8)) {
      ASSERT_THROW(plan(), UsageError);
      continue;
    }
    const int size = plan().slice_sms;
    ASSERT_TRUE(size % 8 == 0 && fits(size) && !fits(size + 8)) << devices << " on " << sms;
  }
}

TEST(Reading, TakesTheLastReportAmongOtherOutput) {
  for (const char* output :
       {"{\"seconds\": 1.5, \"digest\": \"ab\"}",
        "{not json\n{\"seconds\": 9}\n {\"digest\":\"ab\",\"seconds\":15e-1}\r\n{\"a\": 1}\nbye",
        "50%\r100%\r{\"seconds\": 1.5, \"digest\": \"ab\"}\r",
        "\xEF\xBB\xBF{\"seconds\": 1.5, \"digest\": \"ab\"}\n",
        "\xff\n{\n\"seconds\":1.5,\"in\":[\n{\"seconds\":2}\n],\"digest\":\"ab\"\n}\n{\"sec"}) {
    EXPECT_EQ(read_output(output).seconds, 1.5) << output;
    EXPECT_EQ(read_output(output).digest, "ab") << output;
  }
  EXPECT_EQ(read_output("{\"digest\": 18446744073709551615}").digest, "18446744073709551615");
}

TEST(Reading, HashesWhatIsNotTheReport) {
  const auto hash = [](const char* output) { return read_output(output).output_digest; };
  EXPECT_EQ(hash("3.14\n{\"seconds\": 1}\n"), hash("3.14\n{\"seconds\": 22}\n"));
  EXPECT_NE(hash("3.14\n"), hash("3.41\n"));
  EXPECT_EQ(hash("{\"seconds\": 1}\n"), "");
}

TEST(Reading, RefusesSecondsThatAreNoTime) {
  EXPECT_THROW(read_output("{\"seconds\": \"1,5\"}"), InputError);
  EXPECT_THROW(read_output("{\"seconds\": -1}"), InputError);
}

TEST(Csv, KeepsTextAsTextAndNumbersAsNumbers) {
  const auto cell = [](const Report::Value& value) {
    return csv_of({{{"a", value}, {"b", true}}});
  };
  for (const std::string formula : {"=1+1", "+1", "-1", "@A1", " =1"}) {
    EXPECT_EQ(cell(formula), "a,b\n\"'" + formula + "\",true\n");
  }
  EXPECT_EQ(cell(std::string("\t=a,\"b\"\n")), "a,b\n\"\\x09=a,\"\"b\"\"\\x0a\",true\n");
  EXPECT_EQ(cell(-0.5), "a,b\n-0.5,true\n");
  EXPECT_EQ(cell({}), "a,b\n,true\n");
}

}  // namespace
}  // namespace pk::command
