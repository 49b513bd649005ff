#include "core/noisy_or/summaries.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/noisy_or/parameters.h"

namespace beliefnet::noisy_or {
namespace {

// A path less likely than this is not followed further down.
constexpr double kLeastReach = 1e-4;
// Keeps the rarest features from seeming the most telling.
constexpr double kLeastBackground = 0.06;
// A cause is dead if its prior, or the sum of its edges' probabilities, is below this.
constexpr double kLeastEffect = 1e-8;

double Finite(double weight) { return std::min<double>(weight, kMaxWeight); }

double IncomingNorm(const Graph& graph, uint32_t node) {
  double sum = 0;
  for (const Graph::Link& parent : graph.parents(node)) {
    sum += Finite(parent.weight) * Finite(parent.weight);
  }
  return std::sqrt(sum);
}

}  // namespace

// The probability that `cause` turns each feature on, with its paths taken as independent.
std::vector<WeightedFeature> Summarizer::Effects(CauseId cause) const {
  // Highest layer first, so that a cause has heard from all its parents when its turn comes.
  std::map<std::pair<int, CauseId>, double> waiting = {{{-graph_.layer(cause), cause}, 1}};
  absl::flat_hash_map<FeatureId, double> reached;
  while (!waiting.empty()) {
    const auto [key, reach] = *waiting.begin();
    waiting.erase(waiting.begin());
    if (reach < kLeastReach) continue;
    for (const auto [child, weight] : graph_.children(key.second)) {
      double& on = graph_.IsCause(child) ? waiting[{-graph_.layer(child), child}]
                                         : reached[graph_.Id(child).index];
      on += (1 - on) * reach * ProbabilityOf(weight);
    }
  }
  std::vector<WeightedFeature> effects;
  for (const auto& [feature, on] : reached) {
    if (on > 0) effects.push_back({feature, static_cast<float>(on)});
  }
  return effects;
}

CauseSummary Summarizer::Describe(CauseId cause, size_t top) {
  CauseSummary summary{.prior = cause_priors_[cause], .top_features = Effects(cause)};
  for (auto& [feature, weight] : summary.top_features) {
    const double prior = priors_[graph_.FeatureNode(feature)];
    const double on = weight + (1 - weight) * prior;
    weight = on / (prior + kLeastBackground) * std::sqrt(std::sqrt(weight / on));
  }
  KeepHeaviest(summary.top_features, top);

  double effect = 0;
  for (const auto [child, weight] : graph_.children(cause)) {
    const float probability = ProbabilityOf(weight);
    effect += probability;
    if (graph_.IsCause(child)) summary.children.push_back({child, probability});
  }
  std::ranges::stable_sort(summary.children, std::greater(), &CauseSummary::Link::value);
  summary.children.resize(std::min(top, summary.children.size()));
  summary.dead = effect < kLeastEffect || priors_[cause] < kLeastEffect;
  if (!summary.dead) summary.duplicate_of = duplicates_.Find(cause);
  return summary;
}

std::vector<WeightedFeature> NearestFeatures(const Graph& graph, FeatureId feature, size_t top) {
  const uint32_t node = graph.FeatureNode(feature);
  absl::flat_hash_map<uint32_t, double> products;
  for (const Graph::Link& parent : graph.parents(node)) {
    for (const auto [other, weight] : graph.children(parent.node)) {
      if (other == node || graph.IsCause(other)) continue;
      products[other] += Finite(parent.weight) * Finite(weight);
    }
  }
  const double norm = IncomingNorm(graph, node);
  std::vector<WeightedFeature> nearest;
  for (const auto& [other, product] : products) {
    if (product <= 0) continue;
    const float cosine = product / (norm * IncomingNorm(graph, other));
    nearest.push_back({graph.Id(other).index, std::min(cosine, 1.0f)});
  }
  KeepHeaviest(nearest, top);
  return nearest;
}

}  // namespace beliefnet::noisy_or
