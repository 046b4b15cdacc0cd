#include <fmt/format.h>

#include <fstream>
#include <random>

#include <polykos/diagnose/explain.hpp>
#include <polykos/diagnose/trace_reader.hpp>
#include <polykos/support/error.hpp>

#include "workloads/program.hpp"

namespace pk::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;

/// Two kernels of 1 ms with 2 ms between them, and things that a reader must skip.
std::string trace_text(int pid = 7, std::int64_t origin = 5'000'000, const char* uuid = "GPU-a") {
  return fmt::format(
      R"({{"otherData":{{"format":"polykos-trace","version":1,"pid":{0},"host":"h","program":"p","origin_ns":{1}}},"traceEvents":[
{{"ph":"M","name":"device","pid":{0},"args":{{"device":3,"kind":"gpu","name":"Test GPU","uuid":"{2}","sms":100}}}},
{{"ph":"X","cat":"news","name":"n","pid":{0},"ts":-5,"dur":1,"args":{{"deep":{{"ts":[1,{{}}]}}}}}},
{{"ph":"X","cat":"kernel","name":"<script>\u001b","pid":{0},"ts":3000,"dur":1000,"args":{{"device":3,"stream":1}}}},
{{"ph":"X","cat":"kernel","name":"<script>\u001b","pid":{0},"ts":0.000,"dur":1e3,"args":{{"device":3,"stream":1}}}}
],"metadata":{{"complete":true,"dropped_events":0}}}}
)",
      pid, origin, uuid);
}

std::string replaced(std::string text, const std::string& old, const std::string& with) {
  return text.replace(text.find(old), old.size(), with);
}

class Explain : public Command {
 protected:
  static void expect_error(const Words& arguments, int status, const std::string& phrase) {
    const Outcome outcome = run(Words{"explain"} + arguments);
    EXPECT_EQ(outcome.status, status);
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr(phrase));
    EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
  }
  void expect_bad_trace(const std::string& text, const std::string& phrase) const {
    expect_error({text_file("bad.json", text)}, 2, phrase);
  }
};

TEST_F(Explain, ASavedTraceGivesJsonTextAndAPage) {
  const std::string trace = text_file("t.json", trace_text());
  const json result = json_of({"explain", trace, "--report", path("why.html")});
  ASSERT_EQ(result["findings"].size(), 1);
  const json& finding = result["findings"][0];
  EXPECT_EQ(finding["cause"], "host-gap");
  EXPECT_EQ(finding["seconds_lost"], 0.002);
  EXPECT_THAT(finding["evidence"], HasSubstr("<script>"));
  EXPECT_THAT(finding["fix"], AllOf(HasSubstr("CUDA"), HasSubstr("pk::Farm")));
  EXPECT_EQ(result["devices"][0]["computing"], 0.002);
  EXPECT_EQ(result["orchestration_efficiency"], 0.5);
  EXPECT_GT(fs::file_size(path("why.html")), 1000);
  EXPECT_THAT(run({"explain", trace}).out,
              AllOf(HasSubstr("1. host-gap: 2 ms lost, 50%"), testing::Not(HasSubstr("\x1b"))));
}

TEST_F(Explain, TheLayoutOfTheJsonDoesNotMatter) {
  const json rewritten = json::parse(trace_text());
  const std::string header_last =
      fmt::format(R"({{"traceEvents":{},"otherData":{}}})", rewritten["traceEvents"].dump(2),
                  rewritten["otherData"].dump());
  EXPECT_EQ(json_of({"explain", text_file("a.json", "\xEF\xBB\xBF" + header_last)}),
            json_of({"explain", text_file("b.json", trace_text())}));
}

TEST_F(Explain, ProcessesShareAClockAndTheirGpus) {
  const std::string first = text_file("trace-7.json", trace_text());
  const std::string same_gpu = text_file("same.json", trace_text(8, 6'000'000));
  const std::string other_gpu = text_file("trace-9.json", trace_text(9, 6'000'000, "GPU-b"));
  const json shared = json_of({"explain", first, same_gpu});
  ASSERT_EQ(shared["devices"].size(), 1);
  EXPECT_EQ(shared["devices"][0]["computing"], 0.004);
  EXPECT_EQ(shared["seconds"], 0.005);
  const json apart = json_of({"explain", path("")});
  EXPECT_EQ(apart["devices"].size(), 2);

  std::string joined;
  diagnose::join_traces({other_gpu, first}, [&](std::string_view text) { joined += text; });
  EXPECT_EQ(json_of({"explain", text_file("joined.json", joined)}), apart);
}

TEST_F(Explain, LostEventsAreMentioned) {
  const std::string text =
      replaced(trace_text(), R"(true,"dropped_events":0)", R"(false,"dropped_events":12)");
  EXPECT_THAT(json_of({"explain", text_file("t.json", text)})["notes"].dump(),
              AllOf(HasSubstr("dropped 12"), HasSubstr("without closing")));
}

TEST_F(Explain, OnlyTheLibrarysOwnLabelsMakeAKernelAMemsetOrACopy) {
  const auto kind_of = [&](const std::string& label) {
    const std::string text = replaced(replaced(trace_text(), R"(<script>\u001b)", label),
                                      R"("stream":1)", R"("stream":1,"lane":"compute")");
    return diagnose::read_trace({text_file("t.json", text)}).events.at(0).kind;
  };
  for (const char* label : {"zero crossings", "pack upload", "unpack download"}) {
    EXPECT_EQ(kind_of(label), diagnose::EventKind::kernel) << label;
  }
  EXPECT_EQ(kind_of("polykos zero u"), diagnose::EventKind::memset);
  EXPECT_EQ(kind_of("polykos upload zero crossings"), diagnose::EventKind::copy);
  EXPECT_EQ(kind_of("polykos download taps"), diagnose::EventKind::copy);
}

TEST_F(Explain, TracingCostsMoreForWorkThatPolykosQueued) {
  // A launch of 20 us lies between the two kernels.
  const auto explained = [&](const std::string& arguments) {
    std::string text = replaced(trace_text(), R"("host")", R"("source":"cupti","host")");
    text = replaced(text, R"("cat":"news","name":"n","pid":7,"ts":-5,"dur":1,"args":{)",
                    R"("cat":"call","name":"cudaLaunchKernel","pid":7,"ts":1000,"dur":20,)"
                    R"("args":{"correlation":5,)");
    text = replaced(text, R"("ts":3000,"dur":1000,"args":{)",
                    R"("ts":1020,"dur":1000,"args":{"correlation":5,)" + arguments);
    return diagnose::explain(diagnose::read_trace({text_file("t.json", text)}));
  };
  const std::string lane = R"("lane":"compute",)";
  const std::string graph = R"("graph":true,)";
  EXPECT_DOUBLE_EQ(explained("").tracing_seconds, 3e-6);
  EXPECT_DOUBLE_EQ(explained(graph).tracing_seconds, 3.7e-6);
  EXPECT_DOUBLE_EQ(explained(lane).tracing_seconds, 6.2e-6);
  EXPECT_DOUBLE_EQ(explained(lane + graph).tracing_seconds, 8.1e-6);
  EXPECT_THAT(explained(lane).notes.at(0), HasSubstr("at 6.2 us for each launch"));
}

TEST_F(Explain, BadTracesAreRefusedWithTheirFault) {
  const std::string good = trace_text();
  expect_error({path("absent.json")}, 2, "No such file");
  expect_error({path("")}, 2, "holds no trace");
  expect_bad_trace("", "empty");
  expect_bad_trace(good.substr(0, 300), "truncated after 300 bytes");
  expect_bad_trace("\x89HDF\r\n", "not a Polykos trace");
  expect_bad_trace("[1, 2]", "not a Polykos trace");
  expect_bad_trace(R"({"traceEvents":[{"ph":"X","cat":"kernel"}]})", "not a Polykos trace");
  expect_bad_trace(replaced(good, R"("version":1)", R"("version":2)"), "format version 2");
  expect_bad_trace(replaced(good, "3000", "3x00"), "not JSON at byte");
  expect_bad_trace(replaced(good, "3000", R"("3000")"), "event 3 lacks 'ts'");
  expect_bad_trace(replaced(good, "1e3", "-1"), "event 4 has an impossible time");
  expect_bad_trace(replaced(good, "1e3", "1e300"), "impossible time");
  expect_bad_trace(replaced(good, R"("device":3)", R"("device":4)"), "does not describe");
}

TEST_F(Explain, ATraceCutAnywhereIsCalledTruncated) {
  const std::string text = trace_text();
  for (std::size_t size = 1; size + 1 < text.size(); ++size) {
    const fs::path file = text_file("cut.json", text.substr(0, size));
    EXPECT_THAT([&] { diagnose::read_trace({file}); },
                testing::ThrowsMessage<InputError>(HasSubstr("truncated")))
        << size;
  }
}

TEST_F(Explain, AGarbledTraceIsExplainedOrRefused) {
  std::mt19937 random(1);
  constexpr std::string_view letters = "0123456789-e.\"{}[],:x";
  int explained = 0;
  for (int trial = 0; trial < 500; ++trial) {
    std::string text = trace_text();
    text[random() % text.size()] = letters[random() % letters.size()];
    try {
      EXPECT_GE(diagnose::explain(diagnose::read_trace({text_file("t.json", text)})).seconds, 0);
      ++explained;
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), HasSubstr("trace"));
    }
  }
  EXPECT_GT(explained, 50);
}

TEST_F(Explain, BadUsageRunsNothing) {
  const std::string trace = text_file("t.json", trace_text());
  const Words marker{"--", "touch", path("ran")};
  expect_error({}, 2, "either a trace, or a program");
  expect_error(Words{trace} + marker, 2, "either a trace, or a program");
  expect_error({"--", path("absent")}, 2, "cannot run");
  expect_error({trace, "--report", trace}, 2, "same file");
  expect_error(Words{"--trace", path("x"), "--report", path("x")} + marker, 2, "same file");
  expect_error(Words{"--trace", path("no/folder.json")} + marker, 3, "folder.json");
  EXPECT_FALSE(fs::exists(path("ran")));
  EXPECT_EQ(fs::file_size(trace), trace_text().size());
}

TEST_F(Explain, TheProgramsOutputAndStatusArePassedOn) {
  const Words program{"--", "sh", "-c", "echo out $0; echo err >&2; exit 42", "--json"};
  const Outcome plain = run(Words{"explain"} + program);
  EXPECT_EQ(plain.status, 42);
  EXPECT_THAT(plain.out,
              AllOf(testing::StartsWith("out --json\n"), HasSubstr("nothing to explain")));
  EXPECT_EQ(plain.err, "err\n");

  const Outcome as_json = run(Words{"explain", "--json", "--report", path("r.html")} + program);
  EXPECT_EQ(as_json.status, 42);
  EXPECT_EQ(as_json.err, "out --json\nerr\n");
  EXPECT_EQ(json::parse(as_json.out)["findings"], json::array());
  EXPECT_EQ(run({"explain", "--", "sh", "-c", "kill -KILL $$"}).status, 137);
}

TEST_F(Explain, ARequestToStopReachesTheProgram) {
  const Outcome outcome =
      run({"explain", "--", "sh", "-c", "sleep 0.2; kill $PPID; exec sleep 20"});
  EXPECT_EQ(outcome.status, 143);
  EXPECT_THAT(outcome.out, HasSubstr("nothing to explain"));
}

TEST_F(Explain, ChildProcessesAreTracedAndTheTraceIsKept) {
  fs::create_directory(path("tmp"));
  const Outcome outcome =
      run_program("polykos",
                  {"explain", "--json", "--trace", path("kept.json"), "--", "sh", "-c",
                   R"("$0" add --size 1000 --devices 2 && "$0" add --size 2000 --devices 2)",
                   built_program("polykos")},
                  {"TMPDIR=" + path("tmp")});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  json live = json::parse(outcome.out);
  EXPECT_EQ(live["devices"].size(), 2);
  EXPECT_EQ(live["timed"], has_gpu());
  EXPECT_THAT(live["notes"].dump(), HasSubstr("2 processes"));
  EXPECT_TRUE(fs::is_empty(path("tmp")));
  live.erase("exit_status");
  EXPECT_EQ(json_of({"explain", path("kept.json")}), live);
}

}  // namespace
}  // namespace pk::test
