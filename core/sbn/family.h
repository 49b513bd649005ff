#ifndef BELIEFNET_CORE_SBN_FAMILY_H_
#define BELIEFNET_CORE_SBN_FAMILY_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/learner.h"
#include "core/sbn/options.h"

namespace beliefnet::sbn {

// The family of sigmoid belief networks. Fails with INVALID_ARGUMENT, naming the field, its value
// and its bound, if the options are not valid.
absl::StatusOr<std::unique_ptr<Family>> MakeFamily(const Options& options);

}  // namespace beliefnet::sbn

#endif  // BELIEFNET_CORE_SBN_FAMILY_H_
