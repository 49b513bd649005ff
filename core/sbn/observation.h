#ifndef BELIEFNET_CORE_SBN_OBSERVATION_H_
#define BELIEFNET_CORE_SBN_OBSERVATION_H_

#include <cstdint>
#include <span>
#include <vector>

#include "core/data/row_batch.h"
#include "core/kernels/gibbs_sweep.h"
#include "core/sbn/parameters.h"

namespace beliefnet::sbn {

// The most that the recognition network reads from one feature.
inline constexpr float kMaxInput = 10;

// A row's features under the model's likelihood: everything in which the three likelihoods differ.
// With logits psi and counts v, each has log p(v) = constant + sum of v psi - partition:
//
//                        partition                        the mean that is kept
//   Bernoulli            sum of log(1 + e^psi)            sigmoid(psi)
//   negative binomial    sum of (v + r) log(1 + e^psi)    sigmoid(psi)
//   softmax              D log(sum of e^psi), D = sum v   softmax(psi)
//
// Softmax scores the tokens in one order, with no multinomial coefficient. Arrays of logits and
// means are padded. The row must outlive its use here.
class Observation {
 public:
  void Reset(const Parameters& parameters, const Row& row);

  // The present features and their v.
  SparseVector counts() const { return {features_, binary() ? nullptr : counts_.data()}; }
  // The same as the recognition network sees them. A repeated token says less than a new one, and
  // an unobserved binary feature has its chance under no cause, where 0 would say that it is
  // absent.
  SparseVector inputs() const {
    if (!binary()) return {features_, inputs_.data()};
    return unobserved_.empty() ? counts() : SparseVector{input_features_, inputs_.data()};
  }
  float total() const { return total_; }
  // Whether the means are what Predict gives.
  bool means_predict() const {
    return unobserved_.empty() && likelihood_ != Likelihood::kNegativeBinomial;
  }

  // Marks padding and unobserved features as kernels::kLeftOut.
  void LeaveOut(std::span<float> logits) const;
  // Fills the odds and the means, and returns log p(v).
  double Activate(std::span<const float> logits, float* odds, float* means) const;
  // The gradient of log p(v) with respect to the logits.
  void Residuals(std::span<const float> means, float* out) const;
  // Multiplies each feature's value by its u: 1, v + r or D.
  void ScaleByTrials(std::span<float> values) const;
  // Sets the fields that describe the likelihood.
  void Describe(kernels::SweepChain& chain) const;

 private:
  bool binary() const { return !OfCounts(likelihood_); }
  void ReadCounts(const Row& row);
  void ListUnobserved(const Row& row);
  void ImputeInputs(const Matrix& map);

  Likelihood likelihood_ = Likelihood::kBernoulli;
  size_t num_features_ = 0;
  std::span<const FeatureId> features_;
  std::vector<FeatureId> unobserved_;
  Floats counts_;
  std::vector<FeatureId> input_features_;
  std::vector<float> inputs_;
  kernels::AlignedVector<int32_t> padded_features_;
  float total_ = 0;
  // The u of an absent feature.
  float trials_ = 1;
  double constant_ = 0;
};

// Replaces the features' logits with what the model expects of them: the chance of each being
// present, or for counts of being the next token.
void Predict(const Parameters& parameters, std::span<float> values);

}  // namespace beliefnet::sbn

#endif  // BELIEFNET_CORE_SBN_OBSERVATION_H_
