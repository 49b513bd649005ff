#ifndef BELIEFNET_CORE_SBN_EXPLANATION_H_
#define BELIEFNET_CORE_SBN_EXPLANATION_H_

#include <vector>

#include "core/data/row_batch.h"
#include "core/query.h"
#include "core/sbn/beliefs.h"

namespace beliefnet::sbn {

// Fills the posterior's explanations and unexplained features. Parents that are on with chances m_j
// multiply a child's odds by about e^lift, where lift = sum of m_j max(W_j, 0). So 1 - e^-lift of
// the child is theirs, which they split by their terms. A cause hands its share up in the same way.
void Explain(const Parameters& parameters, const FlipTables& tables, const Row& row,
             const Beliefs& beliefs, Posterior& posterior);

// The likeliest features that the row neither has nor denies.
std::vector<WeightedFeature> PredictUnseen(const Parameters& parameters, const Row& row,
                                           const Beliefs& beliefs, int top);

}  // namespace beliefnet::sbn

#endif  // BELIEFNET_CORE_SBN_EXPLANATION_H_
