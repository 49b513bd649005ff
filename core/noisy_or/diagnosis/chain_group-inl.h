// The vector code behind Chains, compiled once for each instruction set.
#if defined(BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_CHAIN_GROUP_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_CHAIN_GROUP_INL_H_
#undef BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_CHAIN_GROUP_INL_H_
#else
#define BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_CHAIN_GROUP_INL_H_
#endif

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/noisy_or/diagnosis/chains.h"
#include "core/noisy_or/vector_math-inl.h"
#include "hwy/contrib/math/math-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace beliefnet::noisy_or::HWY_NAMESPACE {

// As many of the chains as fit in one vector.
class ChainGroup {
 public:
  static size_t Size() { return hn::Lanes(kFloats); }

  ChainGroup(Chains::Data& data, size_t first)
      : sites_(data.sites),
        links_(data.links.data()),
        lanes_(data.lanes.data()),
        scratch_(data.scratch.data()),
        counters_(data.counters.data() + first),
        penalty_(data.penalty),
        first_(first) {}

  // Derives the inputs, which are 0, from the states.
  void Start() const {
    for (uint32_t node = 0; node < sites_.size(); ++node) {
      const Chains::Site& site = sites_[node];
      hn::Store(LogOn(Weight(node, Input(node))), kFloats, LogOnOf(node));
      const Ints sign = hn::ConvertTo(kInts, State(node));
      for (uint32_t link = site.to_present; link < site.from_strong; ++link) {
        hn::Store(ShiftedInput(links_[link], sign), kInts, InputOf(links_[link].node));
      }
    }
  }

  void Sweep(std::span<const uint32_t> nodes) const {
    for (const uint32_t node : nodes) {
      const Floats gain = Gain(node);
      const Mask likelier_on = hn::Xor(IsOn(node), hn::Gt(gain, All(0)));
      Commit(node, Decide(gain, sites_[node].barren ? kGibbs : kEager));
      const Floats lesser = Lesser(gain);
      const Floats on =
          hn::Div(hn::IfThenElse(likelier_on, All(1), lesser), hn::Add(All(1), lesser));
      float* tally = lanes_[node].tally.data() + first_;
      hn::Store(hn::Add(hn::Load(kFloats, tally), on), kFloats, tally);
    }
  }

  void Anneal(std::span<const uint32_t> nodes, float beta, const float* log_odds) const {
    for (const uint32_t node : nodes) {
      const Floats pull = All((1 - beta) * log_odds[node]);
      const Floats gain =
          hn::MulAdd(All(beta), Gain(node), hn::IfThenElse(IsOn(node), hn::Neg(pull), pull));
      Commit(node, Decide(gain, beta == 0 ? kGibbs : kEager));
    }
  }

  void StoreLogRatios(const float* log_odds, float* out) const {
    Floats sum = All(0);
    for (uint32_t node = 0; node < sites_.size(); ++node) {
      const Chains::Site& site = sites_[node];
      if (site.barren) continue;
      const Floats offset = All(site.present ? 0 : site.cost + log_odds[node]);
      const Floats if_on = hn::Sub(hn::Load(kFloats, LogOnOf(node)), offset);
      sum = hn::Add(sum, hn::IfThenElse(IsOn(node), if_on, hn::Neg(FullWeight(node))));
    }
    hn::StoreU(sum, kFloats, out);
  }

 protected:
  static_assert(hn::MaxLanes(kFloats) <= Chains::kCount);
  static constexpr hn::RebindToUnsigned<FloatTag> kWords{};
  using Mask = hn::Mask<FloatTag>;

  // A move with the odds r is taken with probability r / (max(1, r) + caution * min(1, r)), which
  // keeps detailed balance for any caution. 1 is Gibbs; 0 is Metropolis, which moves most but
  // flips a fair coin in lockstep for ever.
  static constexpr float kGibbs = 1;
  static constexpr float kEager = 0.2F;

  // exp(-|gain|).
  static HWY_INLINE Floats Lesser(Floats gain) {
    return hn::Exp(kFloats, hn::Max(hn::Neg(hn::Abs(gain)), All(-60)));
  }

  static HWY_INLINE Floats Softplus(Floats gain) {
    return hn::Add(hn::Max(gain, All(0)), Log(hn::Add(All(1), Lesser(gain))));
  }

  // log(1 - exp(-x)) to about 1e-5.
  HWY_INLINE Floats LogOn(Floats weight) const {
    return hn::IfThenElse(hn::Gt(weight, All(0)), Log(Probability(weight)), All(-penalty_));
  }

  // Hashes a counter for each chain.
  HWY_INLINE Floats Uniform() const {
    auto bits = hn::Add(hn::LoadU(kWords, counters_), hn::Set(kWords, 0x9e3779b9U));
    hn::StoreU(bits, kWords, counters_);
    bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<16>(bits)), hn::Set(kWords, 0x85ebca6bU));
    bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<13>(bits)), hn::Set(kWords, 0xc2b2ae35U));
    const Floats whole = hn::ConvertTo(kFloats, hn::BitCast(kInts, hn::ShiftRight<9>(bits)));
    return hn::MulAdd(whole, All(0x1p-23F), All(0x1p-24F));
  }

  // Solves the rule for the least gain that wins, which does not have to wait for `gain`.
  HWY_INLINE Mask Decide(Floats gain, float caution) const {
    const Floats u = Uniform();
    const Floats scaled = hn::Mul(u, All(caution));
    const Mask uphill = hn::Gt(hn::Add(u, scaled), All(1));
    const Floats odds = hn::Div(hn::IfThenElse(uphill, scaled, u),
                                hn::Sub(All(1), hn::IfThenElse(uphill, u, scaled)));
    return hn::Gt(gain, Log(odds));
  }

  int32_t* InputOf(uint32_t node) const { return lanes_[node].input.data() + first_; }
  float* LogOnOf(uint32_t node) const { return lanes_[node].log_on.data() + first_; }
  float* StateOf(uint32_t node) const { return lanes_[node].on.data() + first_; }
  HWY_INLINE Ints Input(uint32_t node) const { return hn::Load(kInts, InputOf(node)); }
  HWY_INLINE Floats State(uint32_t node) const { return hn::Load(kFloats, StateOf(node)); }
  HWY_INLINE Mask IsOn(uint32_t node) const { return hn::Gt(State(node), All(0)); }

  // What a flip adds to the state: 1 or -1.
  HWY_INLINE Floats Direction(uint32_t node) const {
    return hn::MulAdd(State(node), All(-2), All(1));
  }

  HWY_INLINE Ints ShiftedInput(const Chains::Link& link, Ints sign) const {
    return hn::Add(Input(link.node), hn::Mul(sign, hn::Set(kInts, link.units)));
  }
  HWY_INLINE Floats Weight(uint32_t node, Ints input) const {
    return hn::MulAdd(hn::ConvertTo(kFloats, input), All(sites_[node].unit),
                      All(sites_[node].leak));
  }
  // -log P(the node is off given its parents).
  HWY_INLINE Floats FullWeight(uint32_t node) const {
    Floats weight = Weight(node, Input(node));
    for (uint32_t link = sites_[node].from_strong; link < sites_[node].end; ++link) {
      weight = hn::MulAdd(State(links_[link].node), All(links_[link].weight), weight);
    }
    return weight;
  }

  // The change in a child's log_on if its parent flips. Leaves the new value in `slot`.
  HWY_INLINE Floats ChildGain(const Chains::Link& link, Ints sign, float* slot) const {
    const Floats log_on = LogOn(Weight(link.node, ShiftedInput(link, sign)));
    hn::StoreU(log_on, kFloats, slot);
    return hn::Sub(log_on, hn::Load(kFloats, LogOnOf(link.node)));
  }

  // The change in log P if `node` flips. Prepares for Commit.
  HWY_INLINE Floats Gain(uint32_t node) const {
    Floats findings_gain;
    Floats children_gain;
    return Gain(node, findings_gain, children_gain);
  }
  // Also gives the parts of it that come from present children and from all children.
  HWY_INLINE Floats Gain(uint32_t node, Floats& findings_gain, Floats& children_gain) const {
    const Chains::Site& site = sites_[node];
    const Floats direction = Direction(node);
    const Ints sign = hn::ConvertTo(kInts, direction);
    const Floats log_on = LogOn(Weight(node, Input(node)));
    hn::Store(log_on, kFloats, LogOnOf(node));
    float* slot = scratch_;
    Floats gain = All(0);
    for (uint32_t link = site.to_present; link < site.to_free; ++link, slot += Size()) {
      gain = hn::Add(gain, ChildGain(links_[link], sign, slot));
    }
    findings_gain = gain;

    for (uint32_t link = site.to_free; link < site.to_barren; ++link, slot += Size()) {
      const Mask child_on = IsOn(links_[link].node);
      Floats change = hn::Mul(direction, All(-links_[link].weight));
      if (!hn::AllFalse(kFloats, child_on)) {
        change = hn::IfThenElse(child_on, ChildGain(links_[link], sign, slot), change);
      }
      gain = hn::Add(gain, change);
    }
    children_gain = gain;
    return hn::MulAdd(direction, hn::Add(log_on, hn::Sub(FullWeight(node), All(site.cost))), gain);
  }

  // Flips `node` in the chains of `flips`, straight after its Gain.
  HWY_INLINE void Commit(uint32_t node, Mask flips) const {
    if (hn::AllFalse(kFloats, flips)) return;
    const Chains::Site& site = sites_[node];
    const Floats change = hn::IfThenElseZero(flips, Direction(node));
    hn::Store(hn::Add(State(node), change), kFloats, StateOf(node));
    const Ints sign = hn::ConvertTo(kInts, change);
    const float* slot = scratch_;
    for (uint32_t link = site.to_present; link < site.from_strong; ++link, slot += Size()) {
      const uint32_t child = links_[link].node;
      hn::Store(ShiftedInput(links_[link], sign), kInts, InputOf(child));
      hn::Store(hn::IfThenElse(flips, hn::LoadU(kFloats, slot), hn::Load(kFloats, LogOnOf(child))),
                kFloats, LogOnOf(child));
    }
  }

  const Chains::Site& site(uint32_t node) const { return sites_[node]; }

 private:
  const std::span<const Chains::Site> sites_;
  const Chains::Link* const links_;
  Chains::Lanes* const lanes_;
  float* const scratch_;
  uint32_t* const counters_;
  const float penalty_;
  const size_t first_;
};

}  // namespace beliefnet::noisy_or::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_CHAIN_GROUP_INL_H_
