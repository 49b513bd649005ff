#include "core/sbn/explanation.h"

#include <algorithm>
#include <cmath>

namespace beliefnet::sbn {
namespace {

// Smaller shares of a feature are not worth listing.
constexpr float kLeastShare = 0.02;

struct Share {
  uint32_t unit = 0;
  float share = 0;
};

// Adds `share` of a child of `layer`, split among its parents, to `parents`.
float HandUp(const Parameters& parameters, const FlipTables& tables, const Beliefs& beliefs,
             size_t layer, Share child, std::vector<float>& parents) {
  const float* weights = tables[layer].by_child()[child.unit];
  const auto term = [&](size_t j) {
    return beliefs.causes[parameters.causes[layer + 1][j]] * std::max(weights[j], 0.F);
  };
  float lift = 0;
  for (size_t j = 0; j < parents.size(); ++j) lift += term(j);
  if (lift < 1e-6F) return 0;
  const float explained = -child.share * std::expm1(-lift);
  for (size_t j = 0; j < parents.size(); ++j) parents[j] += explained * term(j) / lift;
  return explained;
}

}  // namespace

void Explain(const Parameters& parameters, const FlipTables& tables, const Row& row,
             const Beliefs& beliefs, Posterior& posterior) {
  std::vector<std::vector<WeightedFeature>> by_cause(parameters.places.size());
  std::vector<float> parents;
  for (const FeatureId feature : row.features) {
    std::vector<Share> children = {{feature, 1}};
    for (size_t layer = 0; layer < parameters.depth(); ++layer) {
      parents.assign(parameters.width(layer + 1), 0);
      float explained = 0;
      for (const Share child : children) {
        explained += HandUp(parameters, tables, beliefs, layer, child, parents);
      }
      if (layer == 0 && explained < 0.5) posterior.unexplained.push_back({feature, 1 - explained});
      children.clear();
      for (uint32_t unit = 0; unit < parents.size(); ++unit) {
        if (parents[unit] < kLeastShare) continue;
        children.push_back({unit, parents[unit]});
        by_cause[parameters.causes[layer + 1][unit]].push_back({feature, parents[unit]});
      }
    }
  }
  KeepHeaviest(posterior.unexplained);
  for (CauseId cause = 0; cause < by_cause.size(); ++cause) {
    if (by_cause[cause].empty()) continue;
    KeepHeaviest(by_cause[cause]);
    posterior.explanations.push_back({cause, std::move(by_cause[cause])});
  }
}

std::vector<WeightedFeature> PredictUnseen(const Parameters& parameters, const Row& row,
                                           const Beliefs& beliefs, int top) {
  std::vector<bool> known(parameters.num_features());
  for (const FeatureId feature : row.features) known[feature] = true;
  for (const Evidence& given : row.evidence) {
    if (!given.node.hidden() && given.state == State::kAbsent) known[given.node.index] = true;
  }
  std::vector<WeightedFeature> features;
  for (FeatureId feature = 0; feature < known.size(); ++feature) {
    if (!known[feature]) features.push_back({feature, std::min(beliefs.features[feature], 1.F)});
  }
  KeepHeaviest(features, top);
  return features;
}

}  // namespace beliefnet::sbn
