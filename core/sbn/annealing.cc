#include "core/sbn/annealing.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/sbn/logistic.h"

namespace beliefnet::sbn {
namespace {

// The base gives each state of a unit at least this chance. One that is broader than the posterior
// costs little, and one that misses a mode costs much.
constexpr double kLeastChance = 0.01;
constexpr double kHeatPower = 1.5;

// One chain's base distribution.
class Base {
 public:
  void Fit(Chain& chain) {
    chain.Recognize();
    const Parameters& parameters = chain.parameters();
    partitions_.assign(parameters.depth() + 1, 0);
    for (size_t index = 1; index <= parameters.depth(); ++index) {
      Chain::Layer& layer = chain.layer(index);
      for (size_t j = 0; j < parameters.width(index); ++j) {
        layer.base_logits[j] = Logit(std::lerp(kLeastChance, 1 - kLeastChance, layer.guesses[j]));
        partitions_[index] += Softplus(layer.base_logits[j]);
      }
    }
  }

  // log p - log b of the chain's state.
  double LogRatio(Chain& chain) const {
    double ratio = chain.LogJoint();
    for (size_t index = 1; index < partitions_.size(); ++index) {
      ratio -= chain.LogChance(index, chain.layer(index).base_logits, partitions_[index]);
    }
    return ratio;
  }

 private:
  std::vector<double> partitions_;
};

using Bases = std::array<Base, kernels::kSweepChains>;

Bases FitBases(std::span<Chain> chains) {
  Bases bases;
  for (size_t c = 0; c < chains.size(); ++c) bases[c].Fit(chains[c]);
  return bases;
}

// Steps are finest at the start, where the log-ratio varies most.
float Heat(int step, int steps) { return std::pow(static_cast<double>(step) / steps, kHeatPower); }

void AddStep(std::span<Chain> chains, const Bases& bases, int step, int steps,
             std::span<double> estimates) {
  const double change = static_cast<double>(Heat(step, steps)) - Heat(step - 1, steps);
  for (size_t c = 0; c < chains.size(); ++c) estimates[c] += change * bases[c].LogRatio(chains[c]);
}

}  // namespace

void Anneal(std::span<Chain> chains, int steps, const WorkContext& work,
            std::span<double> estimates) {
  const Bases bases = FitBases(chains);
  for (Chain& chain : chains) {
    for (size_t index = 1; index <= chain.parameters().depth(); ++index) {
      chain.Draw(index, chain.layer(index).base_logits);
    }
  }
  std::ranges::fill(estimates, 0);
  for (int step = 1; step <= steps && !work.Cancelled(); ++step) {
    AddStep(chains, bases, step, steps, estimates);
    if (step < steps) Chain::Sweep(chains, {.heat = Heat(step, steps)});
  }
}

void AnnealBackwards(std::span<Chain> chains, RowSpan truths, int steps,
                     std::span<double> estimates) {
  const Bases bases = FitBases(chains);
  const Parameters& parameters = chains.front().parameters();
  for (size_t c = 0; c < chains.size(); ++c) {
    for (size_t index = 1; index <= parameters.depth(); ++index) {
      std::ranges::fill(chains[c].layer(index).states, 0);
    }
    for (const Evidence& cause : truths[c].evidence) {
      const Place place = parameters.PlaceOf(cause.node);
      chains[c].layer(place.layer).states[place.unit] = 1;
    }
    for (size_t index = 1; index <= parameters.depth(); ++index) chains[c].Changed(index);
  }
  std::ranges::fill(estimates, 0);
  for (int step = steps; step >= 1; --step) {
    if (step < steps) Chain::Sweep(chains, {.heat = Heat(step, steps)});
    AddStep(chains, bases, step, steps, estimates);
  }
}

}  // namespace beliefnet::sbn
