#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <initializer_list>
#include <string>

namespace pk::test {

/// Expects `action` to throw an `Expected` whose message is one line with all these phrases, and
/// to print nothing. On GPUs without peer access, any first exchange warns of that.
template <class Expected>
void expect_error(const std::function<void()>& action, std::initializer_list<std::string> phrases) {
  std::string message = "(nothing was thrown)";
  testing::internal::CaptureStderr();
  try {
    action();
  } catch (const Expected& error) {
    message = error.what();
  } catch (const std::exception& error) {
    ADD_FAILURE() << "an error of another type: " << error.what();
  }
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::AnyOf("", testing::MatchesRegex("[^\n]* have no peer access[^\n]*\n")));
  EXPECT_THAT(message, testing::Not(testing::HasSubstr("\n")));
  for (const std::string& phrase : phrases) EXPECT_THAT(message, testing::HasSubstr(phrase));
}

}  // namespace pk::test
