#ifndef BELIEFNET_CORE_SBN_POLYA_GAMMA_STEP_H_
#define BELIEFNET_CORE_SBN_POLYA_GAMMA_STEP_H_

// The exact M-step of Song et al. (2016). For one unit with weights w (its bias first), parents h
// (with a leading 1), value v and psi = w . h, Polya-Gamma augmentation bounds the log-likelihood
// from below by a quadratic that touches it at the current w:
//
//   omega = u tanh(psi / 2) / (2 psi),   X = mean of omega h h^T,   eta = mean of (v - u / 2) h
//   w <- (X + Phi)^-1 eta
//
// Phi is 0 for maximum likelihood, lambda I for a Gaussian prior and diag(lambda / |w|) for a
// Laplace one. Online, X and eta are running means.
//
// The mean gradient of a batch is eta - X w. So in place of eta this keeps rho = eta - X w, blends
// it with the gradient, and solves for the change in w. That is the same step, but single precision
// then rounds the change and not the weights, and locked weights simply stay out of the system.

#include <cstddef>
#include <vector>

#include "core/base/byte_codec.h"
#include "core/base/work_context.h"
#include "core/sbn/parameters.h"
#include "core/sbn/statistics.h"
#include "core/sbn/step_plan.h"

namespace beliefnet::sbn {

class PolyaGammaStep {
 public:
  // Changes the generative weights, to finite values, given statistics taken at the current ones.
  // A step that is not the `last` on its samples leaves the running means as they are.
  void Take(const StepPlan& plan, const SampleSums& sums, bool last, const WorkContext& work,
            Parameters& parameters);

  void ForgetFeature(FeatureId feature);

  void Save(ByteWriter& out) const;
  // Fails the reader unless the state suits the parameters.
  static PolyaGammaStep Load(const Parameters& parameters, ByteReader& in);

 private:
  // For one layer, laid out as SampleSums::Map.
  struct Means {
    Matrix curvature;
    Matrix slope;  // rho
  };

  std::vector<Means> means_;
};

}  // namespace beliefnet::sbn

#endif  // BELIEFNET_CORE_SBN_POLYA_GAMMA_STEP_H_
