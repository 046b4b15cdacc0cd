// Hand-built traces of several ranks. Each expected figure follows from the numbers in its test.
#include <gmock/gmock.h>

#include <map>

#include "diagnose/script.hpp"

namespace pk::test {
namespace {

using diagnose::Cause;
using diagnose::Direction;
using diagnose::Explanation;
using testing::AllOf;
using testing::HasSubstr;
using Losses = std::map<std::string, double>;

double microseconds(double seconds) { return std::round(seconds * 1e8) / 100; }

Losses losses_in(const Explanation& explanation) {
  Losses losses;
  for (const diagnose::Finding& finding : explanation.findings) {
    if (finding.cause == Cause::start_up) continue;
    losses[std::string(cause_name(finding.cause))] = microseconds(finding.seconds_lost);
  }
  return losses;
}

/// Computing, copying, network, waiting and idle.
std::vector<double> split_of(const Explanation& explanation, int device) {
  const diagnose::DeviceTime& time = explanation.devices.at(device);
  return {microseconds(time.computing), microseconds(time.copying), microseconds(time.network),
          microseconds(time.waiting), microseconds(time.idle)};
}

/// Rank r has device r and thread r. Launches take no time.
class Job : public Script {
 public:
  using Script::Script;

  void compute(int rank, double start, double end) {
    kernel("relax", {rank, 0, rank}, {start, start, start, end});
  }
  /// The last step of every rank.
  Explanation finish(double start) {
    for (int rank = 0; rank < std::ssize(trace.devices); ++rank) compute(rank, start, start + 1000);
    make_ranks();
    return explain();
  }
};

TEST(Network, CostsWhatMessagesTakeWhenAllComeTogether) {
  Job job(2);
  for (int step = 0; step < 10; ++step) {
    for (const int rank : {0, 1}) {
      job.compute(rank, 1500 * step, 1500 * step + 1000);
      job.messages(rank, 1500 * step + 1000, 1500 * step + 1500, {2 * step + rank},
                   {2 * step + 1 - rank})
          .bytes = 1024;
    }
  }
  const Explanation explanation = job.finish(15000);
  EXPECT_EQ(losses_in(explanation), (Losses{{"network", 5000}}));
  EXPECT_EQ(split_of(explanation, 1), (std::vector<double>{11000, 0, 5000, 0, 0}));
  EXPECT_NEAR(explanation.factors.communication, 11.0 / 16, 1e-9);
  EXPECT_THAT(explanation.findings[0].evidence, HasSubstr("20 exchanges, which last 500 us"));
  EXPECT_EQ(explanation.findings[0].bytes, 20 * 1024);
  EXPECT_THAT(explanation.findings[0].polykos_fix, HasSubstr("fewer ranks"));
  EXPECT_THAT(explanation.step.rows, testing::Contains("rank 1, host thread 0"));
}

TEST(Network, IsToldApartFromWaitingForASlowerRank) {
  Job job(2);
  job.compute(0, 0, 1000);
  job.compute(1, 0, 4000);
  job.messages(0, 1000, 4200, {1}, {2});
  job.messages(1, 4000, 4200, {2}, {1});
  const Explanation explanation = job.finish(4200);
  EXPECT_EQ(losses_in(explanation), (Losses{{"imbalance", 3000 / 2}, {"network", 200}}));
  EXPECT_EQ(split_of(explanation, 0), (std::vector<double>{2000, 0, 200, 3000, 0}));
  EXPECT_EQ(split_of(explanation, 1), (std::vector<double>{5000, 0, 200, 0, 0}));
  EXPECT_THAT(explanation.findings[0].evidence, AllOf(HasSubstr("rank 1"), HasSubstr("3 ms")));
}

TEST(Network, CostsNothingBehindAKernel) {
  Job job(2);
  for (const int rank : {0, 1}) {
    job.compute(rank, 0, 1000);
    job.messages(rank, 100, 1100, {rank}, {1 - rank});
  }
  EXPECT_EQ(losses_in(job.finish(1100)), (Losses{{"network", 100}}));
}

TEST(Network, IncludesTheStagingCopies) {
  Job job(2);
  for (const int rank : {0, 1}) {
    job.compute(rank, 0, 1000);
    job.copy(Direction::download, {rank, 1, rank}, 1000, 1300, 8 << 20).is_for_mpi = true;
    job.messages(rank, 1300, 1700, {rank}, {1 - rank});
    job.copy(Direction::upload, {rank, 2, rank}, 1700, 2000, 8 << 20).is_for_mpi = true;
  }
  for (Script::Event& event : job.trace.events) event.is_labelled = true;
  const Explanation explanation = job.finish(2000);
  EXPECT_EQ(losses_in(explanation), (Losses{{"network", 1000}}));
  EXPECT_EQ(split_of(explanation, 0), (std::vector<double>{2000, 0, 1000, 0, 0}));
  EXPECT_THAT(explanation.findings[0].evidence, HasSubstr("4 copies of 300 us"));
}

// Rank 1 has gone on to its second message while its first is still on the way. Both have the same
// number, as those of two jobs may.
TEST(Network, MatchesEachMessageWithItsOwnOtherEnd) {
  for (const int second : {1, 2}) {
    Job job(2);
    job.compute(0, 0, 1000);
    job.messages(0, 1000, 1400, {}, {1});
    job.compute(0, 1400, 3000);
    job.messages(0, 3000, 3000, {}, {second});
    job.compute(1, 0, 1000);
    job.messages(1, 1000, 1000, {1}, {});
    job.compute(1, 1000, 3000);
    const double again = second == 1 ? 3000 : 1300;
    job.messages(1, again, again, {second}, {});
    EXPECT_EQ(losses_in(job.finish(3000)), (Losses{{"network", 400 / 2}})) << second;
  }
}

TEST(Network, FollowsAWaitToWhatHeldThePartnerUp) {
  Job job(3);
  for (const int rank : {0, 1, 2}) job.compute(rank, 0, 1000);
  // Rank 0 receives from rank 1, writes a file, and only then receives from rank 2.
  job.messages(0, 1000, 1600, {}, {1});
  job.messages(1, 1000, 1600, {1}, {});
  job.host("write u.h5", 1600, 2500, 0, Script::Kind::file);
  job.messages(0, 2500, 3100, {}, {2});
  job.messages(2, 1000, 3100, {2}, {});
  job.compute(1, 1600, 3100);
  const Explanation explanation = job.finish(3100);
  EXPECT_EQ(losses_in(explanation),
            (Losses{{"network", (1200 + 600 + 1200) / 3}, {"host-gap", (900 + 900) / 3}}));
}

TEST(Network, SaysWhenRanksShareAGpuOrAreMissing) {
  Job job(2);
  EXPECT_THAT(Job(job).finish(0).notes, testing::Not(testing::Contains(HasSubstr("share"))));
  job.trace.devices[0].uuid = job.trace.devices[1].uuid = "GPU-a";
  job.trace.missing_ranks = 1;
  EXPECT_THAT(job.finish(0).notes, testing::IsSupersetOf({HasSubstr("Ranks share a GPU"),
                                                          HasSubstr("No trace came from 1")}));
}

}  // namespace
}  // namespace pk::test
