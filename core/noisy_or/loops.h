#ifndef BELIEFNET_CORE_NOISY_OR_LOOPS_H_
#define BELIEFNET_CORE_NOISY_OR_LOOPS_H_

#include "core/noisy_or/parameters.h"

namespace beliefnet::noisy_or {

// Whether belief propagation makes a better E-step than the variational bound.
//
// The bound favours certain posteriors. Where the evidence on a cause is weak, training on it makes
// the cause too rare and its edges too strong. Propagation has no such bias. But it counts evidence
// twice around a loop, and training exploits the loops that a cause of causes closes. Where short
// loops are many, as among topics, it leads to models that the ELBO and variational queries fit
// badly.
bool SuitsPropagation(const Parameters& parameters);

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_LOOPS_H_
