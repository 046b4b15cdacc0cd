#include <polykos/diagnose/detail/probe.hpp>

#include "backend/four_gpus.hpp"

namespace pk::test {
namespace {

using testing::ElementsAreArray;

class DoctorProbe : public FourGpus {
 protected:
  static diagnose::detail::Probe make_probe() {
    const auto session = stand_in::make_session();
    return {session, detail::make_cuda_backend(session, detail::visible_gpus()), 1 << 16};
  }
};

TEST_F(DoctorProbe, TellsWorkingAbsentAndCorruptLinksApart) {
  machine.faults.absent_links = {{2, 0}};
  machine.faults.corrupt_links = {{3, 1}};
  diagnose::detail::Probe probe = make_probe();
  for (int first = 0; first < 4; ++first) {
    for (int second = first + 1; second < 4; ++second) {
      SCOPED_TRACE(testing::Message() << first << " and " << second);
      const diagnose::Link link = probe.link({first}, {second});
      const bool works = second - first != 2;
      EXPECT_EQ(link.is_peer_offered, works || first == 1);
      EXPECT_EQ(link.does_peer_deliver, works);
      EXPECT_TRUE(works || link.chosen != Route::peer);
      std::vector<Route> timed;
      timed.reserve(link.speeds.size());
      for (const diagnose::RouteSpeed& speed : link.speeds) timed.push_back(speed.route);
      const std::vector<Route> all{Route::peer, Route::staged, Route::zero_copy};
      EXPECT_THAT(timed, ElementsAreArray(all.begin() + (works ? 0 : 1), all.end()));
    }
  }
}

// The fixture also fails it for a broken device rule or a leak. The stand-in takes neither pageable
// memory nor two threads at once, so those measurements are tested on a GPU.
TEST_F(DoctorProbe, LaunchesByTheRules) { EXPECT_GT(make_probe().launch_rate(1, {}), 0); }

}  // namespace
}  // namespace pk::test
