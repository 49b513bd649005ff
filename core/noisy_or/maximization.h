#ifndef BELIEFNET_CORE_NOISY_OR_MAXIMIZATION_H_
#define BELIEFNET_CORE_NOISY_OR_MAXIMIZATION_H_

// The M-step.
//
// log(exp(a) - 1) is convex in the logarithms of the weights that add up to a, so Jensen's
// inequality bounds the ELBO below by the sum over weights of count * log(w) - exposure * w, with
// the counts and exposures of ascent.h. That is largest at w = count / exposure. Online, each
// weight is such a ratio of sums that slowly forget:
//
//   w <- (kept * w + count) / (kept + exposure),     mass <- kept + exposure,
//
// where `kept` is what remains of the mass. A cause's edges share one mass, and so do all leaks.
// A cause forgets only as new rows replace what it knew, so an idle one keeps its weights.
//
// Structure learning picks the edges that chance has favoured, so their counts are too high. With
// `learns_structure`, an edge that stands for n occurrences keeps n / (n + 1) of each count, which
// at the fixed point takes one occurrence off it.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/learner.h"
#include "core/noisy_or/options.h"
#include "core/noisy_or/parameters.h"
#include "core/noisy_or/statistics.h"

namespace beliefnet::noisy_or {

// How much evidence stands behind the weights.
struct Memory {
  uint64_t rows = 0;  // Ever trained on.
  double leak_mass = 1;
  std::vector<float> cause_mass;
};

// The number of different rows behind the weights.
double DistinctRows(const Memory& memory, const Schedule& schedule);

// Takes a step from statistics of at least one row, of which `step_rows` make a full step.
void UpdateWeights(const RowStatistics& statistics, const Schedule& schedule,
                   const Options& options, bool learns_structure, size_t step_rows,
                   Parameters& parameters, Memory& memory);

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_MAXIMIZATION_H_
