// What the dense kernels share. Highway includes this file once for each instruction set.
#if defined(BELIEFNET_CORE_KERNELS_LANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef BELIEFNET_CORE_KERNELS_LANES_INL_H_
#undef BELIEFNET_CORE_KERNELS_LANES_INL_H_
#else
#define BELIEFNET_CORE_KERNELS_LANES_INL_H_
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "core/kernels/matrix.h"

HWY_BEFORE_NAMESPACE();
namespace beliefnet::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::CappedTag<float, kMaxLanes>;
using Vector = hn::Vec<FloatTag>;
inline constexpr FloatTag kFloat;
inline constexpr hn::RebindToSigned<FloatTag> kInt;
inline constexpr hn::RebindToUnsigned<FloatTag> kBits;
inline constexpr size_t kLanes = hn::MaxLanes(kFloat);

HWY_INLINE Vector Splat(float value) { return hn::Set(kFloat, value); }
HWY_INLINE Vector Read(const float* from) { return hn::Load(kFloat, from); }
HWY_INLINE void Write(Vector value, float* to) { hn::Store(value, kFloat, to); }
HWY_INLINE float Total(Vector value) { return hn::GetLane(hn::SumOfLanes(kFloat, value)); }
HWY_INLINE float Largest(Vector value) { return hn::GetLane(hn::MaxOfLanes(kFloat, value)); }
HWY_INLINE Vector Within(Vector value, Vector limit) {
  return hn::Min(hn::Max(value, hn::Neg(limit)), limit);
}

// Highway's Exp returns garbage out of range. This one stops growing at e^80 and is 0 below e^-80.
HWY_INLINE Vector BoundedExp(Vector x) {
  const Vector limit = Splat(80);
  return hn::IfThenElseZero(hn::Gt(x, hn::Neg(limit)), hn::Exp(kFloat, Within(x, limit)));
}

}  // namespace beliefnet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // BELIEFNET_CORE_KERNELS_LANES_INL_H_
