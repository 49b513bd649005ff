#ifndef BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_DRAWS_H_
#define BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_DRAWS_H_

#include <span>
#include <vector>

#include "core/noisy_or/diagnosis/chains.h"
#include "core/noisy_or/diagnosis/problem.h"

namespace beliefnet::noisy_or {

// The state of every node in every chain at one time. Draws answer what marginals cannot: two
// rival causes at 0.5 each may always be on one at a time.
using Draw = std::vector<Chains::Mask>;

// Fills Solution::fired and Solution::unprompted.
void EstimateFirings(const Problem& problem, std::span<const Draw> draws, Solution& solution);

// See Solution::silence.
double EstimateSilence(std::span<const Draw> draws, std::span<const NodeWeight> weights);

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_DRAWS_H_
