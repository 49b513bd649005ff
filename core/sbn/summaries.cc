#include "core/sbn/summaries.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/kernels/activations.h"
#include "core/sbn/observation.h"

namespace beliefnet::sbn {
namespace {

constexpr float kDeadPrior = 1e-4;
constexpr float kDeadWeight = 0.05;
constexpr float kDuplicateCosine = 0.95;

std::vector<uint32_t> AllUnits(size_t width) {
  std::vector<uint32_t> units(width);
  std::iota(units.begin(), units.end(), 0);
  return units;
}

float Dot(const float* a, const float* b, size_t size) {
  return std::transform_reduce(a, a + size, b, 0.F);
}

float Cosine(float dot, float square_a, float square_b) {
  return square_a > 0 && square_b > 0 ? dot / std::sqrt(square_a) / std::sqrt(square_b) : 0;
}

// The prediction when one cause has `state` and means are passed down from its layer's priors.
Floats PredictGiven(const Parameters& parameters, std::span<const float> priors, Place place,
                    float state) {
  Floats means;
  for (const CauseId cause : parameters.causes[place.layer]) means.push_back(priors[cause]);
  means[place.unit] = state;
  for (size_t layer = place.layer; layer-- > 0;) {
    const Matrix& map = parameters.generative[layer];
    Floats logits(map.stride());
    Apply(map, {AllUnits(map.rows() - 1), means.data()}, logits.data());
    means = std::move(logits);
    if (layer == 0) {
      Predict(parameters, means);
    } else {
      kernels::Logistic(means.data(), means.size(), means.data(), means.data());
    }
  }
  return means;
}

std::vector<WeightedFeature> TopFeatures(const Parameters& parameters,
                                         std::span<const float> priors, Place place, int top) {
  const Floats on = PredictGiven(parameters, priors, place, 1);
  const Floats off = PredictGiven(parameters, priors, place, 0);
  std::vector<WeightedFeature> features;
  for (FeatureId i = 0; i < parameters.num_features(); ++i) {
    if (on[i] <= off[i] * 1.0001F) continue;
    features.push_back({i, std::sqrt(on[i]) * std::log(on[i] / std::max(off[i], 1e-30F))});
  }
  std::erase_if(features, [](WeightedFeature feature) { return feature.weight <= 0; });
  KeepHeaviest(features, top);
  return features;
}

std::vector<CauseSummary::Link> TopChildren(const Parameters& parameters, Place place, int top) {
  std::vector<CauseSummary::Link> children;
  const std::vector<CauseId>& below = parameters.causes[place.layer - 1];
  for (size_t unit = 0; unit < below.size(); ++unit) {
    const float weight = parameters.generative[place.layer - 1][1 + place.unit][unit];
    if (weight > 0) children.push_back({below[unit], weight});
  }
  std::ranges::stable_sort(children, std::greater<>(), &CauseSummary::Link::value);
  children.resize(std::min<size_t>(children.size(), top));
  return children;
}

std::optional<CauseId> DuplicateOf(const Parameters& parameters, const FlipTables& tables,
                                   Place place) {
  const Matrix& map = parameters.generative[place.layer - 1];
  const Matrix& by_child = tables[place.layer - 1].by_child();
  Floats dots(by_child.stride());
  kernels::SumRows(by_child[0], by_child.stride(), {AllUnits(map.columns()), map[1 + place.unit]},
                   nullptr, dots.data());
  const float square = dots[place.unit];
  for (size_t other = 0; other < place.unit; ++other) {
    // A duplicate has a like length, which rules most causes out before theirs is computed.
    if (dots[other] < square / 2 || dots[other] > square * 2) continue;
    const float other_square = Dot(map[1 + other], map[1 + other], map.columns());
    if (Cosine(dots[other], square, other_square) > kDuplicateCosine) {
      return parameters.causes[place.layer][other];
    }
  }
  return std::nullopt;
}

}  // namespace

CauseSummary Summarize(const Parameters& parameters, const FlipTables& tables,
                       std::span<const float> priors, CauseId cause, int top) {
  const Place place = parameters.places[cause];
  const Matrix& map = parameters.generative[place.layer - 1];
  const bool has_no_effect =
      std::all_of(map[1 + place.unit], map[1 + place.unit] + map.columns(),
                  [](float weight) { return std::abs(weight) < kDeadWeight; });
  return {.layer = static_cast<int>(place.layer),
          .prior = priors[cause],
          .top_features = TopFeatures(parameters, priors, place, top),
          .children = TopChildren(parameters, place, top),
          .dead = priors[cause] < kDeadPrior || has_no_effect,
          .duplicate_of = DuplicateOf(parameters, tables, place)};
}

std::vector<WeightedFeature> NearestFeatures(const FlipTables& tables, FeatureId feature, int top) {
  const Matrix& weights = tables[0].by_child();
  const size_t size = weights.columns();
  const float square = Dot(weights[feature], weights[feature], size);
  std::vector<WeightedFeature> features;
  for (FeatureId other = 0; other < weights.rows(); ++other) {
    if (other == feature) continue;
    features.push_back({other, Cosine(Dot(weights[feature], weights[other], size), square,
                                      Dot(weights[other], weights[other], size))});
  }
  KeepHeaviest(features, top);
  return features;
}

}  // namespace beliefnet::sbn
