#include "core/sbn/chain.h"

#include <algorithm>

#include "core/kernels/activations.h"
#include "core/sbn/logistic.h"

namespace beliefnet::sbn {
namespace {

constexpr int kSweepsBetweenRefreshes = 8;

void LeaveOutPadding(size_t width, Floats& logits) {
  std::fill(logits.begin() + width, logits.end(), kernels::kLeftOut);
}

}  // namespace

void Chain::Reset(const Parameters& parameters, const FlipTables& tables, const Row& row,
                  uint64_t key) {
  parameters_ = &parameters;
  tables_ = &tables;
  random_ = Random(key);
  has_feature_pulls_ = false;
  feature_guess_partition_.reset();
  observation_.Reset(parameters, row);
  ResizeLayers();
  for (const Evidence& evidence : row.evidence) {
    if (!evidence.node.hidden()) continue;
    const Place place = parameters.PlaceOf(evidence.node);
    layers_[place.layer].clamps.push_back({place.unit, evidence.state == State::kPresent});
  }
  for (size_t index = 1; index < layers_.size(); ++index) Changed(index);
}

void Chain::ResizeLayers() {
  layers_.resize(parameters_->depth() + 1);
  for (size_t index = 0; index < layers_.size(); ++index) {
    Layer& layer = layers_[index];
    const size_t size = parameters_->generative[index].stride();
    for (Floats* array : {&layer.logits, &layer.odds, &layer.means}) array->resize(size);
    layer.stale = true;
    if (index == 0) continue;
    for (Floats* array : {&layer.guess_logits, &layer.guesses, &layer.base_logits,
                          &layer.conditionals, &layer.pulls, &layer.limits}) {
      array->resize(size);
    }
    layer.active.resize(size);
    while (all_units_.size() < size) all_units_.push_back(all_units_.size());
    layer.states.assign(size, 0);
    layer.clamps.clear();
  }
}

SparseVector Chain::Active(size_t index) const {
  if (index == layers_.size()) return {};
  return {std::span(layers_[index].active).first(layers_[index].num_active)};
}

void Chain::Changed(size_t index) {
  Layer& layer = layers_[index];
  for (const Clamp clamp : layer.clamps) layer.states[clamp.unit] = clamp.on;
  size_t count = 0;
  for (uint32_t unit = 0; unit < layer.states.size(); ++unit) {
    layer.active[count] = unit;
    count += layer.states[unit] > 0;
  }
  layer.num_active = count;
  layers_[index - 1].stale = true;
  if (index == 1) drift_ = kSweepsBetweenRefreshes;
}

void Chain::Draw(size_t index, const Floats& logits) {
  Floats& states = layers_[index].states;
  const size_t width = parameters_->width(index);
  kernels::LogisticNoise(random_.Bits(), states.size(), states.data());
  for (size_t j = 0; j < width; ++j) states[j] = logits[j] > states[j] ? 1 : 0;
  std::fill(states.begin() + width, states.end(), 0);
  Changed(index);
}

SparseVector Chain::Guesses(size_t index) const {
  return {std::span(all_units_).first(parameters_->width(index)), layers_[index].guesses.data()};
}

double Chain::GuessFrom(size_t index, SparseVector inputs) {
  Layer& layer = layers_[index];
  Apply(parameters_->recognition[index - 1], inputs, layer.guess_logits.data());
  LeaveOutPadding(parameters_->width(index), layer.guess_logits);
  return kernels::Logistic(layer.guess_logits.data(), layer.guesses.size(), layer.limits.data(),
                           layer.guesses.data());
}

double Chain::Guess(size_t index) {
  if (index > 1) return GuessFrom(index, Active(index - 1));
  if (!feature_guess_partition_) feature_guess_partition_ = GuessFrom(1, observation_.inputs());
  return *feature_guess_partition_;
}

void Chain::Recognize() {
  Guess(1);
  for (size_t index = 2; index < layers_.size(); ++index) GuessFrom(index, Guesses(index - 1));
}

double Chain::Propose() {
  double log_chance = 0;
  for (size_t index = 1; index < layers_.size(); ++index) {
    const double partition = Guess(index);
    Draw(index, layers_[index].guess_logits);
    log_chance += LogChance(index, layers_[index].guess_logits, partition);
  }
  return log_chance;
}

double Chain::LogChance(size_t index, const Floats& logits, double partition) const {
  double sum = -partition;
  for (const uint32_t unit : Active(index).ids) sum += logits[unit];
  for (const Clamp clamp : layers_[index].clamps) {
    sum += Softplus(clamp.on ? -logits[clamp.unit] : logits[clamp.unit]);
  }
  return sum;
}

double Chain::Activate(size_t index, const Floats& logits) {
  Layer& layer = layers_[index];
  if (index == 0) return -observation_.Activate(logits, layer.odds.data(), layer.means.data());
  return kernels::Logistic(logits.data(), logits.size(), layer.odds.data(), layer.means.data());
}

void Chain::Refresh(size_t index) {
  Layer& layer = layers_[index];
  if (!layer.stale) return;
  Apply(parameters_->generative[index], Active(index + 1), layer.logits.data());
  if (index == 0) {
    observation_.LeaveOut(layer.logits);
    drift_ = 0;
  } else {
    LeaveOutPadding(parameters_->width(index), layer.logits);
  }
  layer.partition = Activate(index, layer.logits);
  layer.stale = false;
}

double Chain::LogJoint() {
  double sum = 0;
  for (size_t index = 0; index < layers_.size(); ++index) {
    Refresh(index);
    sum -= layers_[index].partition;
    if (index == 0) continue;
    for (const uint32_t unit : Active(index).ids) sum += layers_[index].logits[unit];
  }
  return sum;
}

// With s = +1 for a unit that is off and -1 for one that is on, a flip has the log-odds
// heat * (s * (logit + pull) - cost) + (1 - heat) * s * base, and happens if they beat the noise.
kernels::SweepChain Chain::PrepareSweep(size_t index, SweepOptions options) {
  Layer& layer = layers_[index];
  Refresh(index);
  if (index > 1 || !has_feature_pulls_) {
    const Matrix& by_child = (*tables_)[index - 1].by_child();
    kernels::SumRows(by_child[0], by_child.stride(),
                     index == 1 ? observation_.counts() : Active(index - 1), nullptr,
                     layer.pulls.data());
    has_feature_pulls_ = true;
  }
  kernels::LogisticNoise(random_.Bits(), layer.limits.size(), layer.limits.data());
  const float noise_scale = 1 / options.heat;
  const float base_scale = noise_scale - 1;
  const size_t width = parameters_->width(index);
  for (size_t j = 0; j < width; ++j) {
    const float field = layer.logits[j] + layer.pulls[j] + base_scale * layer.base_logits[j];
    layer.limits[j] = (1 - 2 * layer.states[j]) * field - noise_scale * layer.limits[j];
  }
  for (const Clamp clamp : layer.clamps) layer.limits[clamp.unit] = kernels::kSkipFlip;

  kernels::SweepChain sweep = {
      .states = layer.states.data(),
      .limits = layer.limits.data(),
      .signed_costs = options.conditionals ? layer.conditionals.data() : nullptr,
      .means = layers_[index - 1].means.data(),
      .odds = layers_[index - 1].odds.data()};
  if (index == 1) observation_.Describe(sweep);
  return sweep;
}

// The sweep by its definition, with an exponential for every child: right for weights of any size.
void Chain::SweepInLogarithms(size_t index, const kernels::SweepChain& sweep) {
  Refresh(index - 1);
  Layer& children = layers_[index - 1];
  const Matrix& map = parameters_->generative[index - 1];
  const auto shift = [&](uint32_t parent, float sign) {
    kernels::SumRows(map[1], map.stride(), {{&parent, 1}, &sign}, children.logits.data(),
                     children.logits.data());
  };
  for (uint32_t j = 0; j < parameters_->width(index); ++j) {
    if (sweep.limits[j] == kernels::kSkipFlip) continue;
    const float sign = 1 - 2 * sweep.states[j];
    shift(j, sign);
    const double partition = Activate(index - 1, children.logits);
    // The features' partition has their pull in it, which the limit holds already.
    const double cost =
        partition - children.partition + (index == 1 ? sign * layers_[1].pulls[j] : 0);
    if (sweep.signed_costs != nullptr) sweep.signed_costs[j] = sign * cost;
    if (cost < sweep.limits[j]) {
      sweep.states[j] += sign;
      children.partition = partition;
    } else {
      shift(j, -sign);
    }
  }
  Activate(index - 1, children.logits);
}

void Chain::FinishSweep(size_t index, SweepOptions options) {
  const int drift = drift_;
  Changed(index);
  drift_ = drift;  // The sweep has kept the features' odds up to date.
  if (!options.conditionals) return;
  Layer& layer = layers_[index];
  const size_t width = parameters_->width(index);
  for (size_t j = 0; j < width; ++j) {
    layer.limits[j] = layer.logits[j] + layer.pulls[j] - layer.conditionals[j];
  }
  kernels::Logistic(layer.limits.data(), layer.limits.size(), layer.limits.data(),
                    layer.conditionals.data());
  for (const Clamp clamp : layer.clamps) layer.conditionals[clamp.unit] = clamp.on;
}

void Chain::Sweep(std::span<Chain> chains, SweepOptions options) {
  const Parameters& parameters = chains.front().parameters();
  for (Chain& chain : chains) {
    if (chain.drift_ >= kSweepsBetweenRefreshes) chain.Refresh(0);
    ++chain.drift_;
  }
  for (size_t index = 1; index <= parameters.depth(); ++index) {
    std::array<kernels::SweepChain, kernels::kSweepChains> all;
    const std::span sweeps(all.data(), chains.size());
    for (size_t c = 0; c < chains.size(); ++c) sweeps[c] = chains[c].PrepareSweep(index, options);

    const FlipTable& table = (*chains.front().tables_)[index - 1];
    if (table.overflows()) {
      for (size_t c = 0; c < chains.size(); ++c) chains[c].SweepInLogarithms(index, sweeps[c]);
    } else if (index == 1 && parameters.likelihood == Likelihood::kSoftmax) {
      kernels::SweepSoftmax(table.turn_on(), table.turn_off(), sweeps);
    } else {
      kernels::SweepLogistic(table.turn_on(), table.turn_off(), sweeps);
    }
    for (Chain& chain : chains) chain.FinishSweep(index, options);
  }
}

}  // namespace beliefnet::sbn
