#ifndef BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_ANNEALING_H_
#define BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_ANNEALING_H_

#include <cstdint>
#include <span>

#include "core/base/work_context.h"
#include "core/noisy_or/diagnosis/problem.h"

namespace beliefnet::noisy_or {

// Estimates log P(evidence) by annealed importance sampling along P^beta * q^(1 - beta), where q
// is independent with the probability start[i] for node i. The estimate of P is unbiased, so its
// logarithm is a lower bound in expectation, and one that starts from the ELBO of q and rises with
// `steps`. 0 steps asks for the default. The result means nothing once `work` is cancelled.
double AnnealEvidence(const Problem& problem, std::span<const double> start, int steps,
                      uint64_t key, const WorkContext& work);

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_ANNEALING_H_
