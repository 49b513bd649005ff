#ifndef BELIEFNET_CORE_SBN_DISPERSION_H_
#define BELIEFNET_CORE_SBN_DISPERSION_H_

#include "core/base/work_context.h"
#include "core/data/row_batch.h"
#include "core/learner.h"

namespace beliefnet::sbn {

// Chooses the negative binomial's r as the paper does, by held-out perplexity: a small network is
// trained for each candidate on most of `rows`, and predicts a fifth of the tokens of the others.
// With too few rows to tell, it is 1.
double ChooseDispersion(const Blueprint& blueprint, RowSpan rows, const WorkContext& work);

}  // namespace beliefnet::sbn

#endif  // BELIEFNET_CORE_SBN_DISPERSION_H_
