// The two functions that noisy-OR's vector code spends most of its time in. Each takes a third of
// the time of Highway's own, by giving up digits and arguments that are not needed here.
#if defined(BELIEFNET_CORE_NOISY_OR_VECTOR_MATH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef BELIEFNET_CORE_NOISY_OR_VECTOR_MATH_INL_H_
#undef BELIEFNET_CORE_NOISY_OR_VECTOR_MATH_INL_H_
#else
#define BELIEFNET_CORE_NOISY_OR_VECTOR_MATH_INL_H_
#endif

#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace beliefnet::noisy_or::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::CappedTag<float, 16>;
using IntTag = hn::RebindToSigned<FloatTag>;
using Floats = hn::Vec<FloatTag>;
using Ints = hn::Vec<IntTag>;
inline constexpr FloatTag kFloats;
inline constexpr IntTag kInts;

HWY_INLINE Floats All(float value) { return hn::Set(kFloats, value); }

// To within 3e-6 for a positive normal number. The polynomial is a least-squares fit of log(1 + t)
// for 1 + t between the square roots of 1/2 and 2.
HWY_INLINE Floats Log(Floats value) {
  const Ints bits = hn::BitCast(kInts, value);
  const Ints exponent = hn::ShiftRight<23>(hn::Sub(bits, hn::BitCast(kInts, All(0.70710678F))));
  const Floats t =
      hn::Sub(hn::BitCast(kFloats, hn::Sub(bits, hn::ShiftLeft<23>(exponent))), All(1));
  const Floats square = hn::Mul(t, t);
  Floats sum = hn::MulAdd(t, All(-0.14230193F), All(0.22325265F));
  sum = hn::MulAdd(sum, square, hn::MulAdd(t, All(-0.25487298F), All(0.33224233F)));
  sum = hn::MulAdd(sum, square, hn::MulAdd(t, All(-0.49984405F), All(1.00001437F)));
  return hn::MulAdd(sum, t, hn::Mul(hn::ConvertTo(kFloats, exponent), All(0.69314718F)));
}

// exp(x) - 1, the odds that an input x of 0 or more turns a node on, from a short series for
// exp(x / 4) - 1. Where that falls short, the odds are too large for it to matter: the probability
// is at most 1e-5 too low.
HWY_INLINE Floats Odds(Floats weight) {
  const Floats x = hn::Min(weight, All(32));
  Floats e = All(1.0F / (720 * 4096));
  for (const float term : {1.0F / (120 * 1024), 1.0F / (24 * 256), 1.0F / 384, 1.0F / 32, 0.25F}) {
    e = hn::MulAdd(e, x, All(term));
  }
  e = hn::Mul(e, x);
  e = hn::Mul(e, hn::Add(e, All(2)));
  return hn::Mul(e, hn::Add(e, All(2)));
}

// 1 - exp(-x).
HWY_INLINE Floats Probability(Floats weight) {
  const Floats odds = Odds(weight);
  return hn::Div(odds, hn::Add(odds, All(1)));
}

}  // namespace beliefnet::noisy_or::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // BELIEFNET_CORE_NOISY_OR_VECTOR_MATH_INL_H_
