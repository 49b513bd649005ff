#include "core/sbn/effort.h"

#include <algorithm>
#include <cmath>

namespace beliefnet::sbn {
namespace {

// Budgets for one row, roughly in processor cycles.
constexpr double kChosenExactCycles = 8e6;
constexpr double kMostExactCycles = 4e10;
constexpr double kPosteriorCycles = 2e6;
constexpr double kAnnealingCycles = 1.6e7;

size_t CausesWithin(double cycles, double state_cycles) {
  return std::max(1.0, std::log2(cycles / state_cycles));
}

}  // namespace

Effort::Effort(const Parameters& parameters) {
  double vectors = 0;
  for (const Matrix& map : parameters.generative) {
    vectors += static_cast<double>(map.values().size()) / kernels::kMaxLanes;
  }
  // A state has a fixed cost, an exponential for each feature and a sum over the causes that are
  // on. A sweep adds a pass over the tables and a decision for each cause.
  const double state_cycles = 300 + parameters.num_features() + vectors / 2;
  const double sweep_cycles = state_cycles + vectors + 40.0 * parameters.places.size();
  chosen_exact_causes = CausesWithin(kChosenExactCycles, state_cycles);
  most_exact_causes = CausesWithin(kMostExactCycles, state_cycles);
  posterior_samples = std::clamp(kPosteriorCycles / sweep_cycles, 32.0, 4096.0);
  annealing_steps = std::clamp(kAnnealingCycles / sweep_cycles, 100.0, 1000.0);
  anomaly_steps = std::max(32, annealing_steps / 8);
}

}  // namespace beliefnet::sbn
