#ifndef BELIEFNET_CORE_KERNELS_GIBBS_SWEEP_H_
#define BELIEFNET_CORE_KERNELS_GIBBS_SWEEP_H_

// One Gibbs sweep over a layer of binary parents, with no exponential or logarithm for each child.
//
// Child i has the value v_i, the logit psi_i and the mean p_i. Flipping parent j by s = +1 or -1
// changes the children's log-likelihood by s * sum_i v_i W_ij - cost. With T_ij = e^(s W_ij) - 1,
//
//   cost = sum_i u_i log(1 + p_i T_ij)     for logistic children, p = sigmoid(psi)
//   cost = D log(1 + sum_i p_i T_ij)       for D tokens drawn from p = softmax(psi)
//
// With equal u the first is the logarithm of a product, and the second is that of a dot product. An
// accepted flip multiplies each child's odds by 1 + T_ij. All the rest of a flip's log-odds, and
// its random draw, are known before the sweep: the caller folds them into a limit on the cost.

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include "core/kernels/matrix.h"

namespace beliefnet::kernels {

// Chains that sweep together, so that a row of T is fetched once for all of them.
inline constexpr size_t kSweepChains = 8;

// Beyond this size of weight, 1 + T loses too many digits in single precision.
inline constexpr float kMaxTableWeight = 12;

// The limit of a parent that is not visited.
inline constexpr float kSkipFlip = -std::numeric_limits<float>::infinity();

struct SweepChain {
  // For each parent: 0 or 1, and the cost below which it flips.
  float* states = nullptr;
  const float* limits = nullptr;
  // Unless null, receives s * cost for each visited parent. Slower, as every cost is then exact.
  float* signed_costs = nullptr;

  // For each child, kept up to date. Softmax children have no odds.
  float* means = nullptr;
  float* odds = nullptr;
  // The u that all logistic children share, or D.
  float scale = 1;
  // Logistic children with a larger u, and by how much. Aligned, and padded with zeros.
  std::span<const int32_t> heavy_children;
  const float* extra_scales = nullptr;
};

// `turn_on` and `turn_off` hold T for s = +1 and s = -1, with a row for each parent. There are at
// most kSweepChains chains, and none affects another.
void SweepLogistic(const Matrix& turn_on, const Matrix& turn_off, std::span<SweepChain> chains);
void SweepSoftmax(const Matrix& turn_on, const Matrix& turn_off, std::span<SweepChain> chains);

struct WeightSummary {
  float largest_magnitude = 0;
  size_t non_zero = 0;
};

// Fills one row of each table from one parent's weights, and adds them to `summary`.
void FillFlipFactors(const float* weights, size_t size, float* turn_on, float* turn_off,
                     WeightSummary& summary);

}  // namespace beliefnet::kernels

#endif  // BELIEFNET_CORE_KERNELS_GIBBS_SWEEP_H_
