#include <gmock/gmock.h>

#include <fstream>

#include <polykos/io/text_file.hpp>
#include <polykos/support/error.hpp>

#include "support/expect_error.hpp"
#include "support/files.hpp"

namespace pk::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;

std::vector<std::string> lines_of(const std::string& bytes) {
  const TemporaryFolder folder;
  std::ofstream(folder / "text", std::ios::binary) << bytes;
  io::TextFile file(folder / "text");
  std::vector<std::string> lines;
  while (const auto line = file.next_line()) lines.emplace_back(*line);
  return lines;
}

TEST(TextFile, TakesAnyLineEnding) {
  EXPECT_THAT(lines_of("a\nb\r\nc\r\rd"), ElementsAre("a", "b", "c", "", "d"));
  EXPECT_THAT(lines_of("a\r\n"), ElementsAre("a"));
  EXPECT_THAT(lines_of(""), ElementsAre());
}

TEST(TextFile, TakesUtf8AndUtf16) {
  EXPECT_THAT(lines_of("\xEF\xBB\xBFx\n"), ElementsAre("x"));
  EXPECT_THAT(lines_of("\xFF\xFEx\0\xE9\0\n\0\xAC\x20"s), ElementsAre("xé", "€"));
  EXPECT_THAT(lines_of("\xFE\xFF\0x\xD8\x34\xDD\x1E"s), ElementsAre("x𝄞"));
}

TEST(TextFile, PassesOtherBytesOnAcrossItsBlocks) {
  const std::string long_line((64 << 10) - 1, '\xF6');
  EXPECT_THAT(lines_of(long_line + "\r\nb"), ElementsAre(long_line, "b"));
}

TEST(TextFile, RefusesWhatIsNotText) {
  expect_error<InputError>([] { lines_of("x\0y\0"s); }, {"UTF-16 without a byte order mark"});
  expect_error<InputError>([] { lines_of("abc\nd\0e"s); }, {"line 2", "not a text file"});
  expect_error<InputError>([] { lines_of("\xFF\xFEx\0y"s); }, {"line 1", "UTF-16"});
  expect_error<InputError>([] { io::TextFile("no such file").next_line(); }, {"does not exist"});
}

}  // namespace
}  // namespace pk::test
