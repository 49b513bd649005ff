#ifndef BELIEFNET_CORE_NOISY_OR_FAMILY_H_
#define BELIEFNET_CORE_NOISY_OR_FAMILY_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/learner.h"
#include "core/noisy_or/options.h"

namespace beliefnet::noisy_or {

// Fails with INVALID_ARGUMENT, naming the field, its value and its bound.
absl::StatusOr<std::unique_ptr<Family>> MakeFamily(const Options& options);

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_FAMILY_H_
