#ifndef BELIEFNET_CORE_SBN_LEARNER_H_
#define BELIEFNET_CORE_SBN_LEARNER_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "core/learner.h"
#include "core/sbn/parameters.h"

namespace beliefnet::sbn {

// Online Monte Carlo EM from the given parameters.
std::unique_ptr<Learner> MakeLearner(const Recipe& recipe, uint64_t seed, Parameters parameters);

// docs/sbn.md lists the stored fields.
absl::StatusOr<std::unique_ptr<Learner>> LoadLearner(const Recipe& recipe, ByteReader& in);

// Roughly the memory of a learner and its statistics, given the width of each layer from the
// features up. Not an integer type, which absurd sizes would overflow.
double LearnerBytes(const Recipe& recipe, std::span<const size_t> widths);

}  // namespace beliefnet::sbn

#endif  // BELIEFNET_CORE_SBN_LEARNER_H_
