// The vector code behind Chains::Attempt, compiled once for each instruction set.
#if defined(BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_GROUP_JUMP_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_GROUP_JUMP_INL_H_
#undef BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_GROUP_JUMP_INL_H_
#else
#define BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_GROUP_JUMP_INL_H_
#endif

#include <cstddef>
#include <cstdint>

#include "core/noisy_or/diagnosis/chain_group-inl.h"
#include "core/noisy_or/diagnosis/chains.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace beliefnet::noisy_or::HWY_NAMESPACE {

// One jump of a group of chains. It walks to the new state, drawing its choices, and then back,
// forcing them. That gives log [P(new) Q(new -> old) / (P(old) Q(old -> new))] and leaves every
// chain as it was; those that accept then repeat their flips.
class GroupJump : ChainGroup {
 public:
  GroupJump(Chains::Data& data, size_t first, const Chains::Jump& jump)
      : ChainGroup(data, first),
        jump_(jump),
        roots_(jump.roots.size()),
        size_(roots_ + jump.followers.size()),
        memos_(data.memos.data()) {}

  // Returns the number of chains that accept.
  size_t Attempt() const {
    const Floats log_ratio =
        jump_.reach == Chains::Jump::Reach::kNeighbours ? RepairAndReturn() : CascadeAndReturn();
    const Mask accepted = Decide(log_ratio, kEager);
    if (hn::AllFalse(kFloats, accepted)) return 0;
    for (size_t i = 0; i < size_; ++i) {
      Flip(Node(i), hn::And(accepted, hn::Xor(Flips(i, 0), Flips(i, 1))));
    }
    return hn::CountTrue(kFloats, accepted);
  }

 private:
  uint32_t Node(size_t i) const {
    return i < roots_ ? jump_.roots[i] : jump_.followers[i - roots_];
  }

  HWY_INLINE Mask Flips(size_t i, int half) const {
    return hn::Gt(hn::Load(kFloats, memos_[i].flips[half].data()), All(0));
  }
  HWY_INLINE void SetFlips(size_t i, int half, Mask flips) const {
    hn::Store(hn::IfThenElseZero(flips, All(1)), kFloats, memos_[i].flips[half].data());
  }
  static HWY_INLINE Mask None() { return hn::Lt(All(0), All(0)); }

  // log Q of a choice that is made with the given log-odds.
  static HWY_INLINE Floats LogChance(Floats log_odds, Mask chosen) {
    return hn::Neg(Softplus(hn::IfThenElse(chosen, hn::Neg(log_odds), log_odds)));
  }

  // Returns the change in log P.
  Floats Flip(uint32_t node, Mask flips) const {
    if (hn::AllFalse(kFloats, flips)) return All(0);
    const Floats gain = Gain(node);
    Commit(node, flips);
    return hn::IfThenElseZero(flips, gain);
  }

  Floats FlipRoots(int half) const {
    Floats gain = All(0);
    for (size_t i = 0; i < roots_; ++i) gain = hn::Add(gain, Flip(Node(i), Flips(i, half)));
    return gain;
  }

  Floats RepairAndReturn() const {
    for (size_t i = 0; i < size_; ++i) {
      SetFlips(i, 0, hn::Not(None()));
      SetFlips(i, 1, None());
    }
    Floats log_ratio = FlipRoots(0);
    for (size_t i = roots_; i < size_; ++i) {
      const Floats gain = Gain(Node(i));
      SetFlips(i, 0, Decide(gain, kGibbs));
      // Whether or not it flips, a Gibbs update's term in P(new) / (P(old) Q) is 1 + exp(gain).
      log_ratio = hn::Add(log_ratio, Softplus(gain));
      Commit(Node(i), Flips(i, 0));
    }
    FlipRoots(0);
    for (size_t i = roots_; i < size_; ++i) {
      log_ratio = hn::Add(log_ratio, LogChance(Gain(Node(i)), Flips(i, 0)));
      Commit(Node(i), Flips(i, 0));
    }
    return log_ratio;
  }

  // Half 0 turns nodes off and half 1 turns nodes on. The way back swaps their directions, and
  // passes through the same state in the middle.
  Floats CascadeAndReturn() const {
    for (size_t i = 0; i < roots_; ++i) {
      SetFlips(i, 0, IsOn(Node(i)));
      SetFlips(i, 1, hn::Not(IsOn(Node(i))));
    }
    Floats log_ratio = Wave(0, /*rises=*/false, /*returning=*/false);
    log_ratio = hn::Add(log_ratio, Wave(1, /*rises=*/true, /*returning=*/false));
    log_ratio = hn::Add(log_ratio, Wave(1, /*rises=*/false, /*returning=*/true));
    return hn::Add(log_ratio, Wave(0, /*rises=*/true, /*returning=*/true));
  }

  // Flips the roots of one half and lets the change run down. Returns its terms of the log-ratio.
  Floats Wave(int half, bool rises, bool returning) const {
    for (size_t i = roots_; i < size_; ++i)
      hn::Store(Input(Node(i)), kInts, memos_[i].input.data());
    Floats log_p = FlipRoots(half);
    Floats log_q = All(0);
    for (size_t i = roots_; i < size_; ++i) {
      const uint32_t node = Node(i);
      const Ints before = hn::Load(kInts, memos_[i].input.data());
      const Mask moved = hn::RebindMask(kFloats, hn::Ne(before, Input(node)));
      const Mask exposed = rises ? hn::AndNot(IsOn(node), moved) : hn::And(IsOn(node), moved);
      if (!returning) SetFlips(i, half, None());
      if (hn::AllFalse(kFloats, exposed)) continue;

      Floats findings_gain;
      Floats children_gain;
      const Floats gain = Gain(node, findings_gain, children_gain);
      const Floats stay =
          StayingChance(node, before, Help(node, findings_gain, children_gain), rises);
      if (!returning) SetFlips(i, half, hn::And(exposed, hn::Gt(Uniform(), stay)));
      const Mask flips = Flips(i, half);
      const Floats chance = hn::IfThenElse(flips, hn::Sub(All(1), stay), stay);
      log_p = hn::Add(log_p, hn::IfThenElseZero(flips, gain));
      log_q = hn::Add(log_q, hn::IfThenElseZero(exposed, Log(chance)));
      Commit(node, flips);
    }
    return returning ? log_q : hn::Sub(log_p, log_q);
  }

  // What everything below a node adds to its log-odds of being on, or a guess at that.
  HWY_INLINE Floats Help(uint32_t node, Floats findings_gain, Floats children_gain) const {
    const Chains::Site& at = site(node);
    Floats help = All(jump_.optimism);
    if (jump_.reach == Chains::Jump::Reach::kChildren) {
      help = hn::Mul(Direction(node), children_gain);
    } else if (at.to_free == at.to_barren) {
      help = hn::Min(hn::Mul(Direction(node), findings_gain), help);
    }
    return hn::Sub(help, All(at.cost));
  }

  // Under an input x a node is on with the odds (exp(x) - 1) exp(help). The fewest flips that keep
  // that true as the input changes leave a node as it is with the ratio of its state's
  // probabilities after and before.
  HWY_INLINE Floats StayingChance(uint32_t node, Ints before, Floats help, bool rises) const {
    const Floats scale = hn::Exp(kFloats, hn::Clamp(help, All(-15), All(15)));
    const Floats was = hn::MulAdd(Odds(Weight(node, before)), scale, All(1e-30F));
    const Floats is = hn::MulAdd(Odds(Weight(node, Input(node))), scale, All(1e-30F));
    Floats ratio = hn::Div(hn::Add(was, All(1)), hn::Add(is, All(1)));
    if (!rises) ratio = hn::Mul(ratio, hn::Div(is, was));
    // Uniform cannot resolve smaller chances.
    return hn::Clamp(ratio, All(0x1p-16F), All(1 - 0x1p-16F));
  }

  const Chains::Jump& jump_;
  const size_t roots_;
  const size_t size_;
  Chains::Memo* const memos_;
};

}  // namespace beliefnet::noisy_or::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_GROUP_JUMP_INL_H_
