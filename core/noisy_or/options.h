#ifndef BELIEFNET_CORE_NOISY_OR_OPTIONS_H_
#define BELIEFNET_CORE_NOISY_OR_OPTIONS_H_

#include <optional>

#include "core/noisy_or/ascent.h"

namespace beliefnet::noisy_or {

enum class Update {
  kClosedForm,  // Online EM, which has no learning rate.
  kGradient,    // The paper's preconditioned projected gradient step, which visits every weight.
};

struct Options {
  // The E-step. The paper's 10 rounds of 10 sweeps and 10 updates gain little over the default.
  AscentOptions ascent;
  // Whether belief propagation may take its place, where loops.h finds that better.
  bool may_propagate = true;

  Update update = Update::kClosedForm;
  // For kGradient: the step size, and the factor on it for edges, whose gradients are small
  // because their parents are rarely on.
  double learning_rate = 0.01;
  double edge_preconditioner = 100;

  // Whether training changes the graph. Unset means that it does unless the graph is given.
  std::optional<bool> learn_structure;
};

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_OPTIONS_H_
