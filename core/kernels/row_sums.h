#ifndef BELIEFNET_CORE_KERNELS_ROW_SUMS_H_
#define BELIEFNET_CORE_KERNELS_ROW_SUMS_H_

#include <cstddef>
#include <cstdint>
#include <span>

namespace beliefnet::kernels {

struct SparseVector {
  std::span<const uint32_t> ids;
  // One for each id, or null when all are 1.
  const float* values = nullptr;
};

// The product of a sparse vector and a dense matrix whose rows have the padded length `stride`:
//
//   out = start + sum over k of vector.values[k] * matrix[vector.ids[k]]
//
// `start` may be `out`, or null for zero. Terms are added in order, so unlike a row of a BLAS
// product the result does not depend on what else is computed with it.
void SumRows(const float* matrix, size_t stride, SparseVector vector, const float* start,
             float* out);

// SumRows over the first `rows` rows for several dense vectors, with the same results. They share
// the reads of the matrix, which is what a single product waits for.
void SumAllRows(const float* matrix, size_t stride, size_t rows,
                std::span<const float* const> vectors, const float* start, float* const* outs);

}  // namespace beliefnet::kernels

#endif  // BELIEFNET_CORE_KERNELS_ROW_SUMS_H_
