// Choosing, slicing and timing GPUs, and what is left after an error.

#include <set>

#include <polykos/repeat/balance.hpp>

#include "four_gpus.hpp"
#include "support/expect_error.hpp"

namespace pk::test {
namespace {

using testing::ElementsAre;

// The stream that each device's kernels really run on.
std::vector<stand_in::Stream> streams_of(const Group& group) {
  std::vector<stand_in::Stream> streams;
  const detail::Work note = [&](const detail::Space& space) {
    streams.push_back(stand_in::stream_of(space));
  };
  for (const DeviceId device : internals(group).ids()) {
    internals(group).emit({{device}, "note the stream", {}, note});
  }
  return streams;
}

std::vector<int> gpus_of(const Group& group) {
  std::vector<int> gpus;
  for (const stand_in::Stream& stream : streams_of(group)) gpus.push_back(stream.gpu);
  return gpus;
}

TEST_F(FourGpus, AreListedWithTheirUuids) {
  const std::vector<DeviceInfo> gpus = detail::visible_gpus();
  ASSERT_EQ(gpus.size(), 4);
  EXPECT_EQ(gpus[3].gpu, 3);
  EXPECT_EQ(gpus[3].sms, stand_in::sms_per_gpu);
  EXPECT_EQ(gpus[3].uuid, "GPU-a3010203-0405-0607-0809-0a0b0c0d0e0f");
}

TEST_F(FourGpus, AreSharedRoundRobin) {
  const Group group = make_group(6);
  EXPECT_THAT(gpus_of(group), ElementsAre(0, 1, 2, 3, 0, 1));
  EXPECT_EQ(group.description(), "6 devices on 4 GPUs (Stand-in)");
}

TEST_F(FourGpus, AreChosenByIndexOrUuid) {
  const Group group = make_group(3, {.gpus = {"3", "GPU-a1"}, .route = Route::peer});
  EXPECT_THAT(gpus_of(group), ElementsAre(3, 1, 3));
  const auto array = counting_array(group, 100);
  redistribute(array, {0, 1, 0});
  EXPECT_EQ(to_vector(array), counting(100));
  for (const auto& [address, allocation] : machine.allocations) {
    EXPECT_THAT(allocation->gpu, testing::AnyOf(1, 3));
  }
}

TEST_F(FourGpus, ANewThreadOpensNoContextOnTheFirst) {
  machine.current = 0;
  EXPECT_EQ(to_vector(counting_array(make_group(2, {.gpus = {"3", "1"}}), 100)), counting(100));
  EXPECT_FALSE(machine.gpus[0].has_context);
  machine.current = callers_gpu;
}

TEST_F(FourGpus, AChoiceMustNameExactlyOne) {
  expect_error<UsageError>([&] { make_group(1, {.gpus = {"4"}}); }, {"'4' names no GPU", "GPU-a3"});
  expect_error<UsageError>([&] { make_group(1, {.gpus = {"GPU-a"}}); }, {"several GPUs"});
}

TEST_F(FourGpus, NoGpuIsADeviceError) {
  machine.faults.no_gpu = true;
  expect_error<DeviceError>([&] { make_group(1); }, {"no GPU is available", "nvidia-smi"});
}

TEST_F(FourGpus, EveryCallRestoresTheCallersGpu) {
  const auto from_each_gpu = [&](const char* name, const std::function<void()>& call) {
    for (const int gpu : {0, 3, callers_gpu}) {
      cudaSetDevice(gpu);
      call();
      EXPECT_EQ(machine.current, gpu) << name;
    }
  };
  from_each_gpu("a group's life", [&] { make_group(4, {.slice_sms = {16}}); });
  const Group group = make_group(4);
  const auto array = counting_array(group, 100, Halo{1});
  from_each_gpu("an array's life", [&] { clone(array, "clone"); });
  from_each_gpu("exchange_halo", [&] { exchange_halo(array); });
  from_each_gpu("to_vector", [&] { to_vector(array); });
  from_each_gpu("free_memory", [&] { group.free_memory({1}); });
  from_each_gpu("time_devices", [&] { time_devices(group, [&] { emit_kernel(group, {1}, {}); }); });
  from_each_gpu("a graph's life", [&] {
    const auto graph = internals(group).try_capture({});
    ASSERT_NE(graph, nullptr);
    internals(group).executor().replay(*graph, {});
  });
}

TEST_F(FourGpus, OnlyDeviceMemoryCountsAsOneDevicesAddress) {
  const Group group = make_group(4);
  detail::GroupState& state = internals(group);
  const detail::Backend& backend = state.executor().backend();
  EXPECT_TRUE(backend.is_single_device_address(state.allocate({{3}}, 8, "device")->data()));
  EXPECT_FALSE(backend.is_single_device_address(state.allocate({{3}, true}, 8, "pinned")->data()));
}

using Slices = FourGpus;

TEST_F(Slices, HaveTheirSizesAndNoSmInCommon) {
  const Group group = make_group(5, {.gpus = {"1", "3"}, .slice_sms = {64, 16, 24, 48, 8}});
  std::vector<int> sizes;
  std::set<std::pair<int, unsigned>> sms;
  for (const stand_in::Stream& stream : streams_of(group)) {
    ASSERT_NE(stream.slice, nullptr);
    sizes.push_back(stream.sms());
    for (const unsigned sm : stream.slice->sms) sms.emplace(stream.gpu, sm);
  }
  EXPECT_THAT(gpus_of(group), ElementsAre(1, 3, 1, 3, 1));
  EXPECT_THAT(sizes, ElementsAre(64, 16, 24, 48, 8));
  EXPECT_EQ(sms.size(), 64 + 16 + 24 + 48 + 8);
}

TEST_F(Slices, ExchangeBytesWithinAndBetweenGpus) {
  const Group group = make_group(8, {.slice_sms = {64}, .route = Route::peer});
  const auto array = counting_array(group, 1000);
  redistribute(array, {1, 0, 0, 0, 0, 0, 0, 0});
  EXPECT_EQ(to_vector(array), counting(1000));
}

TEST_F(Slices, ThatAGpuCannotGiveAreRefused) {
  const auto expect_refusal = [&](const std::vector<int>& sms, const std::string& phrase) {
    const GroupOptions options{.gpus = {"0", "1"}, .slice_sms = sms};
    expect_error<UsageError>([&] { make_group(4, options); }, {phrase, "multiples of 8"});
  };
  expect_refusal({72}, "GPU 0 has 132 SMs and cannot be cut into slices of 72, 72");
  expect_refusal({12}, "slices of 12, 12");
  // By then GPU 0 is cut, and must be given back.
  expect_refusal({16, 64, 16, 72}, "GPU 1 has 132 SMs");
}

// The stand-in's clock is invented, so these times are exact.
using Timing = FourGpus;

TEST_F(Timing, EachDeviceReportsItsOwnKernels) {
  const Group group = make_group(4);
  const auto run_for = [&](int device, double seconds) {
    emit_kernel(group, {device}, {.sm_seconds = seconds * stand_in::sms_per_gpu});
  };
  run_for(0, 100);
  std::vector<double> busy;
  const auto work = [&] {
    run_for(0, 1);
    run_for(3, 2);
    run_for(3, 4);
  };
  for (const DeviceTiming& timing : time_devices(group, work)) busy.push_back(timing.busy);
  EXPECT_THAT(busy, ElementsAre(1, 0, 0, 6));
}

TEST_F(Timing, WaitingForAnotherGpuIsDelayAndNotWork) {
  const Group group = make_group(2);
  const auto message = whole(internals(group).allocate({{}, true}, 8, "message"));
  const auto timings = time_devices(group, [&] {
    const double second = stand_in::sms_per_gpu;
    emit_kernel(group, {0}, {.sm_seconds = 3 * second}, {{message, detail::Usage::write}});
    emit_kernel(group, {1}, {.sm_seconds = second}, {{message, detail::Usage::read}});
  });
  EXPECT_DOUBLE_EQ(timings[0].start_delay, 0);
  EXPECT_DOUBLE_EQ(timings[1].start_delay, 3);
  EXPECT_DOUBLE_EQ(timings[1].busy, 1);
}

TEST_F(Timing, AMeasuredBalanceFollowsTheSlicesSizes) {
  const Group group = make_group(2, {.slice_sms = {48, 16}, .route = Route::peer});
  const auto array = counting_array(group, 1024);
  measure_balance(group, [&] {
    for (const int device : {0, 1}) emit_kernel(group, {device}, {.sm_seconds = 48});
  });
  EXPECT_EQ(array.rows_on({0}).size(), 768);
  EXPECT_EQ(to_vector(array), counting(1024));
}

using Errors = FourGpus;

TEST_F(Errors, AFullGpuIsNamedAndTheGroupCarriesOn) {
  machine.faults.bytes_per_gpu = 1 << 20;
  const Group group = make_group(4);
  const auto ballast = internals(group).allocate({{3}}, 768 << 10, "ballast");
  expect_error<MemoryError>([&] { Array<Value>(group, "big", 1 << 19); },
                            {"'big' needs 512.0 KiB on device 3", "256.0 KiB is free"});
  EXPECT_EQ(group.free_memory({0}), 1 << 20);
  EXPECT_EQ(to_vector(counting_array(group, 100)), counting(100));
}

TEST_F(Errors, TooLittlePinnedMemoryIsAMemoryError) {
  machine.faults.pinned_bytes = 0;
  expect_error<MemoryError>([&] { counting_array(make_group(4), 100); }, {"pinned host memory"});
}

TEST_F(Errors, ALaunchThatFailsNamesItsKernelAndNoLaterOne) {
  const Group group = make_group(4);
  const detail::Work work = [&](const detail::Space&) { machine.fail(cudaErrorNotSupported); };
  const detail::Operation launch{{{3}}, "relax", {}, work};
  expect_error<DeviceError>([&] { internals(group).executor().issue(launch); },
                            {"GPU 3", "starting 'relax'"});
  EXPECT_EQ(to_vector(counting_array(group, 100)), counting(100));
}

TEST_F(Errors, AnExceptionInACaptureEndsIt) {
  const Group group = make_group(4);
  const detail::Work work = [](const detail::Space&) { throw UsageError("from the functor"); };
  const detail::Operation launch{{{3}}, "throws", {}, work};
  expect_error<UsageError>([&] { internals(group).try_capture({&launch, 1}); }, {"the functor"});
  EXPECT_EQ(to_vector(counting_array(group, 100)), counting(100));
}

// The other GPUs still have work queued on the failed one's memory, and on their own.
class AFailedGpu : public FourGpus, public testing::WithParamInterface<int> {
 protected:
  void queue_fault_among_copies(const Array<Value>& array) {
    const int gpu = GetParam();
    all_gather(array);
    emit_kernel(array.group(), {gpu},
                {.body = [this, gpu] { machine.gpus[gpu].has_failed = true; }},
                {{detail::state_of(array).shards().own_region({gpu}), detail::Usage::write}});
    all_gather(array);
  }
};

INSTANTIATE_TEST_SUITE_P(FourGpus, AFailedGpu, testing::Range(0, stand_in::gpu_count));

TEST_P(AFailedGpu, IsNamedAndTheGroupGoesCleanly) {
  const Group group = make_group(4);
  const auto array = counting_array(group, 100);
  queue_fault_among_copies(array);
  expect_error<DeviceError>([&] { group.fence(); },
                            {"GPU " + std::to_string(GetParam()), "illegal address"});
}

TEST_P(AFailedGpu, FoundByADestructorIsReportedByTheNextWait) {
  const Group group = make_group(4, {.route = Route::staged});
  queue_fault_among_copies(counting_array(group, 100));
  expect_error<DeviceError>([&] { group.fence(); }, {"GPU " + std::to_string(GetParam())});
}

}  // namespace
}  // namespace pk::test
