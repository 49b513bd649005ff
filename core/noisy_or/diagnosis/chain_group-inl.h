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
#include "hwy/contrib/math/math-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace beliefnet::noisy_or::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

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
      const Mask likelier_on = hn::Xor(IsOn(node), hn::Gt(gain, Set(0)));
      Commit(node, Decide(gain, sites_[node].barren ? kGibbs : kEager));
      const Floats lesser = Lesser(gain);
      const Floats on =
          hn::Div(hn::IfThenElse(likelier_on, Set(1), lesser), hn::Add(Set(1), lesser));
      float* tally = lanes_[node].tally.data() + first_;
      hn::Store(hn::Add(hn::Load(kFloats, tally), on), kFloats, tally);
    }
  }

  void Anneal(std::span<const uint32_t> nodes, float beta, const float* log_odds) const {
    for (const uint32_t node : nodes) {
      const Floats pull = Set((1 - beta) * log_odds[node]);
      const Floats gain =
          hn::MulAdd(Set(beta), Gain(node), hn::IfThenElse(IsOn(node), hn::Neg(pull), pull));
      Commit(node, Decide(gain, beta == 0 ? kGibbs : kEager));
    }
  }

  void StoreLogRatios(const float* log_odds, float* out) const {
    Floats sum = Set(0);
    for (uint32_t node = 0; node < sites_.size(); ++node) {
      const Chains::Site& site = sites_[node];
      if (site.barren) continue;
      const Floats offset = Set(site.present ? 0 : site.cost + log_odds[node]);
      const Floats if_on = hn::Sub(hn::Load(kFloats, LogOnOf(node)), offset);
      sum = hn::Add(sum, hn::IfThenElse(IsOn(node), if_on, hn::Neg(FullWeight(node))));
    }
    hn::StoreU(sum, kFloats, out);
  }

 protected:
  using FloatTag = hn::CappedTag<float, Chains::kCount>;
  static constexpr FloatTag kFloats{};
  static constexpr hn::RebindToSigned<FloatTag> kInts{};
  static constexpr hn::RebindToUnsigned<FloatTag> kWords{};
  using Floats = hn::Vec<FloatTag>;
  using Ints = hn::Vec<hn::RebindToSigned<FloatTag>>;
  using Mask = hn::Mask<FloatTag>;

  // A move with the odds r is taken with probability r / (max(1, r) + caution * min(1, r)), which
  // keeps detailed balance for any caution. 1 is Gibbs; 0 is Metropolis, which moves most but
  // flips a fair coin in lockstep for ever.
  static constexpr float kGibbs = 1;
  static constexpr float kEager = 0.2F;

  static HWY_INLINE Floats Set(float value) { return hn::Set(kFloats, value); }

  // To within 3e-6 for a positive normal number, in a third of the time of Highway's Log. The
  // polynomial is a least-squares fit of log(1 + t) for 1 + t between the square roots of 1/2
  // and 2.
  static HWY_INLINE Floats Log(Floats value) {
    const Ints bits = hn::BitCast(kInts, value);
    const Ints exponent = hn::ShiftRight<23>(hn::Sub(bits, hn::BitCast(kInts, Set(0.70710678F))));
    const Floats t =
        hn::Sub(hn::BitCast(kFloats, hn::Sub(bits, hn::ShiftLeft<23>(exponent))), Set(1));
    const Floats square = hn::Mul(t, t);
    Floats sum = hn::MulAdd(t, Set(-0.14230193F), Set(0.22325265F));
    sum = hn::MulAdd(sum, square, hn::MulAdd(t, Set(-0.25487298F), Set(0.33224233F)));
    sum = hn::MulAdd(sum, square, hn::MulAdd(t, Set(-0.49984405F), Set(1.00001437F)));
    return hn::MulAdd(sum, t, hn::Mul(hn::ConvertTo(kFloats, exponent), Set(0.69314718F)));
  }
  // exp(-|gain|).
  static HWY_INLINE Floats Lesser(Floats gain) {
    return hn::Exp(kFloats, hn::Max(hn::Neg(hn::Abs(gain)), Set(-60)));
  }

  static HWY_INLINE Floats Softplus(Floats gain) {
    return hn::Add(hn::Max(gain, Set(0)), Log(hn::Add(Set(1), Lesser(gain))));
  }

  // exp(x) - 1, the odds that an input x turns a node on, from a short series for exp(x / 4) - 1.
  // Where that falls short, the odds are too large for it to matter.
  static HWY_INLINE Floats Odds(Floats weight) {
    const Floats x = hn::Min(weight, Set(32));
    Floats e = Set(1.0F / (720 * 4096));
    for (const float term :
         {1.0F / (120 * 1024), 1.0F / (24 * 256), 1.0F / 384, 1.0F / 32, 0.25F}) {
      e = hn::MulAdd(e, x, Set(term));
    }
    e = hn::Mul(e, x);
    e = hn::Mul(e, hn::Add(e, Set(2)));
    return hn::Mul(e, hn::Add(e, Set(2)));
  }

  // log(1 - exp(-x)) to about 1e-5.
  HWY_INLINE Floats LogOn(Floats weight) const {
    const Floats odds = Odds(weight);
    const Floats log_on = Log(hn::Div(odds, hn::Add(odds, Set(1))));
    return hn::IfThenElse(hn::Gt(weight, Set(0)), log_on, Set(-penalty_));
  }

  // Hashes a counter for each chain.
  HWY_INLINE Floats Uniform() const {
    auto bits = hn::Add(hn::LoadU(kWords, counters_), hn::Set(kWords, 0x9e3779b9U));
    hn::StoreU(bits, kWords, counters_);
    bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<16>(bits)), hn::Set(kWords, 0x85ebca6bU));
    bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<13>(bits)), hn::Set(kWords, 0xc2b2ae35U));
    const Floats whole = hn::ConvertTo(kFloats, hn::BitCast(kInts, hn::ShiftRight<9>(bits)));
    return hn::MulAdd(whole, Set(0x1p-23F), Set(0x1p-24F));
  }

  // Solves the rule for the least gain that wins, which does not have to wait for `gain`.
  HWY_INLINE Mask Decide(Floats gain, float caution) const {
    const Floats u = Uniform();
    const Floats scaled = hn::Mul(u, Set(caution));
    const Mask uphill = hn::Gt(hn::Add(u, scaled), Set(1));
    const Floats odds = hn::Div(hn::IfThenElse(uphill, scaled, u),
                                hn::Sub(Set(1), hn::IfThenElse(uphill, u, scaled)));
    return hn::Gt(gain, Log(odds));
  }

  int32_t* InputOf(uint32_t node) const { return lanes_[node].input.data() + first_; }
  float* LogOnOf(uint32_t node) const { return lanes_[node].log_on.data() + first_; }
  float* StateOf(uint32_t node) const { return lanes_[node].on.data() + first_; }
  HWY_INLINE Ints Input(uint32_t node) const { return hn::Load(kInts, InputOf(node)); }
  HWY_INLINE Floats State(uint32_t node) const { return hn::Load(kFloats, StateOf(node)); }
  HWY_INLINE Mask IsOn(uint32_t node) const { return hn::Gt(State(node), Set(0)); }

  // What a flip adds to the state: 1 or -1.
  HWY_INLINE Floats Direction(uint32_t node) const {
    return hn::MulAdd(State(node), Set(-2), Set(1));
  }

  HWY_INLINE Ints ShiftedInput(const Chains::Link& link, Ints sign) const {
    return hn::Add(Input(link.node), hn::Mul(sign, hn::Set(kInts, link.units)));
  }
  HWY_INLINE Floats Weight(uint32_t node, Ints input) const {
    return hn::MulAdd(hn::ConvertTo(kFloats, input), Set(sites_[node].unit),
                      Set(sites_[node].leak));
  }
  // -log P(the node is off given its parents).
  HWY_INLINE Floats FullWeight(uint32_t node) const {
    Floats weight = Weight(node, Input(node));
    for (uint32_t link = sites_[node].from_strong; link < sites_[node].end; ++link) {
      weight = hn::MulAdd(State(links_[link].node), Set(links_[link].weight), weight);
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
    Floats gain = Set(0);
    for (uint32_t link = site.to_present; link < site.to_free; ++link, slot += Size()) {
      gain = hn::Add(gain, ChildGain(links_[link], sign, slot));
    }
    findings_gain = gain;

    for (uint32_t link = site.to_free; link < site.to_barren; ++link, slot += Size()) {
      const Mask child_on = IsOn(links_[link].node);
      Floats change = hn::Mul(direction, Set(-links_[link].weight));
      if (!hn::AllFalse(kFloats, child_on)) {
        change = hn::IfThenElse(child_on, ChildGain(links_[link], sign, slot), change);
      }
      gain = hn::Add(gain, change);
    }
    children_gain = gain;
    return hn::MulAdd(direction, hn::Add(log_on, hn::Sub(FullWeight(node), Set(site.cost))), gain);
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
