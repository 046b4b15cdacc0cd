#include <gmock/gmock.h>

#include <polykos/backend/cupti/call_kinds.hpp>
#include <polykos/backend/cupti/call_log.hpp>
#include <polykos/backend/cupti/origins.hpp>
#include <polykos/trace/detail/tracer.hpp>

#include "support/files.hpp"
#include "trace/trace.hpp"

namespace pk::test {
namespace {

using namespace detail;
using namespace detail::cupti;
using testing::ElementsAre;
using testing::IsEmpty;

TEST(CudaCalls, AreKnownByNameWhateverTheirSuffix) {
  EXPECT_EQ(plain_name("cudaMemcpyAsync_ptsz_v7000"), "cudaMemcpyAsync");
  EXPECT_EQ(plain_name("__cudaLaunchKernel_v13000"), "__cudaLaunchKernel");
  EXPECT_EQ(kind_of_call("cuMemcpyDtoH_v2_ptds"), CallKind::copy);
  EXPECT_EQ(kind_of_call("cudaMemcpy2D_v3020"), CallKind::work);
  EXPECT_EQ(kind_of_call("cudaMemsetAsync_v3020"), CallKind::work);
  EXPECT_EQ(kind_of_call("cudaGraphLaunch_v10000"), CallKind::work);
  EXPECT_EQ(kind_of_call("cudaMallocPitch_v3020"), CallKind::plain);
  EXPECT_EQ(kind_of_call("cudaGraphMemcpyNodeSetParams_v10000"), CallKind::bookkeeping);
  EXPECT_EQ(kind_of_call("cudaGetLastError_v3020"), CallKind::ignored);
  // These old ones have 32-bit parameters.
  EXPECT_EQ(kind_of_call("cuMemcpyDtoH"), CallKind::work);
  EXPECT_EQ(kind_of_call("cuMemAlloc"), CallKind::plain);
}

TEST(CudaCalls, PollsInARowBecomeOneEvent) {
  const TemporaryFolder folder;
  {
    Tracer tracer(folder / "trace.json", true);
    const std::int64_t now = trace_clock();
    for (const int start : {0, 2'000, 4'000, 900'000}) {
      log_call({"call", "cudaEventQuery", now + start, now + start + 1000, 5}, true);
    }
    write_logged_calls(tracer);
  }
  const auto polls = Trace(folder / "trace.json").with({{"name", "cudaEventQuery"}});
  ASSERT_EQ(polls.size(), 2);
  EXPECT_EQ(polls[0].at("count"), 3);
  EXPECT_EQ(polls[0].at("dur"), 5.0);
}

TEST(Origins, FollowANodeThroughItsClones) {
  Origins known;
  known.note_node(1, std::make_shared<const Annotation>(Annotation{.label = "relax"}));
  known.note_clone(2, 1);
  known.note_clone(3, 2);
  known.note_call(40, {.issued = 99});
  EXPECT_EQ(known.find(40, 3, 7).annotation->label, "relax");
  EXPECT_EQ(known.find(40, 3, 7).issued, 99);
  EXPECT_EQ(known.find(40, 4, 7).annotation, nullptr);
}

TEST(Origins, GiveAStreamsWaitToItsNextWorkAlone) {
  Origins known;
  const int event = 0;
  const int never_recorded = 0;
  known.note_record(&event, 13);
  known.note_wait(&event, 14, 20);
  known.note_wait(&never_recorded, 14, 21);
  known.note_record(&event, 15);
  EXPECT_THAT(known.find(19, 0, 14).awaited_streams, IsEmpty());
  EXPECT_THAT(known.find(22, 0, 13).awaited_streams, IsEmpty());
  EXPECT_THAT(known.find(23, 0, 14).awaited_streams, ElementsAre(13));
  EXPECT_THAT(known.find(24, 0, 14).awaited_streams, IsEmpty());
}

}  // namespace
}  // namespace pk::test
