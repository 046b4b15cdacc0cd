#include <gmock/gmock.h>

#include <array>
#include <cstdlib>

#include <polykos/support/error.hpp>
#include <polykos/support/text.hpp>

#include "support/devices.hpp"
#include "support/expect_error.hpp"

namespace pk::test {
namespace {

using testing::ElementsAre;

TEST(Numbers, IntegersMayBeWrittenAsPowers) {
  EXPECT_EQ(parse_integer("n", "2^24", 0, 1 << 30), 16777216);
  EXPECT_EQ(parse_integer("n", "1e6", 0, 1 << 30), 1000000);
  EXPECT_EQ(parse_integer("n", "010", 0, 100), 10);
  EXPECT_EQ(parse_seed("s", "18446744073709551615"), ~std::uint64_t{0});
}

TEST(Numbers, ABadOneIsNamed) {
  for (const char* text : {"", "ten", "1.5", "-1", "12x", "2^70", "1e30", "99999999999999999999"}) {
    expect_error<UsageError>([&] { parse_integer("--count", text, 0, 1000); }, {"--count"});
  }
  for (const char* text : {"", "nan", "inf", "1,5", "1e999"}) {
    expect_error<UsageError>([&] { parse_real("--rate", text); }, {"--rate"});
  }
}

TEST(Runtime, TakesItsFlagsAndLeavesTheRest) {
  std::array<std::string, 8> words{"program",         "--devices", "3",       "input",
                                   "--balance=1,2,1", "--",        "--route", "x"};
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  int argc = 8;
  const Group group = Runtime(argc, argv.data()).devices();
  EXPECT_THAT(group.balance(), ElementsAre(1, 2, 1));
  EXPECT_THAT(std::vector<std::string>(argv.begin(), argv.begin() + argc),
              ElementsAre("program", "input", "--", "--route", "x"));
}

TEST(Group, TakesItsSizeFromTheEnvironment) {
  setenv("POLYKOS_DEVICES", "5", 1);
  EXPECT_EQ(devices(GroupOptions{}).size(), 5);
  EXPECT_EQ(devices(2).size(), 2);
  unsetenv("POLYKOS_DEVICES");
}

TEST(Group, RefusesBadOptions) {
  expect_error<UsageError>([] { devices(0); }, {"1 to 4096"});
  expect_error<UsageError>([] { devices({.devices = 2, .balance = {1}}); }, {"1 weights for 2"});
  expect_error<UsageError>([] { devices({.devices = 2, .balance = {0, 0}}); }, {"not all zero"});
  expect_error<UsageError>([] { GroupOptions().set("--route", "fast"); }, {"zero-copy", "fast"});
}

TEST(Group, SlicesHaveTheirOwnSms) {
  SKIP_UNLESS_GPU("slices are green contexts");
  const Group group = devices({.gpus = {"0"}, .slice_sms = {8, 16}});
  EXPECT_EQ(group.info({1}).kind, DeviceKind::slice);
  EXPECT_THAT(group.description(), testing::HasSubstr("2 slices of 8 and 16 SMs"));
  expect_error<UsageError>([] { devices({.devices = 64, .slice_sms = {2048}}); },
                           {"cannot be cut"});
}

}  // namespace
}  // namespace pk::test
