#ifndef BELIEFNET_CORE_NOISY_OR_SUMMARIES_H_
#define BELIEFNET_CORE_NOISY_OR_SUMMARIES_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/noisy_or/graph.h"
#include "core/noisy_or/likeness.h"
#include "core/query.h"

namespace beliefnet::noisy_or {

// Describes the causes of one graph. Thread-compatible.
class Summarizer {
 public:
  // Both outlive this object.
  Summarizer(const Graph& graph, std::span<const float> cause_priors)
      : graph_(graph),
        cause_priors_(cause_priors),
        priors_(RoughPriors(graph)),
        duplicates_(graph) {}

  // Sets all but the layer. A feature's weight is its lift, s / (b + 0.06), times (p / s)^(1/4).
  // The cause turns it on with probability p, its prior is b, and s = p + (1 - p) b is its
  // probability when the cause is on. The last factor sinks common features that owe it nothing.
  CauseSummary Describe(CauseId cause, size_t top);

 private:
  std::vector<WeightedFeature> Effects(CauseId cause) const;

  const Graph& graph_;
  std::span<const float> cause_priors_;
  std::vector<float> priors_;
  DuplicateFinder duplicates_;
};

// As Model::Neighbours.
std::vector<WeightedFeature> NearestFeatures(const Graph& graph, FeatureId feature, size_t top);

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_SUMMARIES_H_
