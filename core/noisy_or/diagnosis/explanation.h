#ifndef BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_EXPLANATION_H_
#define BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_EXPLANATION_H_

#include "core/noisy_or/diagnosis/problem.h"
#include "core/noisy_or/graph.h"
#include "core/query.h"

namespace beliefnet::noisy_or {

// Fills Solution::fired and Solution::unprompted from the marginals, taken to be independent.
void ApproximateFirings(const Problem& problem, Solution& solution);

// Fills Posterior::explanations and Posterior::unexplained.
//
// The probability that none of a present feature's edges fired is its unexplained share. The rest
// is divided among its parents in proportion to the probability that their edges fired, and each
// parent passes its share on to its own parents by the same rule.
void Explain(const Graph& graph, const Problem& problem, const Solution& solution,
             Posterior& posterior);

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_EXPLANATION_H_
