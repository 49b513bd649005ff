#ifndef BELIEFNET_CORE_NOISY_OR_STRUCTURE_PRUNING_H_
#define BELIEFNET_CORE_NOISY_OR_STRUCTURE_PRUNING_H_

// Takes out what a graph does not need. A cause that goes keeps its id, with no edges, for reuse.

#include <vector>

#include "core/noisy_or/graph.h"
#include "core/noisy_or/structure/window.h"
#include "core/noisy_or/training_state.h"

namespace beliefnet::noisy_or {

// The worth of each cause's edges, in nats for each row.
struct Appraisal {
  std::vector<float> priors;  // Of every node of the graph.
  std::vector<float> worths;
};

// Removes the edges that are worth too little over `distinct_rows`, and then the causes that have
// fewer than two children. An idle cause is judged by the rows in which it was active.
Appraisal Prune(const Graph& graph, double distinct_rows, Window& window, TrainingState& state);

// Merges causes of one layer that have the same effect or are on in the same rows.
void MergeDuplicates(const Graph& graph, Window& window, TrainingState& state);

// Removes the cause's edges, and gives what they accounted for back to its children's leaks.
// `graph` is the state's from before any of these calls.
void Retire(CauseId cause, const Graph& graph, Window& window, TrainingState& state);

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_STRUCTURE_PRUNING_H_
