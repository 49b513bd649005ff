#ifndef BELIEFNET_CORE_NOISY_OR_LOOPS_H_
#define BELIEFNET_CORE_NOISY_OR_LOOPS_H_

#include "core/noisy_or/parameters.h"

namespace beliefnet::noisy_or {

// Whether belief propagation makes a better E-step than the variational bound.
//
// The bound favours certain posteriors. Where the evidence on a cause is weak, training on it makes
// the cause too rare and its edges too strong. Propagation has no such bias, but it counts evidence
// twice around a loop, and training learns to exploit that where loops are many, or where a cause
// of causes closes them.
bool SuitsPropagation(const Parameters& parameters);

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_LOOPS_H_
