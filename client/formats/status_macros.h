#ifndef BELIEFNET_CLIENT_FORMATS_STATUS_MACROS_H_
#define BELIEFNET_CLIENT_FORMATS_STATUS_MACROS_H_

#include <utility>

#include "absl/status/statusor.h"

// The readers include nothing from core/, so they have these of their own. Only .cc files use them.

#define RETURN_IF_ERROR(...)                                                 \
  do {                                                                       \
    if (absl::Status outcome = (__VA_ARGS__); !outcome.ok()) return outcome; \
  } while (false)

#define FORMATS_JOIN(a, b) a##b
#define FORMATS_ASSIGN_OR_RETURN(line, target, ...)                                                \
  auto FORMATS_JOIN(outcome_, line) = (__VA_ARGS__);                                               \
  if (!FORMATS_JOIN(outcome_, line).ok()) return std::move(FORMATS_JOIN(outcome_, line)).status(); \
  target = *std::move(FORMATS_JOIN(outcome_, line))
#define ASSIGN_OR_RETURN(target, ...) FORMATS_ASSIGN_OR_RETURN(__LINE__, target, __VA_ARGS__)

#endif  // BELIEFNET_CLIENT_FORMATS_STATUS_MACROS_H_
