#ifndef BELIEFNET_CORE_SBN_ANNEALING_H_
#define BELIEFNET_CORE_SBN_ANNEALING_H_

// Annealed importance sampling (Neal, 2001) of log P(row). A chain starts from the base b,
// independent units with the chances of one recognition pass, and follows b^(1 - t) * p(row,
// causes)^t from t = 0 to 1, with one Gibbs sweep at each step, and adds up (change in t) * (log p
// - log b). The exponential of that sum is an unbiased estimate of P(row), so the sum is a lower
// bound in expectation. Run backwards from a true posterior sample, the same sum is an upper bound
// in expectation (Grosse et al., 2015).

#include <span>

#include "core/base/work_context.h"
#include "core/sbn/chain.h"

namespace beliefnet::sbn {

// Sets an estimate for each of `chains`, which are freshly reset. Stops early if cancelled.
void Anneal(std::span<Chain> chains, int steps, const WorkContext& work,
            std::span<double> estimates);

// The backward run, by which tests bracket the forward one. `truths` has a row for each chain,
// whose evidence lists the causes that were on when the chain's row was drawn from the model.
void AnnealBackwards(std::span<Chain> chains, RowSpan truths, int steps,
                     std::span<double> estimates);

}  // namespace beliefnet::sbn

#endif  // BELIEFNET_CORE_SBN_ANNEALING_H_
