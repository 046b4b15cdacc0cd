#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <initializer_list>
#include <string>

namespace pk::test {

/// Expects `action` to throw an `Expected` whose message is one line with all these phrases, and
/// to print nothing.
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
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_THAT(message, testing::Not(testing::HasSubstr("\n")));
  for (const std::string& phrase : phrases) EXPECT_THAT(message, testing::HasSubstr(phrase));
}

}  // namespace pk::test
