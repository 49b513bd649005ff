#ifndef BELIEFNET_CORE_BASE_STATUS_MACROS_H_
#define BELIEFNET_CORE_BASE_STATUS_MACROS_H_

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#define BELIEFNET_CONCAT_EXPANDED(a, b) a##b
#define BELIEFNET_CONCAT(a, b) BELIEFNET_CONCAT_EXPANDED(a, b)

// Returns the absl::Status of `expression` from the calling function unless it is OK.
#define RETURN_IF_ERROR(expression)                                                        \
  do {                                                                                     \
    if (absl::Status macro_status = (expression); !macro_status.ok()) return macro_status; \
  } while (false)

// Moves the value of an absl::StatusOr into `target`, or returns its error.
#define ASSIGN_OR_RETURN(target, expression)               \
  auto BELIEFNET_CONCAT(result_, __LINE__) = (expression); \
  if (!BELIEFNET_CONCAT(result_, __LINE__).ok())           \
    return BELIEFNET_CONCAT(result_, __LINE__).status();   \
  target = *std::move(BELIEFNET_CONCAT(result_, __LINE__))

#endif  // BELIEFNET_CORE_BASE_STATUS_MACROS_H_
