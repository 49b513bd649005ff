#ifndef BELIEFNET_TESTS_REFERENCE_PLANTED_NOISY_OR_H_
#define BELIEFNET_TESTS_REFERENCE_PLANTED_NOISY_OR_H_

// Seeded noisy-OR networks to recover, rows drawn from them, and a plain training loop.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/base/work_context.h"
#include "core/data/row_batch.h"
#include "core/learner.h"
#include "core/network.h"

namespace beliefnet::reference {

// One cause for each list of features.
Network PlantedPatterns(size_t num_features, const std::vector<std::vector<FeatureId>>& patterns,
                        double prior, double probability, double leak);

// `count` patterns of `size` consecutive features, side by side from feature `first`.
std::vector<std::vector<FeatureId>> Runs(size_t count, size_t size, FeatureId first = 0);

// Eight patches and strokes on an image of 8 x 8 pixels, each of which overlaps others.
std::vector<std::vector<FeatureId>> OverlappingShapes(uint64_t seed);

struct HierarchyShape {
  size_t features = 0;
  std::vector<size_t> layers;  // Nearest the data first.
  size_t parents = 5;          // Of each node below the top. The first is its strong one.
  double active_top_causes = 1;
  // The mean number of children that a cause turns on.
  double causes_per_cause = 2;
  double features_per_cause = 4;
};

// A topic hierarchy in which a node's parents lie near each other.
Network PlantedHierarchy(const HierarchyShape& shape, uint64_t seed);

// Every value of `network` is set. With `with_causes`, each row's evidence has every cause's state.
RowBatch DrawRows(const Network& network, size_t count, uint64_t seed, bool with_causes = false);

// The same nodes and edges, with no values.
Network WithoutValues(Network network);

// Steps of the learner's own size, with the same schedule for each.
void Stream(Learner& learner, RowSpan rows, const Schedule& schedule = {},
            const WorkContext& work = {});
// Passes over a data set, as a budget that anneals.
void Train(Learner& learner, RowSpan rows, int passes, const WorkContext& work = {});

// For each planted cause, the best cosine of its features' probabilities with a learned cause's.
struct Match {
  CauseId cause = 0;
  double cosine = 0;
};
std::vector<Match> MatchCauses(const Network& planted, const Network& learned);

}  // namespace beliefnet::reference

#endif  // BELIEFNET_TESTS_REFERENCE_PLANTED_NOISY_OR_H_
