#include "core/sbn/ancestral_sampling.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/random.h"
#include "core/base/status_macros.h"
#include "core/kernels/activations.h"
#include "core/sbn/observation.h"

namespace beliefnet::sbn {
namespace {

constexpr int kPriorSamples = 4096;
// The most tokens in a softmax row, and the largest mean of a negative binomial count.
constexpr double kMaxTokens = 1e7;

// Marsaglia and Tsang's method, with scale 1.
double DrawGamma(double shape, Random& random) {
  if (shape < 1) {
    const double boosted = DrawGamma(shape + 1, random);
    return boosted * std::pow(random.Uniform(), 1 / shape);
  }
  const double d = shape - 1.0 / 3;
  while (true) {
    const double x = random.Normal();
    const double v = std::pow(1 + x / std::sqrt(9 * d), 3);
    if (v > 0 && std::log(random.Uniform()) < x * x / 2 + d * (1 - v + std::log(v))) return d * v;
  }
}

// By inverting the distribution function, or for a large mean by the normal approximation.
double DrawPoisson(double mean, Random& random) {
  if (mean > 200) return std::round(mean + std::sqrt(mean) * random.Normal());
  double term = std::exp(-mean);
  double count = 0;
  for (double rest = random.Uniform() - term; rest > 0 && term > 0; rest -= term)
    term *= mean / ++count;
  return count;
}

float DrawNegativeBinomial(double dispersion, double odds, Random& random) {
  return DrawPoisson(std::min(odds * DrawGamma(dispersion, random), kMaxTokens), random);
}

// Draws one row at a time.
class Dreamer {
 public:
  explicit Dreamer(const Parameters& parameters)
      : parameters_(parameters), means_(parameters.depth() + 1), active_(parameters.depth() + 2) {}

  void DrawCauses(Random& random) {
    for (size_t layer = parameters_.depth(); layer > 0; --layer) DrawUnits(layer, random);
  }
  float Mean(Place place) const { return means_[place.layer][place.unit]; }

  void AddRow(size_t tokens, bool list_absent, Random& random, RowBatch& rows) {
    DrawCauses(random);
    evidence_.clear();
    for (CauseId cause = 0; cause < parameters_.places.size(); ++cause) {
      const Place place = parameters_.places[cause];
      const bool on = std::ranges::binary_search(active_[place.layer], place.unit);
      if (!on && !list_absent) continue;
      evidence_.push_back({NodeId::Cause(cause), on ? State::kPresent : State::kAbsent});
    }
    counts_.clear();
    if (parameters_.models_counts()) {
      DrawCounts(tokens, random);
    } else {
      DrawUnits(0, random);
    }
    rows.Add({.features = active_[0], .counts = counts_, .evidence = evidence_});
  }

 private:
  void SetMeans(size_t layer) {
    const Matrix& map = parameters_.generative[layer];
    Floats& values = means_[layer];
    values.resize(map.stride());
    Apply(map, {active_[layer + 1]}, values.data());
    if (layer == 0 && parameters_.likelihood == Likelihood::kSoftmax) {
      return Predict(parameters_, values);
    }
    odds_.resize(map.stride());
    kernels::Logistic(values.data(), values.size(), odds_.data(), values.data());
  }

  void DrawUnits(size_t layer, Random& random) {
    SetMeans(layer);
    active_[layer].clear();
    for (uint32_t unit = 0; unit < parameters_.width(layer); ++unit) {
      if (random.Bernoulli(means_[layer][unit])) active_[layer].push_back(unit);
    }
  }

  void DrawCounts(size_t tokens, Random& random) {
    SetMeans(0);
    const size_t width = parameters_.num_features();
    std::vector<float> counts(width);
    if (parameters_.likelihood == Likelihood::kNegativeBinomial) {
      for (size_t i = 0; i < width; ++i) {
        counts[i] = DrawNegativeBinomial(parameters_.dispersion, odds_[i], random);
      }
    } else if (width > 0) {
      std::vector<double> ends(width);
      std::inclusive_scan(means_[0].data(), means_[0].data() + width, ends.begin(), std::plus<>(),
                          0.0);
      for (size_t token = 0; token < tokens; ++token) {
        ++counts[std::ranges::lower_bound(ends, random.Uniform() * ends.back()) - ends.begin()];
      }
    }
    active_[0].clear();
    for (FeatureId feature = 0; feature < width; ++feature) {
      if (counts[feature] == 0) continue;
      active_[0].push_back(feature);
      counts_.push_back(counts[feature]);
    }
  }

  const Parameters& parameters_;
  Floats odds_;
  std::vector<Floats> means_;
  // The last is above the top layer, and stays empty.
  std::vector<std::vector<uint32_t>> active_;
  std::vector<float> counts_;
  std::vector<Evidence> evidence_;
};

}  // namespace

absl::StatusOr<RowBatch> DrawRows(const Parameters& parameters, const SampleOptions& options,
                                  bool list_absent, const WorkContext& work) {
  const double tokens =
      options.tokens_per_row > 0 ? options.tokens_per_row : std::round(parameters.tokens_per_row);
  Dreamer dreamer(parameters);
  RowBatch rows;
  for (size_t row = 0; row < options.rows; ++row) {
    RETURN_IF_ERROR(work.CheckCancelled());
    Random random(StreamKey(options.seed, options.first_row + row));
    dreamer.AddRow(std::clamp(tokens, 1.0, kMaxTokens), list_absent, random, rows);
  }
  return rows;
}

std::vector<float> EstimatePriors(const Parameters& parameters) {
  const int samples = parameters.depth() == 1 ? 1 : kPriorSamples;
  Dreamer dreamer(parameters);
  Random random(StreamKey(0));
  std::vector<double> means(parameters.places.size());
  for (int sample = 0; sample < samples; ++sample) {
    dreamer.DrawCauses(random);
    for (CauseId cause = 0; cause < means.size(); ++cause) {
      means[cause] += static_cast<double>(dreamer.Mean(parameters.places[cause])) / samples;
    }
  }
  return {means.begin(), means.end()};
}

}  // namespace beliefnet::sbn
