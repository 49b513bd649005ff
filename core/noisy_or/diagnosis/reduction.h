#ifndef BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_REDUCTION_H_
#define BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_REDUCTION_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/data/row_batch.h"
#include "core/noisy_or/diagnosis/background.h"
#include "core/noisy_or/diagnosis/problem.h"
#include "core/noisy_or/graph.h"

namespace beliefnet::noisy_or {

// Cuts the graph down to what `row` leaves open. The members are the causes that the row lists,
// `extra_causes`, and all ancestors of those and of the features that it lists; the cost follows
// their edges. `background`, built for `row.unlisted`, stands for the other causes.
//
// Probabilities of 0 and 1 are followed through by logic, not by arithmetic. Evidence of
// probability zero fails with INVALID_ARGUMENT and a message that names a node at fault.
absl::StatusOr<Problem> Reduce(const Graph& graph, const Background& background, const Row& row,
                               std::span<const CauseId> extra_causes = {});

// The causes outside `problem` on which the effects of two of its members are likely to meet, given
// a guess at each node's probability. That is where the background errs, so they are worth adding.
std::vector<CauseId> FindMeetingPoints(const Graph& graph, const Problem& problem,
                                       std::span<const double> guesses);

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_REDUCTION_H_
