#include "core/sbn/polya_gamma_step.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "core/kernels/denormals.h"
#include "core/kernels/gibbs_sweep.h"
#include "core/sbn/matrix_codec.h"

namespace beliefnet::sbn {
namespace {

// Units are solved in groups that share the cache lines of the curvature.
constexpr size_t kGroup = kernels::kMaxLanes;
// Added to the diagonal, so that parents that are never on, or always on together, leave the system
// solvable. It damps the change and so moves no fixed point.
constexpr double kRidge = 1e-6;
constexpr double kRelativeRidge = 1e-5;
// Under a Laplace prior weights shrink geometrically; one this small has reached zero.
constexpr double kZeroWeight = 1e-6;

using Eigen::VectorXd;

// One unit's running means, with the new statistics blended in.
struct System {
  Eigen::MatrixXd curvature;  // Its upper triangle.
  VectorXd slope;
  VectorXd weights;
  Eigen::Array<bool, Eigen::Dynamic, 1> trainable;
};

// Solves (X + Phi) change = rho - Phi w for the weights that can move, scaled by sqrt(|w|) under a
// Laplace prior so that small weights are safe. Weights that are exactly zero drop out under it,
// which makes a sparse network quick to solve.
VectorXd SolveForChange(const System& system, const StepPlan& plan) {
  std::vector<Eigen::Index> moving;
  for (Eigen::Index j = 0; j < system.weights.size(); ++j) {
    const bool stuck = plan.laplace > 0 && j > 0 && system.weights[j] == 0;
    if (system.trainable[j] && !stuck) moving.push_back(j);
  }
  const auto size = static_cast<Eigen::Index>(moving.size());
  VectorXd scales(size);
  VectorXd right(size);
  Eigen::MatrixXd left(size, size);
  for (Eigen::Index b = 0; b < size; ++b) {
    const Eigen::Index j = moving[b];
    const double weight = system.weights[j];
    const bool sparse = plan.laplace > 0 && j > 0;
    const double prior = j == 0 ? 0 : sparse ? plan.laplace : plan.gaussian;
    scales[b] = sparse ? std::sqrt(std::abs(weight)) : 1;
    right[b] = scales[b] * system.slope[j] - prior * weight / scales[b];
    for (Eigen::Index a = 0; a <= b; ++a) {
      left(a, b) = scales[a] * scales[b] * system.curvature(moving[a], j);
    }
    left(b, b) += kRelativeRidge * left(b, b) + kRidge * scales[b] * scales[b] + prior;
  }
  VectorXd change = VectorXd::Zero(system.weights.size());
  const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>, Eigen::Upper> factors(left);
  if (factors.info() != Eigen::Success) return change;
  const VectorXd solution = scales.cwiseProduct(factors.solve(right));
  if (!solution.allFinite()) return change;
  for (Eigen::Index b = 0; b < size; ++b) change[moving[b]] = solution[b];
  return change;
}

VectorXd NewWeights(const System& system, const StepPlan& plan) {
  VectorXd weights = system.weights + SolveForChange(system, plan);
  for (Eigen::Index j = 0; j < weights.size(); ++j) {
    const double limit =
        j == 0 ? kMaxValue
               : std::max<double>(kernels::kMaxTableWeight, std::abs(system.weights[j]));
    const bool vanishes =
        plan.laplace > 0 && j > 0 && system.trainable[j] && std::abs(weights[j]) < kZeroWeight;
    weights[j] = vanishes ? 0 : static_cast<float>(std::clamp(weights[j], -limit, limit));
  }
  return weights;
}

// One layer's part of a step.
struct LayerStep {
  const StepPlan& plan;
  const SampleSums::Map& sums;
  // The share of the running means that is kept, and the factor of the new sums.
  float keep;
  float gain;
  bool last;
  const Matrix& roles;
  Matrix& weights;
  Matrix& curvature;
  Matrix& slope;

  // Returns the blended curvature of a group's units, with a row for each.
  Matrix BlendCurvature(size_t first) const {
    Matrix by_unit(kGroup, curvature.rows());
    for (size_t pair = 0; pair < curvature.rows(); ++pair) {
      for (size_t unit = 0; unit < kGroup; ++unit) {
        float& mean = curvature[pair][first + unit];
        by_unit[unit][pair] = keep * mean + gain * sums.curvature[pair][first + unit];
        if (last) mean = by_unit[unit][pair];
      }
    }
    return by_unit;
  }

  void SolveGroup(size_t first) const {
    const auto size = static_cast<Eigen::Index>(weights.rows());
    const Matrix by_unit = BlendCurvature(first);
    System system = {Eigen::MatrixXd(size, size), VectorXd(size), VectorXd(size),
                     decltype(system.trainable)(size)};
    for (size_t unit = first; unit < std::min(first + kGroup, weights.columns()); ++unit) {
      for (Eigen::Index j = 0; j < size; ++j) {
        std::copy_n(by_unit[unit - first] + PairIndex(0, j), j + 1, &system.curvature(0, j));
        system.slope[j] = keep * slope[j][unit] + gain * sums.gradient[j][unit];
        system.weights[j] = weights[j][unit];
        system.trainable[j] = roles.empty() || roles[j][unit] == kFree;
      }
      const VectorXd updated = NewWeights(system, plan);
      // rho follows the weights, so that the eta that it stands for stays the same.
      if (!last) {
        for (Eigen::Index j = 0; j < size; ++j) {
          system.slope[j] = slope[j][unit];
          for (Eigen::Index k = 0; k <= j; ++k) {
            system.curvature(k, j) = curvature[PairIndex(k, j)][unit];
          }
        }
      }
      system.slope -= system.curvature.selfadjointView<Eigen::Upper>() * (updated - system.weights);
      for (Eigen::Index j = 0; j < size; ++j) {
        weights[j][unit] = updated[j];
        slope[j][unit] = std::clamp(system.slope[j], -1e28, 1e28);
      }
    }
  }
};

}  // namespace

void PolyaGammaStep::Take(const StepPlan& plan, const SampleSums& sums, bool last,
                          const WorkContext& work, Parameters& parameters) {
  means_.resize(parameters.depth() + 1);
  for (size_t layer = 0; layer <= parameters.depth(); ++layer) {
    Matrix& weights = parameters.generative[layer];
    Means& means = means_[layer];
    means.curvature.Grow(PairIndex(0, weights.rows()), weights.columns());
    means.slope.Grow(weights.rows(), weights.columns());
    const LayerStep step = {.plan = plan,
                            .sums = sums.maps[layer],
                            .keep = static_cast<float>(1 - plan.blend),
                            .gain = static_cast<float>(plan.blend / sums.num_samples),
                            .last = last,
                            .roles = parameters.roles[layer],
                            .weights = weights,
                            .curvature = means.curvature,
                            .slope = means.slope};
    work.ParallelFor(weights.stride() / kGroup, [&](size_t group, int /*worker*/) {
      const kernels::FlushDenormals flush;
      step.SolveGroup(group * kGroup);
    });
  }
}

void PolyaGammaStep::ForgetFeature(FeatureId feature) {
  if (means_.empty()) return;
  for (Matrix* mean : {&means_[0].curvature, &means_[0].slope}) {
    if (feature < mean->columns()) mean->FillColumn(feature, 0);
  }
}

void PolyaGammaStep::Save(ByteWriter& out) const {
  out.Write<uint32_t>(means_.size());
  for (const Means& means : means_) {
    WriteMatrix(means.curvature, out);
    WriteMatrix(means.slope, out);
  }
}

PolyaGammaStep PolyaGammaStep::Load(const Parameters& parameters, ByteReader& in) {
  PolyaGammaStep step;
  const size_t layers = in.Read<uint32_t>();
  in.Require(layers == 0 || layers == parameters.depth() + 1, "the Polya-Gamma layers");
  for (size_t layer = 0; layer < layers && in.ok(); ++layer) {
    const Matrix& shape = parameters.generative[layer];
    step.means_.push_back({ReadMatrix(in, PairIndex(0, shape.rows()), shape.columns(), 1e29),
                           ReadMatrix(in, shape.rows(), shape.columns(), 1e29)});
  }
  return step;
}

}  // namespace beliefnet::sbn
