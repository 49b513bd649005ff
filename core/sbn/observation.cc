#include "core/sbn/observation.h"

#include <algorithm>
#include <cmath>

#include "core/kernels/activations.h"
#include "core/sbn/logistic.h"

namespace beliefnet::sbn {
namespace {

// std::lgamma writes a global.
double LogGamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

// log( Gamma(v + r) / (Gamma(r) v!) ).
double LogCoefficient(double count, double dispersion) {
  if (count == 1) return std::log(dispersion);
  return LogGamma(count + dispersion) - LogGamma(dispersion) - LogGamma(count + 1);
}

}  // namespace

void Observation::Reset(const Parameters& parameters, const Row& row) {
  likelihood_ = parameters.likelihood;
  num_features_ = parameters.num_features();
  features_ = row.features;
  ListUnobserved(row);
  total_ = features_.size();
  trials_ = 1;
  constant_ = 0;
  if (binary()) return ImputeInputs(parameters.generative[0]);

  ReadCounts(row);
  trials_ = likelihood_ == Likelihood::kSoftmax ? total_ : parameters.dispersion;
  if (likelihood_ != Likelihood::kNegativeBinomial) return;
  padded_features_.assign(counts_.size(), 0);
  std::ranges::copy(features_, padded_features_.begin());
  for (size_t k = 0; k < features_.size(); ++k) constant_ += LogCoefficient(counts_[k], trials_);
}

void Observation::ReadCounts(const Row& row) {
  counts_.assign(kernels::Padded(features_.size()), 0);
  inputs_.resize(features_.size());
  double total = 0;
  for (size_t k = 0; k < features_.size(); ++k) {
    counts_[k] = std::min(row.counts[k], kMaxCount);  // Repeats may have added up to more.
    inputs_[k] = std::min(std::sqrt(counts_[k]), kMaxInput);
    total += counts_[k];
  }
  total_ = total;
}

void Observation::ImputeInputs(const Matrix& map) {
  if (unobserved_.empty()) return;
  input_features_.assign(features_.begin(), features_.end());
  input_features_.insert(input_features_.end(), unobserved_.begin(), unobserved_.end());
  inputs_.assign(features_.size(), 1);
  for (const FeatureId feature : unobserved_) {
    inputs_.push_back(1 / (1 + std::exp(-map[0][feature])));
  }
}

void Observation::ListUnobserved(const Row& row) {
  unobserved_.clear();
  auto listed = row.evidence.begin();
  const auto at_feature = [&] { return listed != row.evidence.end() && !listed->node.hidden(); };
  if (row.unlisted == State::kAbsent) {
    for (; at_feature(); ++listed) unobserved_.push_back(listed->node.index);
    return;
  }
  auto present = features_.begin();
  for (FeatureId feature = 0; feature < num_features_; ++feature) {
    if (present != features_.end() && *present == feature) {
      ++present;
    } else if (at_feature() && listed->node.index == feature) {
      ++listed;
    } else {
      unobserved_.push_back(feature);
    }
  }
}

void Observation::LeaveOut(std::span<float> logits) const {
  std::ranges::fill(logits.subspan(num_features_), kernels::kLeftOut);
  for (const FeatureId feature : unobserved_) logits[feature] = kernels::kLeftOut;
}

double Observation::Activate(std::span<const float> logits, float* odds, float* means) const {
  const double partition = likelihood_ == Likelihood::kSoftmax
                               ? kernels::Softmax(logits.data(), logits.size(), means)
                               : kernels::Logistic(logits.data(), logits.size(), odds, means);
  double sum = constant_ - trials_ * partition;
  if (binary()) {
    for (const FeatureId feature : features_) sum += logits[feature];
    return sum;
  }
  for (size_t k = 0; k < features_.size(); ++k) {
    const float logit = logits[features_[k]];
    const double gain = likelihood_ == Likelihood::kSoftmax ? logit : -Softplus(-logit);
    sum += counts_[k] * gain;
  }
  return sum;
}

void Observation::Residuals(std::span<const float> means, float* out) const {
  const float trials = trials_;
  for (size_t i = 0; i < means.size(); ++i) out[i] = -trials * means[i];
  for (size_t k = 0; k < features_.size(); ++k) {
    const FeatureId feature = features_[k];
    const float kept = likelihood_ == Likelihood::kNegativeBinomial ? 1 - means[feature] : 1;
    out[feature] += binary() ? 1 : counts_[k] * kept;
  }
}

void Observation::ScaleByTrials(std::span<float> values) const {
  for (float& value : values) value *= trials_;
  if (likelihood_ != Likelihood::kNegativeBinomial) return;
  for (size_t k = 0; k < features_.size(); ++k) values[features_[k]] *= 1 + counts_[k] / trials_;
}

void Observation::Describe(kernels::SweepChain& chain) const {
  chain.scale = trials_;
  if (likelihood_ != Likelihood::kNegativeBinomial) return;
  chain.heavy_children = padded_features_;
  chain.extra_scales = counts_.data();
}

void Predict(const Parameters& parameters, std::span<float> values) {
  std::ranges::fill(values.subspan(parameters.num_features()), kernels::kLeftOut);
  // A negative binomial's mean is r e^psi, so its share of the tokens is the softmax too.
  if (parameters.models_counts()) {
    kernels::Softmax(values.data(), values.size(), values.data());
  } else {
    kernels::Logistic(values.data(), values.size(), values.data(), values.data());
  }
}

}  // namespace beliefnet::sbn
