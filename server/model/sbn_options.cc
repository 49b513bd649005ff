#include <initializer_list>
#include <optional>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/sbn/family.h"
#include "server/model/families.h"

namespace beliefnet::server {
namespace {

// MakeSbnFamily lists each enum's meanings in this order.
using Sbn = v1::SbnOptions;
static_assert(Sbn::LIKELIHOOD_BERNOULLI == 1 && Sbn::LIKELIHOOD_SOFTMAX == 2 &&
              Sbn::LIKELIHOOD_NEGATIVE_BINOMIAL == 3 && Sbn::Likelihood_MAX == 3);
static_assert(Sbn::E_STEP_GIBBS == 1 && Sbn::E_STEP_RECOGNITION == 2 && Sbn::EStep_MAX == 2);
static_assert(Sbn::M_STEP_ADAM == 1 && Sbn::M_STEP_POLYA_GAMMA == 2 && Sbn::M_STEP_GRADIENT == 3 &&
              Sbn::MStep_MAX == 3);
static_assert(Sbn::PRIOR_NONE == 1 && Sbn::PRIOR_LAPLACE == 2 && Sbn::PRIOR_GAUSSIAN == 3 &&
              Sbn::Prior_MAX == 3);

// `choices` are the meanings of the enum's values from 1 up. The unspecified value, 0, has none.
template <typename Choice>
absl::StatusOr<std::optional<Choice>> Choose(const char* field, int value,
                                             std::initializer_list<Choice> choices) {
  if (value < 0 || value > std::ssize(choices)) {
    return absl::InvalidArgumentError(
        absl::StrCat("sbn.", field, " is ", value, " but must be from 0 to ", choices.size()));
  }
  return value == 0 ? std::nullopt : std::optional(choices.begin()[value - 1]);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Family>> MakeSbnFamily(const v1::SbnOptions& options) {
  using sbn::EStep, sbn::Likelihood, sbn::MStep, sbn::Prior;
  ASSIGN_OR_RETURN(const auto likelihood, Choose("likelihood", options.likelihood(),
                                                 {Likelihood::kBernoulli, Likelihood::kSoftmax,
                                                  Likelihood::kNegativeBinomial}));
  ASSIGN_OR_RETURN(const auto e_step,
                   Choose("e_step", options.e_step(), {EStep::kGibbs, EStep::kRecognition}));
  ASSIGN_OR_RETURN(const auto m_step, Choose("m_step", options.m_step(),
                                             {MStep::kAdam, MStep::kPolyaGamma, MStep::kGradient}));
  sbn::Options chosen;
  ASSIGN_OR_RETURN(chosen.prior, Choose("prior", options.prior(),
                                        {Prior::kNone, Prior::kLaplace, Prior::kGaussian}));
  chosen.likelihood = likelihood.value_or(chosen.likelihood);
  chosen.e_step = e_step.value_or(chosen.e_step);
  chosen.m_step = m_step.value_or(chosen.m_step);
  if (options.has_dispersion()) chosen.dispersion = options.dispersion();
  if (options.has_samples()) chosen.samples = options.samples();
  if (options.has_burn_in_sweeps()) chosen.burn_in_sweeps = options.burn_in_sweeps();
  if (options.has_inner_iterations()) chosen.inner_iterations = options.inner_iterations();
  if (options.has_learning_rate()) chosen.learning_rate = options.learning_rate();
  if (options.has_prior_strength()) chosen.prior_strength = options.prior_strength();
  return sbn::MakeFamily(chosen);
}

}  // namespace beliefnet::server
