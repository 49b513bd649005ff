#include "core/sbn/options.h"

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"

namespace beliefnet::sbn {
namespace {

// The largest steps, for binary features and for counts, whose gradients grow with a row's length.
constexpr double kAdamRate = 0.03;
constexpr double kCountAdamRate = 0.025;
constexpr double kGradientRate = 2;
constexpr double kCountGradientRate = 0.2;

template <typename T>
absl::Status CheckRange(const char* field, const std::optional<T>& value, double least,
                        double most) {
  if (!value || (*value >= least && *value <= most)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("sbn.", field, " is ", *value, " but must be from ", least, " to ", most));
}

template <typename T>
absl::Status CheckUsed(const char* field, const std::optional<T>& value, bool used,
                       const char* needs) {
  if (!value || used) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("sbn.", field, " is ", *value, " but applies only with ", needs));
}

absl::Status Validate(const Options& options) {
  RETURN_IF_ERROR(CheckRange("dispersion", options.dispersion, 0.001, 100));
  RETURN_IF_ERROR(CheckRange("samples", options.samples, 1, 256));
  RETURN_IF_ERROR(CheckRange("burn_in_sweeps", options.burn_in_sweeps, 0, 256));
  RETURN_IF_ERROR(CheckRange("inner_iterations", options.inner_iterations, 1, 100));
  RETURN_IF_ERROR(CheckRange("learning_rate", options.learning_rate, 1e-8, 100));
  RETURN_IF_ERROR(CheckRange("prior_strength", options.prior_strength, 1e-8, 1e6));

  const bool exact = options.m_step == MStep::kPolyaGamma;
  RETURN_IF_ERROR(CheckUsed("dispersion", options.dispersion,
                            options.likelihood == Likelihood::kNegativeBinomial,
                            "the negative binomial likelihood"));
  RETURN_IF_ERROR(CheckUsed("burn_in_sweeps", options.burn_in_sweeps,
                            options.e_step == EStep::kGibbs, "the Gibbs E-step"));
  RETURN_IF_ERROR(
      CheckUsed("inner_iterations", options.inner_iterations, exact, "the Polya-Gamma M-step"));
  RETURN_IF_ERROR(
      CheckUsed("learning_rate", options.learning_rate, !exact, "the Adam or gradient M-step"));
  RETURN_IF_ERROR(CheckUsed("prior_strength", options.prior_strength, options.prior != Prior::kNone,
                            "a Laplace or Gaussian prior"));
  if (exact && options.likelihood == Likelihood::kSoftmax) {
    return absl::InvalidArgumentError(
        "sbn.m_step is Polya-Gamma, which needs the Bernoulli or negative binomial likelihood, but "
        "sbn.likelihood is softmax");
  }
  return absl::OkStatus();
}

double DefaultRate(const Options& options) {
  const bool counts = OfCounts(options.likelihood);
  if (options.m_step == MStep::kGradient) return counts ? kCountGradientRate : kGradientRate;
  return counts ? kCountAdamRate : kAdamRate;
}

}  // namespace

absl::StatusOr<Recipe> Resolve(const Options& options) {
  RETURN_IF_ERROR(Validate(options));
  // The paper's methods draw its ten samples.
  const bool paper = options.m_step == MStep::kPolyaGamma || options.e_step == EStep::kRecognition;
  const Prior prior = options.prior.value_or(Prior::kGaussian);
  const double strength = options.prior_strength.value_or(1);
  return Recipe{.likelihood = options.likelihood,
                .dispersion = options.dispersion,
                .e_step = options.e_step,
                .samples = options.samples.value_or(paper ? 10 : 1),
                .burn_in_sweeps = options.burn_in_sweeps,
                .m_step = options.m_step,
                .inner_iterations = options.inner_iterations.value_or(1),
                .learning_rate = options.learning_rate.value_or(DefaultRate(options)),
                .fits_rate = !options.learning_rate && options.m_step == MStep::kAdam && !paper &&
                             !OfCounts(options.likelihood),
                .laplace = prior == Prior::kLaplace ? strength : 0,
                .gaussian = prior == Prior::kGaussian ? strength : 0,
                .fits_prior = prior == Prior::kGaussian && !options.prior_strength &&
                              options.m_step == MStep::kAdam};
}

}  // namespace beliefnet::sbn
