#include "server/model/families.h"

namespace beliefnet::server {

absl::StatusOr<std::unique_ptr<Family>> MakeFamily(const v1::ModelSpec& spec) {
  if (spec.has_sbn()) return MakeSbnFamily(spec.sbn());
  return MakeNoisyOrFamily(spec.noisy_or());
}

}  // namespace beliefnet::server
