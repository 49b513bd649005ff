#include "core/sbn/starting_values.h"

#include <algorithm>
#include <cmath>

#include "core/kernels/activations.h"
#include "core/sbn/logistic.h"
#include "core/sbn/observation.h"

namespace beliefnet::sbn {
namespace {

constexpr double kWeightDeviation = 0.05;
// Causes start with about two of a layer on, which makes them specific and leads to
// better optima than a dense start. Those next to counts do better when more are on.
constexpr double kFirstActiveCauses = 2;
constexpr double kFirstActiveCountCauses = 28;
constexpr double kHighestCauseBias = -2;
constexpr double kHighestCountCauseBias = -1.5;
// A seeded cause makes its features twenty times as likely.
constexpr double kSeedWeight = 3;
constexpr double kDefaultTokens = 20;

// The logit of a feature that occurs `rate` times a row.
float RateLogit(const Parameters& parameters, double rate) {
  switch (parameters.likelihood) {
    case Likelihood::kBernoulli:
      return std::log(rate / (1 - rate));
    case Likelihood::kSoftmax:
      return std::log(rate / std::max(1.F, parameters.tokens_per_row));
    case Likelihood::kNegativeBinomial:
      break;
  }
  return std::log(rate / parameters.dispersion);
}

}  // namespace

// The fitted prior quietens causes that the data do not need, so too many cost only time. Upper
// layers pay on data of every size. Only a narrow input gains by more causes than features.
std::vector<size_t> DefaultLayers(size_t num_features, size_t rows) {
  constexpr size_t kLeastDeepWidth = 32;
  const size_t useful = std::clamp(kLeastDeepWidth, num_features, 2 * num_features);
  const size_t width = std::clamp<size_t>(std::min(useful, rows / 8), 8, 128);
  if (width < kLeastDeepWidth) return {width};
  return {width, width / 2, width / 4};
}

void StartFeatures(RowSpan rows, Parameters& parameters) {
  // Half an occurrence in one more row keeps the logits of constant features finite.
  std::vector<double> totals(parameters.num_features(), 0.5);
  std::vector<double> observed(parameters.num_features(), 1);
  double plain_rows = 0;
  double tokens = 0;
  Observation observation;
  Floats marks;
  for (size_t index = 0; index < rows.size(); ++index) {
    observation.Reset(parameters, rows[index]);
    const SparseVector counts = observation.counts();
    for (size_t k = 0; k < counts.ids.size(); ++k) {
      totals[counts.ids[k]] += counts.values ? counts.values[k] : 1;
    }
    tokens += observation.total();
    if (rows[index].plain()) {
      ++plain_rows;
      continue;
    }
    marks.assign(parameters.generative[0].stride(), 0);
    observation.LeaveOut(marks);
    for (size_t i = 0; i < observed.size(); ++i) observed[i] += marks[i] == 0;
  }
  parameters.tokens_per_row = rows.empty() ? kDefaultTokens : tokens / rows.size();
  for (size_t i = 0; i < totals.size(); ++i) {
    parameters.generative[0][0][i] = RateLogit(parameters, totals[i] / (observed[i] + plain_rows));
  }
}

void RestartFeatures(std::span<const FeatureId> features, uint64_t rows_seen, uint64_t key,
                     Parameters& parameters) {
  Matrix& map = parameters.generative[0];
  const size_t known = map.columns();
  float bias = RateLogit(parameters, std::clamp(2 / (rows_seen + 1.0), 1e-4, 1e-2));
  if (parameters.likelihood == Likelihood::kSoftmax) {
    // Softmax logits mean something only against the others'.
    Floats logits(map[0], map[0] + map.stride());
    std::fill(logits.begin() + known, logits.end(), kernels::kLeftOut);
    bias += kernels::Softmax(logits.data(), logits.size(), logits.data());
  }
  parameters.GrowFeatures(std::max<size_t>(known, std::ranges::max(features) + size_t{1}));
  for (const FeatureId feature : features) {
    // Not zero, which a Laplace prior's Polya-Gamma step would never leave.
    Random random(StreamKey(key, feature));
    for (size_t row = 1; row < map.rows(); ++row) map[row][feature] = StartingWeight(random) / 4;
    map[0][feature] = std::clamp(bias, -kMaxValue, kMaxValue);
    if (!parameters.roles[0].empty()) parameters.roles[0].FillColumn(feature, kFree);
    parameters.recognition[0].FillRow(1 + feature, 0);
    if (!parameters.baseline.empty()) parameters.baseline.FillRow(1 + feature, 0);
  }
}

void StartCause(Place place, Parameters& parameters) {
  const double width = parameters.width(place.layer);
  const float bias =
      parameters.models_counts() && place.layer == 1
          ? std::min(std::log(kFirstActiveCountCauses / width), kHighestCountCauseBias)
          : std::min(std::log(kFirstActiveCauses / width), kHighestCauseBias);
  parameters.generative[place.layer][0][place.unit] = bias;
  parameters.recognition[place.layer - 1][0][place.unit] = bias;
}

float StartingWeight(Random& random) {
  return kWeightDeviation * std::sqrt(12.0) * (random.Uniform() - 0.5);
}

void StartLayers(std::span<const size_t> layers, uint64_t key, Parameters& parameters) {
  std::vector<uint32_t> layer_of_cause;
  for (uint32_t layer = 1; layer <= layers.size(); ++layer) {
    layer_of_cause.insert(layer_of_cause.end(), layers[layer - 1], layer);
  }
  parameters.AddCauses(layer_of_cause);
  Random random(key);
  for (const Place place : parameters.places) {
    StartCause(place, parameters);
    Matrix& map = parameters.generative[place.layer - 1];
    std::generate_n(map[1 + place.unit], map.columns(), [&] { return StartingWeight(random); });
  }
}

NetworkEdit SeedEdit(const Blueprint& blueprint) {
  NetworkEdit edit;
  for (CauseId cause = 0; cause < blueprint.seed_features.size(); ++cause) {
    for (const FeatureId feature : blueprint.seed_features[cause]) {
      edit.set_edges.push_back({cause, NodeId::Feature(feature), kSeedWeight, /*locked=*/true});
    }
  }
  return edit;
}

}  // namespace beliefnet::sbn
