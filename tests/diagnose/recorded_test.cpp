// Traces of one H200 with CUDA 13.0, from recorded.tar.xz. The host's name and the GPU's UUID are
// replaced, the library's own labels are respelled as it now writes them, and the four longest hold
// only the start of their run.
//
//   naive_*   the programs of bench/naive, without arguments
//   filter    750 observations, --particles 2^24
//   add       --size 2^30
//   lattice   --integrand keister --dim 25 --points 2^20 --shifts 512
//   heat      8192 x 8192, --steps 1000
//   channels  256 x 2^20 floats, 4097 taps, --threads 8
//   solve     eight five-point matrices with a million rows
#include <gtest/gtest.h>

#include <polykos/diagnose/explain.hpp>
#include <polykos/diagnose/trace_reader.hpp>

namespace pk::test {
namespace {

diagnose::Explanation explain_recorded(const std::string& name) {
  return diagnose::explain(diagnose::read_trace({RECORDED_DIR "/" + name + ".json"}));
}

TEST(Recorded, EachNaiveProgramGetsItsKnownCauseAndTheShareThatItsFixSaved) {
  struct Known {
    const char* program;
    const char* cause;
    double saved;  ///< Measured without tracing, with and without --fixed.
  };
  for (const Known& known :
       {Known{"naive_two_phase", "host-staged-exchange", 0.45},
        Known{"naive_add", "late-start", 0.83}, Known{"naive_lattice", "bulk-readback", 0.99},
        Known{"naive_channels", "thread-contention", 0.91},
        Known{"naive_solve", "host-gap", 0.61}}) {
    SCOPED_TRACE(known.program);
    const diagnose::Finding top = explain_recorded(known.program).findings.at(0);
    EXPECT_EQ(cause_name(top.cause), known.cause);
    EXPECT_GE(std::min(top.share, known.saved) / std::max(top.share, known.saved), 0.7);
  }
}

TEST(Recorded, TheEvidenceCountsWhatTheProgramsDid) {
  const diagnose::Finding exchange = explain_recorded("naive_two_phase").findings.at(0);
  EXPECT_EQ(exchange.count, 50 * 2 * 2);
  EXPECT_EQ(exchange.bytes, 50 * 2 * (std::int64_t{8} << 24));
  EXPECT_EQ(explain_recorded("naive_lattice").findings.at(0).bytes, 8 << 24);
  EXPECT_NEAR(explain_recorded("naive_add").findings.at(0).seconds_lost, 1, 0.01);
}

TEST(Recorded, TheTunedWorkloadsLoseUnderATenthToAnyCause) {
  for (const char* workload : {"filter", "add", "lattice", "heat", "channels", "solve"}) {
    SCOPED_TRACE(workload);
    const diagnose::Explanation explanation = explain_recorded(workload);
    EXPECT_GT(explanation.factors.parallel, 0.8);
    for (const diagnose::Finding& finding : explanation.findings) {
      if (finding.cause == diagnose::Cause::start_up) continue;
      EXPECT_LT(finding.share, 0.1) << finding.evidence;
    }
  }
}

}  // namespace
}  // namespace pk::test
