#include "core/kernels/gibbs_sweep.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/gibbs_sweep.cc"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

#include "core/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace beliefnet::kernels::HWY_NAMESPACE {

// The least that 1 + p T can be with weights in range. Rounding may take it lower.
constexpr float kLeastFactor = 1e-6F;

// The chains that visit a parent. Built without branches, which the processor could not predict.
struct Visitors {
  SweepChain* chains[kSweepChains];
  const float* factors[kSweepChains];
  size_t size = 0;

  HWY_INLINE Visitors(const Matrix& turn_on, const Matrix& turn_off, std::span<SweepChain> all,
                      size_t parent) {
    const float* const by_state[] = {turn_on[parent], turn_off[parent]};
    for (SweepChain& chain : all) {
      chains[size] = &chain;
      factors[size] = by_state[static_cast<int>(chain.states[parent])];
      size += chain.limits[parent] != kSkipFlip;
    }
  }
};

// Records the cost of a flip and makes the flip if it is under the limit.
HWY_INLINE bool Decide(SweepChain& chain, size_t parent, float cost) {
  float& state = chain.states[parent];
  if (chain.signed_costs) chain.signed_costs[parent] = (1 - 2 * state) * cost;
  if (cost >= chain.limits[parent]) return false;
  state = 1 - state;
  return true;
}

HWY_INLINE Vector Factor(const float* means, const float* factors, size_t i) {
  return hn::MulAdd(Read(means + i), Read(factors + i), Splat(1));
}

HWY_INLINE Vector LaneProducts(const float* means, const float* factors, size_t size) {
  Vector a = Splat(1), b = a, c = a, d = a;
  size_t i = 0;
  for (; i + 4 * kLanes <= size; i += 4 * kLanes) {
    a = hn::Mul(a, Factor(means, factors, i));
    b = hn::Mul(b, Factor(means, factors, i + kLanes));
    c = hn::Mul(c, Factor(means, factors, i + 2 * kLanes));
    d = hn::Mul(d, Factor(means, factors, i + 3 * kLanes));
  }
  for (; i < size; i += kLanes) a = hn::Mul(a, Factor(means, factors, i));
  return hn::Mul(hn::Mul(a, b), hn::Mul(c, d));
}

// A lower bound on the sum of the lanes' logarithms, which is enough to reject most flips. A
// float's bits, read as an integer, are a chord under its logarithm. One more in the exponent wraps
// infinity round to a very low value, and a lane that fell to zero gives no bound at all.
HWY_INLINE float LogLowerBound(Vector products) {
  const auto bits = hn::Add(hn::BitCast(kBits, products), hn::Set(kBits, 1U << 23));
  const Vector chords = hn::IfThenElse(
      hn::Gt(products, Splat(0)), hn::ConvertTo(kFloat, hn::BitCast(kInt, bits)), Splat(-1e30F));
  return (Total(chords) * 0x1p-23F - 128 * kLanes) * std::numbers::ln2_v<float>;
}

HWY_INLINE Vector LogFactor(Vector factor) {
  return hn::Log(kFloat, hn::Max(factor, Splat(kLeastFactor)));
}

HWY_INLINE float LogProduct(Vector products, const float* means, const float* factors,
                            size_t size) {
  if (HWY_LIKELY(hn::AllTrue(
          kFloat, hn::And(hn::Gt(products, Splat(1e-36F)), hn::Lt(products, Splat(1e36F)))))) {
    return Total(hn::Log(kFloat, products));
  }
  Vector logs = Splat(0);
  for (size_t i = 0; i < size; i += kLanes) {
    logs = hn::Add(logs, LogFactor(Factor(means, factors, i)));
  }
  return Total(logs);
}

HWY_INLINE float HeavyChildrenCost(const SweepChain& chain, const float* factors) {
  if (chain.heavy_children.empty()) return 0;
  Vector cost = Splat(0);
  for (size_t k = 0; k < chain.heavy_children.size(); k += kLanes) {
    const auto ids = hn::Load(kInt, chain.heavy_children.data() + k);
    const Vector factor = hn::MulAdd(hn::GatherIndex(kFloat, chain.means, ids),
                                     hn::GatherIndex(kFloat, factors, ids), Splat(1));
    cost = hn::MulAdd(Read(chain.extra_scales + k), LogFactor(factor), cost);
  }
  return Total(cost);
}

// The odds carry the state, because a mean that has rounded to 1 could never come back.
HWY_INLINE void ScaleOdds(const float* factors, size_t size, float* HWY_RESTRICT odds,
                          float* HWY_RESTRICT means) {
  for (size_t i = 0; i < size; i += kLanes) {
    const Vector old = Read(odds + i);
    const Vector x = hn::Min(hn::MulAdd(old, Read(factors + i), old), Splat(1e35F));
    Write(x, odds + i);
    Write(hn::Div(x, hn::Add(x, Splat(1))), means + i);
  }
}

void SweepLogistic(const Matrix& turn_on, const Matrix& turn_off, std::span<SweepChain> chains) {
  const size_t size = turn_on.stride();
  for (size_t parent = 0; parent < turn_on.rows(); ++parent) {
    const Visitors visitors(turn_on, turn_off, chains, parent);
    Vector products[kSweepChains];
    float heavy_costs[kSweepChains];
    size_t undecided[kSweepChains];
    size_t count = 0;
    for (size_t v = 0; v < visitors.size; ++v) {
      const SweepChain& chain = *visitors.chains[v];
      products[v] = LaneProducts(chain.means, visitors.factors[v], size);
      heavy_costs[v] = HeavyChildrenCost(chain, visitors.factors[v]);
      const float least_cost = chain.scale * LogLowerBound(products[v]) + heavy_costs[v];
      undecided[count] = v;
      count += (least_cost < chain.limits[parent]) | (chain.signed_costs != nullptr);
    }
    size_t flipped[kSweepChains];
    size_t flips = 0;
    for (const size_t v : std::span(undecided, count)) {
      SweepChain& chain = *visitors.chains[v];
      const float log_product = LogProduct(products[v], chain.means, visitors.factors[v], size);
      flipped[flips] = v;
      flips += Decide(chain, parent, chain.scale * log_product + heavy_costs[v]);
    }
    for (const size_t v : std::span(flipped, flips)) {
      ScaleOdds(visitors.factors[v], size, visitors.chains[v]->odds, visitors.chains[v]->means);
    }
  }
}

HWY_INLINE float Dot(const float* means, const float* factors, size_t size) {
  Vector a = Splat(0), b = a, c = a, d = a;
  size_t i = 0;
  for (; i + 4 * kLanes <= size; i += 4 * kLanes) {
    a = hn::MulAdd(Read(means + i), Read(factors + i), a);
    b = hn::MulAdd(Read(means + i + kLanes), Read(factors + i + kLanes), b);
    c = hn::MulAdd(Read(means + i + 2 * kLanes), Read(factors + i + 2 * kLanes), c);
    d = hn::MulAdd(Read(means + i + 3 * kLanes), Read(factors + i + 3 * kLanes), d);
  }
  for (; i < size; i += kLanes) a = hn::MulAdd(Read(means + i), Read(factors + i), a);
  return Total(hn::Add(hn::Add(a, b), hn::Add(c, d)));
}

// Multiplies each mean by shrink * (1 + T), and returns their sum.
HWY_INLINE float ScaleMeans(const float* factors, size_t size, float shrink, float* means) {
  Vector sum = Splat(0);
  for (size_t i = 0; i < size; i += kLanes) {
    const Vector old = hn::Mul(Read(means + i), Splat(shrink));
    const Vector mean = hn::MulAdd(old, Read(factors + i), old);
    Write(mean, means + i);
    sum = hn::Add(sum, mean);
  }
  return Total(sum);
}

void SweepSoftmax(const Matrix& turn_on, const Matrix& turn_off, std::span<SweepChain> chains) {
  const size_t size = turn_on.stride();
  // What makes each chain's means add up to 1. Were they taken to, every flip that lowers the
  // partition would multiply the rounding error of their sum, without bound.
  float normalisers[kSweepChains];
  std::ranges::fill(normalisers, 1);
  for (size_t parent = 0; parent < turn_on.rows(); ++parent) {
    const Visitors visitors(turn_on, turn_off, chains, parent);
    float dots[kSweepChains];
    for (size_t v = 0; v < visitors.size; ++v) {
      dots[v] = Dot(visitors.chains[v]->means, visitors.factors[v], size);
    }
    for (size_t v = 0; v < visitors.size; ++v) {
      SweepChain& chain = *visitors.chains[v];
      float& normaliser = normalisers[&chain - chains.data()];
      const float growth = std::max(dots[v] * normaliser, kLeastFactor - 1);
      // log(1 + x) >= x / (1 + x) rejects most flips without a logarithm.
      const float shrink = 1 / (1 + growth);
      if (!chain.signed_costs && chain.scale * growth * shrink >= chain.limits[parent]) continue;
      if (!Decide(chain, parent, chain.scale * std::log1p(growth))) continue;
      const float sum = ScaleMeans(visitors.factors[v], size, normaliser * shrink, chain.means);
      // The sum is 0 if every child is left out.
      normaliser = sum > 0 ? 1 / sum : 1;
    }
  }
}

void FillFlipFactors(const float* weights, size_t size, float* turn_on, float* turn_off,
                     WeightSummary& summary) {
  Vector largest = Splat(summary.largest_magnitude);
  size_t non_zero = summary.non_zero;
  for (size_t i = 0; i < size; i += kLanes) {
    const Vector weight = Read(weights + i);
    largest = hn::Max(largest, hn::Abs(weight));
    non_zero += hn::CountTrue(kFloat, hn::Ne(weight, Splat(0)));
    const Vector growth = hn::Exp(kFloat, Within(weight, Splat(kMaxTableWeight)));
    Write(hn::Sub(growth, Splat(1)), turn_on + i);
    Write(hn::Sub(hn::Div(Splat(1), growth), Splat(1)), turn_off + i);
  }
  summary = {Largest(largest), non_zero};
}

}  // namespace beliefnet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beliefnet::kernels {

HWY_EXPORT(SweepLogistic);
void SweepLogistic(const Matrix& turn_on, const Matrix& turn_off, std::span<SweepChain> chains) {
  HWY_DYNAMIC_DISPATCH(SweepLogistic)(turn_on, turn_off, chains);
}

HWY_EXPORT(SweepSoftmax);
void SweepSoftmax(const Matrix& turn_on, const Matrix& turn_off, std::span<SweepChain> chains) {
  HWY_DYNAMIC_DISPATCH(SweepSoftmax)(turn_on, turn_off, chains);
}

HWY_EXPORT(FillFlipFactors);
void FillFlipFactors(const float* weights, size_t size, float* turn_on, float* turn_off,
                     WeightSummary& summary) {
  HWY_DYNAMIC_DISPATCH(FillFlipFactors)(weights, size, turn_on, turn_off, summary);
}

}  // namespace beliefnet::kernels
#endif
