#include "core/kernels/adam_step.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/adam_step.cc"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

#include "core/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace beliefnet::kernels::HWY_NAMESPACE {

// The arguments are copies, so that the compiler knows that no store changes them.
void AdamStep(const AdamRates rates, const AdamRow row) {
  const Vector input_mean = Splat(row.input_mean);
  for (size_t i = 0; i < row.size; i += kLanes) {
    const Vector centred =
        hn::NegMulAdd(input_mean, Read(row.bias_gradient + i), Read(row.gradient + i));
    // The bound keeps the square finite.
    const Vector g = Within(hn::Mul(centred, Splat(rates.gradient_scale)), Splat(1e12F));
    const Vector m = hn::MulAdd(hn::Sub(Read(row.first + i), g), Splat(rates.first_keep), g);
    const Vector v = hn::MulAdd(Read(row.second + i), Splat(rates.second_keep),
                                hn::Mul(hn::Mul(g, g), Splat(rates.second_gain)));
    Write(m, row.first + i);
    Write(v, row.second + i);

    const Vector old = Read(row.weights + i);
    const Vector d = hn::MulAdd(hn::Sqrt(v), Splat(rates.root_scale), Splat(rates.damping));
    const Vector pull = hn::MulAdd(old, d, m);
    Vector weight = hn::Div(hn::Sub(pull, Within(pull, Splat(rates.laplace))),
                            hn::Add(d, Splat(rates.gaussian)));
    weight = Within(weight, hn::Max(hn::Abs(old), Splat(rates.limit)));
    if (row.trainable) {
      weight = hn::IfThenElse(hn::Gt(Read(row.trainable + i), Splat(0)), weight, old);
    }
    Write(weight, row.weights + i);
    Write(hn::MulAdd(input_mean, hn::Sub(weight, old), Read(row.bias_shift + i)),
          row.bias_shift + i);
  }
}

WeightEvidence MeasureWeights(const AdamRow& row, float threshold) {
  Vector squares = Splat(0);
  Vector determined = Splat(0);
  for (size_t i = 0; i < row.size; i += kLanes) {
    const auto counts = hn::Gt(row.trainable ? Read(row.trainable + i) : Splat(1), Splat(0));
    const Vector weight = hn::IfThenElseZero(counts, Read(row.weights + i));
    const Vector v = hn::IfThenElseZero(counts, Read(row.second + i));
    squares = hn::MulAdd(weight, weight, squares);
    determined = hn::Add(determined, hn::Div(v, hn::Add(v, Splat(threshold))));
  }
  return {Total(squares), Total(determined)};
}

}  // namespace beliefnet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beliefnet::kernels {

HWY_EXPORT(MeasureWeights);
WeightEvidence MeasureWeights(const AdamRow& row, float threshold) {
  return HWY_DYNAMIC_DISPATCH(MeasureWeights)(row, threshold);
}

HWY_EXPORT(AdamStep);
void AdamStep(const AdamRates& rates, const AdamRow& row) {
  HWY_DYNAMIC_DISPATCH(AdamStep)(rates, row);
}

}  // namespace beliefnet::kernels
#endif
