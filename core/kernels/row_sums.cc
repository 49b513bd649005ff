#include "core/kernels/row_sums.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/row_sums.cc"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

#include "core/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace beliefnet::kernels::HWY_NAMESPACE {

// The most vectors of sums that stay in registers on every target.
constexpr size_t kWidestStrip = 13;

template <size_t kVectors>
HWY_INLINE void SumStrip(const float* matrix, size_t stride, SparseVector vector,
                         const float* start, float* out) {
  Vector sums[kVectors];
#pragma GCC unroll 16
  for (size_t v = 0; v < kVectors; ++v) sums[v] = start ? Read(start + v * kLanes) : Splat(0);
  for (size_t k = 0; k < vector.ids.size(); ++k) {
    const float* row = matrix + vector.ids[k] * stride;
    const Vector value = Splat(vector.values ? vector.values[k] : 1);
#pragma GCC unroll 16
    for (size_t v = 0; v < kVectors; ++v) {
      sums[v] = hn::MulAdd(value, Read(row + v * kLanes), sums[v]);
    }
  }
#pragma GCC unroll 16
  for (size_t v = 0; v < kVectors; ++v) Write(sums[v], out + v * kLanes);
}

template <size_t kVectors = kWidestStrip>
HWY_INLINE void SumStripOfWidth(size_t vectors, const float* matrix, size_t stride,
                                SparseVector vector, const float* start, float* out) {
  if (vectors == kVectors) return SumStrip<kVectors>(matrix, stride, vector, start, out);
  if constexpr (kVectors > 1) {
    SumStripOfWidth<kVectors - 1>(vectors, matrix, stride, vector, start, out);
  }
}

void SumRows(const float* matrix, size_t stride, SparseVector vector, const float* start,
             float* out) {
  // Strips are of even width, because a narrow last one would wait on the latency of its sums.
  size_t column = 0;
  for (size_t strips = hwy::DivCeil(stride / kLanes, kWidestStrip); strips > 0; --strips) {
    const size_t vectors = hwy::DivCeil((stride - column) / kLanes, strips);
    SumStripOfWidth(vectors, matrix + column, stride, vector, start ? start + column : nullptr,
                    out + column);
    column += vectors * kLanes;
  }
}

template <size_t kOuts, size_t kVectors>
HWY_INLINE void SumBlock(const float* matrix, size_t stride, size_t rows, size_t column,
                         const float* const* vectors, const float* start, float* const* outs) {
  constexpr size_t kSums = kOuts * kVectors;
  const auto offset = [column](size_t sum) { return column + sum % kVectors * kLanes; };
  Vector sums[kSums];
#pragma GCC unroll 16
  for (size_t s = 0; s < kSums; ++s) sums[s] = Read(start + offset(s));
  for (size_t row = 0; row < rows; ++row) {
#pragma GCC unroll 16
    for (size_t s = 0; s < kSums; ++s) {
      sums[s] = hn::MulAdd(Splat(vectors[s / kVectors][row]),
                           Read(matrix + row * stride + offset(s)), sums[s]);
    }
  }
#pragma GCC unroll 16
  for (size_t s = 0; s < kSums; ++s) Write(sums[s], outs[s / kVectors] + offset(s));
}

template <size_t kVectors>
HWY_INLINE void SumBlocks(const float* matrix, size_t stride, size_t rows, size_t column,
                          std::span<const float* const> vectors, const float* start,
                          float* const* outs) {
  size_t k = 0;
  for (; k + 4 <= vectors.size(); k += 4) {
    SumBlock<4, kVectors>(matrix, stride, rows, column, &vectors[k], start, outs + k);
  }
  for (; k < vectors.size(); ++k) {
    SumBlock<1, kVectors>(matrix, stride, rows, column, &vectors[k], start, outs + k);
  }
}

void SumAllRows(const float* matrix, size_t stride, size_t rows,
                std::span<const float* const> vectors, const float* start, float* const* outs) {
  size_t column = 0;
  for (; column + 3 * kLanes <= stride; column += 3 * kLanes) {
    SumBlocks<3>(matrix, stride, rows, column, vectors, start, outs);
  }
  for (; column < stride; column += kLanes) {
    SumBlocks<1>(matrix, stride, rows, column, vectors, start, outs);
  }
}

}  // namespace beliefnet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beliefnet::kernels {

HWY_EXPORT(SumRows);
void SumRows(const float* matrix, size_t stride, SparseVector vector, const float* start,
             float* out) {
  HWY_DYNAMIC_DISPATCH(SumRows)(matrix, stride, vector, start, out);
}

HWY_EXPORT(SumAllRows);
void SumAllRows(const float* matrix, size_t stride, size_t rows,
                std::span<const float* const> vectors, const float* start, float* const* outs) {
  HWY_DYNAMIC_DISPATCH(SumAllRows)(matrix, stride, rows, vectors, start, outs);
}

}  // namespace beliefnet::kernels
#endif
