#ifndef BELIEFNET_CORE_SBN_STARTING_VALUES_H_
#define BELIEFNET_CORE_SBN_STARTING_VALUES_H_

// Where training starts from.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/base/random.h"
#include "core/data/row_batch.h"
#include "core/learner.h"
#include "core/sbn/parameters.h"

namespace beliefnet::sbn {

// The layers of a network that is given none.
std::vector<size_t> DefaultLayers(size_t num_features, size_t rows);

// Sets the features' biases to fit their frequencies in `rows` with no cause on.
void StartFeatures(RowSpan rows, Parameters& parameters);

// Makes each of `features` as rare as one that has only just shown up, with tiny weights.
void RestartFeatures(std::span<const FeatureId> features, uint64_t rows_seen, uint64_t key,
                     Parameters& parameters);

// Sets a new cause's bias, and the recognition network's to match.
void StartCause(Place place, Parameters& parameters);

// Small and random, to tell units apart.
float StartingWeight(Random& random);

// Adds fully connected layers to a network that has no causes.
void StartLayers(std::span<const size_t> layers, uint64_t key, Parameters& parameters);

// The edit that ties each seeded cause to its features.
NetworkEdit SeedEdit(const Blueprint& blueprint);

}  // namespace beliefnet::sbn

#endif  // BELIEFNET_CORE_SBN_STARTING_VALUES_H_
