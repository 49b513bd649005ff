#ifndef BELIEFNET_TESTS_STATUS_MATCHERS_H_
#define BELIEFNET_TESTS_STATUS_MATCHERS_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/base/status_macros.h"

namespace beliefnet {

inline const absl::Status& StatusOf(const absl::Status& status) { return status; }
template <typename T>
const absl::Status& StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// Succeeds when a Status or StatusOr has `code` and a message that contains `text`.
template <typename Result>
testing::AssertionResult FailsWith(const Result& result, absl::StatusCode code,
                                   const std::string& text) {
  const absl::Status& status = StatusOf(result);
  if (status.code() == code && std::string(status.message()).find(text) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "got " << status.ToString();
}

}  // namespace beliefnet

#define EXPECT_OK(expression) EXPECT_EQ(::beliefnet::StatusOf(expression), absl::OkStatus())
#define ASSERT_OK(expression) ASSERT_EQ(::beliefnet::StatusOf(expression), absl::OkStatus())
#define ASSERT_OK_AND_ASSIGN(target, expression)           \
  auto BELIEFNET_CONCAT(result_, __LINE__) = (expression); \
  ASSERT_OK(BELIEFNET_CONCAT(result_, __LINE__));          \
  target = *std::move(BELIEFNET_CONCAT(result_, __LINE__))

#endif  // BELIEFNET_TESTS_STATUS_MATCHERS_H_
