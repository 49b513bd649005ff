#ifndef BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_EXACT_H_
#define BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_EXACT_H_

#include <cstdint>
#include <optional>

#include "core/base/work_context.h"
#include "core/noisy_or/diagnosis/plan.h"
#include "core/noisy_or/diagnosis/problem.h"

namespace beliefnet::noisy_or {

// Runs `plan` and returns log P(evidence). The marginals all come from one more run, backwards.
//
// No step subtracts or increases the table's sum, so rounding errors stay relative, and underflow
// loses at most 1e-308 an entry. A part of the problem whose probability is too small for that to
// be harmless is run again on logarithms, which is slower. Returns nothing if that would exceed
// `max_work`, if the tables need more than 256 MiB, or once `work` is cancelled.
std::optional<double> SolveExactly(const Problem& problem, const Plan& plan, Detail detail,
                                   uint64_t max_work, const WorkContext& work, Solution& solution);

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_EXACT_H_
