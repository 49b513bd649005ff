#include "core/kernels/activations.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/activations.cc"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

#include "core/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace beliefnet::kernels::HWY_NAMESPACE {

// log(1 + e^x) = max(x, 0) - log(max(p, 1 - p)), and the second terms share one logarithm: a
// product of 64 factors of at least a half stays in range.
double Logistic(const float* logits, size_t size, float* odds, float* means) {
  constexpr size_t kRun = 64 * kLanes;
  double total = 0;
  for (size_t first = 0; first < size; first += kRun) {
    Vector positive_parts = Splat(0);
    Vector product = Splat(1);
    for (size_t i = first; i < std::min(size, first + kRun); i += kLanes) {
      const Vector logit = Read(logits + i);
      const Vector x = BoundedExp(logit);
      const Vector off = hn::Div(Splat(1), hn::Add(Splat(1), x));
      const Vector on = hn::Min(hn::Mul(x, off), Splat(1));
      Write(x, odds + i);
      Write(on, means + i);
      positive_parts = hn::Add(positive_parts, hn::Max(logit, Splat(0)));
      product = hn::Mul(product, hn::Max(on, off));
    }
    total += Total(hn::Sub(positive_parts, hn::Log(kFloat, product)));
  }
  return total;
}

double Softmax(const float* logits, size_t size, float* means) {
  Vector peaks = Splat(kLeftOut / 2);
  for (size_t i = 0; i < size; i += kLanes) peaks = hn::Max(peaks, Read(logits + i));
  const float peak = Largest(peaks);
  Vector sums = Splat(0);
  for (size_t i = 0; i < size; i += kLanes) {
    const Vector term = BoundedExp(hn::Sub(Read(logits + i), Splat(peak)));
    Write(term, means + i);
    sums = hn::Add(sums, term);
  }
  const float sum = Total(sums);
  if (sum == 0) return 0;
  for (size_t i = 0; i < size; i += kLanes) {
    Write(hn::Mul(Read(means + i), Splat(1 / sum)), means + i);
  }
  return peak + std::log(static_cast<double>(sum));
}

void PolyaGammaMeans(const float* logits, size_t size, float* out) {
  for (size_t i = 0; i < size; i += kLanes) {
    const Vector logit = Read(logits + i);
    const Vector x = hn::Max(hn::Abs(logit), Splat(1e-4F));
    const Vector m = hn::Expm1(kFloat, hn::Neg(hn::Min(x, Splat(30))));
    const Vector mean = hn::Div(hn::Neg(m), hn::Mul(hn::Add(m, Splat(2)), hn::Add(x, x)));
    Write(hn::IfThenElseZero(hn::Gt(logit, Splat(kLeftOut / 2)), mean), out + i);
  }
}

// The 32-bit finaliser of MurmurHash3.
HWY_INLINE auto Mix(hn::Vec<decltype(kBits)> x) {
  x = hn::Mul(hn::Xor(x, hn::ShiftRight<16>(x)), hn::Set(kBits, 0x85ebca6bU));
  x = hn::Mul(hn::Xor(x, hn::ShiftRight<13>(x)), hn::Set(kBits, 0xc2b2ae35U));
  return hn::Xor(x, hn::ShiftRight<16>(x));
}

void LogisticNoise(uint64_t key, size_t size, float* out) {
  auto counter = hn::Add(hn::Iota(kBits, 0), hn::Set(kBits, static_cast<uint32_t>(key)));
  const auto salt = hn::Set(kBits, static_cast<uint32_t>(key >> 32));
  for (size_t i = 0; i < size; i += kLanes) {
    const auto bits = hn::ShiftRight<9>(Mix(hn::Xor(Mix(counter), salt)));
    const Vector below = hn::Add(hn::ConvertTo(kFloat, hn::BitCast(kInt, bits)), Splat(0.5F));
    Write(hn::Log(kFloat, hn::Div(below, hn::Sub(Splat(0x1p23F), below))), out + i);
    counter = hn::Add(counter, hn::Set(kBits, kLanes));
  }
}

}  // namespace beliefnet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beliefnet::kernels {

HWY_EXPORT(Logistic);
double Logistic(const float* logits, size_t size, float* odds, float* means) {
  return HWY_DYNAMIC_DISPATCH(Logistic)(logits, size, odds, means);
}

HWY_EXPORT(Softmax);
double Softmax(const float* logits, size_t size, float* means) {
  return HWY_DYNAMIC_DISPATCH(Softmax)(logits, size, means);
}

HWY_EXPORT(PolyaGammaMeans);
void PolyaGammaMeans(const float* logits, size_t size, float* out) {
  HWY_DYNAMIC_DISPATCH(PolyaGammaMeans)(logits, size, out);
}

HWY_EXPORT(LogisticNoise);
void LogisticNoise(uint64_t key, size_t size, float* out) {
  HWY_DYNAMIC_DISPATCH(LogisticNoise)(key, size, out);
}

}  // namespace beliefnet::kernels
#endif
