#ifndef BELIEFNET_SERVER_MODEL_FAMILIES_H_
#define BELIEFNET_SERVER_MODEL_FAMILIES_H_

// The only place where the server tells one family from another.

#include <memory>

#include "absl/status/statusor.h"
#include "beliefnet/v1/model.pb.h"
#include "core/learner.h"

namespace beliefnet::server {

absl::StatusOr<std::unique_ptr<Family>> MakeFamily(const v1::ModelSpec& spec);

absl::StatusOr<std::unique_ptr<Family>> MakeNoisyOrFamily(const v1::NoisyOrOptions& options);
absl::StatusOr<std::unique_ptr<Family>> MakeSbnFamily(const v1::SbnOptions& options);

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_MODEL_FAMILIES_H_
