#ifndef BELIEFNET_CORE_NOISY_OR_EDITING_H_
#define BELIEFNET_CORE_NOISY_OR_EDITING_H_

// What users put into a model by hand: given graphs, edits, seed features and new tokens.

#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/network.h"
#include "core/noisy_or/training_state.h"

namespace beliefnet::noisy_or {

// Until the first step, queries see the network's values, and the defaults of graph.h for unset
// ones. Training starts unset values from ones that suit it better.
absl::StatusOr<TrainingState> StateFromNetwork(const Network& network, uint64_t seed);

// As Learner::Edit and Learner::AdmitFeatures.
absl::Status ApplyEdit(const NetworkEdit& edit, TrainingState& state);
void AdmitFeatures(std::span<const FeatureId> features, TrainingState& state);

// Makes seeds[i] the seed features of cause i.
void PlantSeeds(std::vector<std::vector<FeatureId>> seeds, TrainingState& state);
// Keeps each seeded cause ready for its seeds, however long they take to arrive.
void HoldSeeds(TrainingState& state);

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_EDITING_H_
