#ifndef BELIEFNET_CORE_NOISY_OR_STRUCTURE_REVIEW_H_
#define BELIEFNET_CORE_NOISY_OR_STRUCTURE_REVIEW_H_

// Structure learning. Training fills a window with traces, and then a review uses it to merge
// duplicate causes, prune edges, grow edges, split causes and find new ones, layer by layer. The
// first graph is built by the same reviews, starting from no edges at all.

#include <cstddef>
#include <cstdint>

#include "core/base/work_context.h"
#include "core/learner.h"
#include "core/noisy_or/statistics.h"
#include "core/noisy_or/training_state.h"

namespace beliefnet::noisy_or {

// Only this many layers, from the data up, have their structure learned.
inline constexpr size_t kMaxLearnedLayers = 8;

// The largest window of a model of this size.
Traces::Capacity WindowCapacity(size_t num_features, size_t num_causes);

// Takes the traces of a step whose weights have been updated, and reviews the structure if due.
void LearnStructure(const RowStatistics& statistics, const Schedule& schedule,
                    const WorkContext& work, TrainingState& state);

// Reviews the structure now, and empties the window.
void ReviewStructure(const Schedule& schedule, const WorkContext& work, TrainingState& state);

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_STRUCTURE_REVIEW_H_
