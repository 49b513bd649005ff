#ifndef BELIEFNET_CORE_SBN_EFFORT_H_
#define BELIEFNET_CORE_SBN_EFFORT_H_

#include <cstddef>

#include "core/sbn/parameters.h"

namespace beliefnet::sbn {

// How much work a query does when it is not told. Each follows from the model's shape, so that a
// small model gets more precise answers in about the time that a large one takes.
struct Effort {
  explicit Effort(const Parameters& parameters);

  // The most free causes that are enumerated by choice, and on request.
  size_t chosen_exact_causes = 0;
  size_t most_exact_causes = 0;
  int posterior_samples = 0;
  int annealing_steps = 0;
  int anomaly_steps = 0;
  int bound_samples = 16;
};

}  // namespace beliefnet::sbn

#endif  // BELIEFNET_CORE_SBN_EFFORT_H_
