#include "trace/trace.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <set>

namespace pk::test {

Trace::Trace(const std::filesystem::path& path) : document_(Json::parse(std::ifstream(path))) {}

std::vector<Json> Trace::with(const Json& members) const {
  std::vector<Json> found;
  for (Json event : document_.at("traceEvents")) {
    const Json arguments = event.at("args");
    event.insert(arguments.begin(), arguments.end());
    Json wanted = event;
    wanted.update(members);
    if (wanted == event) found.push_back(std::move(event));
  }
  std::stable_sort(found.begin(), found.end(), [](const Json& a, const Json& b) {
    return a.value("ts", 0.0) < b.value("ts", 0.0);
  });
  return found;
}

void Trace::expect_well_formed() const {
  EXPECT_EQ(header().at("format"), "polykos-trace");
  EXPECT_EQ(header().at("version"), 1);
  EXPECT_EQ(footer(), Json({{"complete", true}, {"dropped_events", 0}}));
  std::set<Json> devices;
  for (const Json& device : with({{"ph", "M"}, {"name", "device"}})) {
    EXPECT_TRUE(devices.insert(device.at("device")).second) << device;
  }
  std::map<Json, double> busy_until;
  for (const Json& track : with({{"name", "thread_name"}})) busy_until[track.at("tid")] = 0;
  for (const Json& event : with({{"ph", "X"}})) {
    if (!event.contains("stream") || event.at("cat") == "call") continue;
    ASSERT_TRUE(devices.contains(event.at("device"))) << event;
    ASSERT_TRUE(busy_until.contains(event.at("tid"))) << event;
    // Before a first launch, Kokkos uploads a pointer on its own stream, beside the queue's work.
    const bool is_nested = end_of(event) <= busy_until[event.at("tid")] + 1e-4;
    if (is_nested && event.value("from", "") == "pageable") continue;
    ASSERT_GE(start_of(event) + 1e-4, busy_until[event.at("tid")]) << event;
    busy_until[event.at("tid")] = end_of(event);
  }
}

}  // namespace pk::test
