#ifndef BELIEFNET_CORE_SBN_OPTIONS_H_
#define BELIEFNET_CORE_SBN_OPTIONS_H_

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"

namespace beliefnet::sbn {

enum class Likelihood : uint8_t { kBernoulli, kSoftmax, kNegativeBinomial };

constexpr bool OfCounts(Likelihood likelihood) { return likelihood != Likelihood::kBernoulli; }

enum class EStep : uint8_t {
  kGibbs,        // Started from a recognition network that is regressed on the samples.
  kRecognition,  // Rec-MCEM: samples of a recognition network that NVIL trains. No sweeps.
};

enum class MStep : uint8_t {
  kAdam,
  kPolyaGamma,  // Exact and free of a step size, but with a matrix for each unit.
  kGradient,    // Plain gradient ascent.
};

// On weights. Biases have none.
enum class Prior : uint8_t { kNone, kLaplace, kGaussian };

// How a sigmoid belief network is trained. What is unset has a default that suits the rest.
struct Options {
  Likelihood likelihood = Likelihood::kBernoulli;
  // The negative binomial's r. When unset it is chosen on held-out warm-up rows.
  std::optional<double> dispersion;

  EStep e_step = EStep::kGibbs;
  // Samples for each row, one sweep apart, and the sweeps before them.
  std::optional<uint32_t> samples;
  std::optional<uint32_t> burn_in_sweeps;

  MStep m_step = MStep::kAdam;
  // Polya-Gamma solves for each E-step.
  std::optional<uint32_t> inner_iterations;
  // The largest step of kAdam and kGradient.
  std::optional<double> learning_rate;

  std::optional<Prior> prior;
  // The log-prior of a weight w is -strength * |w| or -strength * w^2 / 2.
  std::optional<double> prior_strength;
};

// Options that are valid, with every default filled in.
struct Recipe {
  Likelihood likelihood = Likelihood::kBernoulli;
  std::optional<double> dispersion;
  EStep e_step = EStep::kGibbs;
  uint32_t samples = 1;
  // When unset, the learner follows BurnInSweeps and the E-step alone takes none.
  std::optional<uint32_t> burn_in_sweeps;
  MStep m_step = MStep::kAdam;
  uint32_t inner_iterations = 1;
  double learning_rate = 0;
  // Adam may take bolder steps on a large set of binary rows.
  bool fits_rate = false;
  // The strength of each kind of prior.
  double laplace = 0;
  double gaussian = 0;
  // Training fits each cause's own Gaussian prior, as a multiple of `gaussian`.
  bool fits_prior = false;
};

// Fails with INVALID_ARGUMENT, naming the field, its value and the bound that it breaks.
absl::StatusOr<Recipe> Resolve(const Options& options);

}  // namespace beliefnet::sbn

#endif  // BELIEFNET_CORE_SBN_OPTIONS_H_
