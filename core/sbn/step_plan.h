#ifndef BELIEFNET_CORE_SBN_STEP_PLAN_H_
#define BELIEFNET_CORE_SBN_STEP_PLAN_H_

#include <cstddef>
#include <cstdint>

#include "core/learner.h"
#include "core/sbn/options.h"

namespace beliefnet::sbn {

inline constexpr double kMomentum = 0.9;

// How far training has come.
struct Age {
  uint64_t steps = 0;
  uint64_t rows = 0;
};

// The size of one step, for whichever M-step takes it.
struct StepPlan {
  // The part of a full step that the rows amount to, up to 1.
  double weight = 1;
  // Earlier statistics are forgotten.
  bool full_batch = false;
  // The learning rates of a full step. At 0 that network is left alone.
  double generative_rate = 0;
  double recognition_rate = 0;
  // How much of Adam's mean gradient survives a full step.
  double momentum = kMomentum;
  // The factor on Adam's step for the causes' biases.
  double cause_bias_pace = 1;
  // The Polya-Gamma step's gamma: the share of the new statistics in its running means.
  double blend = 1;
  // The strength of the priors against the log-likelihood of one row.
  double laplace = 0;
  double gaussian = 0;
  // Above 0 when priors are fitted: the mean square of a step's gradient that goes with a curvature
  // of 1 in the log-likelihood of all rows.
  double noise_per_curvature = 0;
  // The factor on the fitted priors of the weights between causes.
  double upper_prior_factor = 1;
};

// The rows that make a full step.
size_t StepRows(const Recipe& recipe, size_t depth, Age age);

// The sweeps before a row's first sample. Chains mix more slowly as weights grow, and more slowly
// through several layers than in one.
uint32_t BurnInSweeps(const Recipe& recipe, size_t depth, Age age);

StepPlan PlanStep(const Recipe& recipe, size_t depth, Age age, uint64_t rows,
                  const Schedule& schedule);

}  // namespace beliefnet::sbn

#endif  // BELIEFNET_CORE_SBN_STEP_PLAN_H_
