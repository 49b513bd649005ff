#ifndef BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_SAMPLER_H_
#define BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_SAMPLER_H_

#include <cstdint>
#include <vector>

#include "core/base/work_context.h"
#include "core/noisy_or/diagnosis/draws.h"
#include "core/noisy_or/diagnosis/problem.h"

namespace beliefnet::noisy_or {

struct SamplerOptions {
  uint64_t key = 0;
  // Sweeps of each chain after the warm-up. With 0 the sampler stops when the standard error is
  // small enough, or at a fixed amount of work.
  int sweeps = 0;
  bool keep_draws = false;
  // The row speaks of every feature, as a document does and a case under study seldom does.
  bool complete = false;
};

struct SamplerResult {
  std::vector<double> marginals;
  // The largest over the nodes, from the spread between the chains. The chains are independent and
  // start far apart, so slow mixing and chains stuck in different explanations both show in it.
  double standard_error = 0;
  bool converged = true;
  std::vector<Draw> draws;
};

// Estimates a problem's marginals with Gibbs sweeps and jumps (jumps.h). The run goes in rounds of
// growing length. Each round visits a node as often as the one before found it to be in doubt, and
// only the last few rounds count, so the burn-in grows with the run. The result means nothing
// once `work` is cancelled.
SamplerResult SamplePosterior(const Problem& problem, const SamplerOptions& options,
                              const WorkContext& work);

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_SAMPLER_H_
