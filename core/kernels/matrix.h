#ifndef BELIEFNET_CORE_KERNELS_MATRIX_H_
#define BELIEFNET_CORE_KERNELS_MATRIX_H_

// Dense storage for the kernels. They work on whole vectors and have no scalar tail, so every array
// that they take is aligned to the widest vector and padded to a multiple of it.

#include <algorithm>
#include <cstddef>
#include <new>
#include <span>
#include <utility>
#include <vector>

namespace beliefnet::kernels {

inline constexpr size_t kMaxLanes = 16;

// The length of an array that holds `size` values. Never 0.
constexpr size_t Padded(size_t size) {
  return std::max<size_t>(1, (size + kMaxLanes - 1) / kMaxLanes) * kMaxLanes;
}

template <typename T>
struct VectorAllocator {
  using value_type = T;
  static constexpr std::align_val_t kAlignment{kMaxLanes * sizeof(float)};

  VectorAllocator() = default;
  template <typename U>
  explicit VectorAllocator(const VectorAllocator<U>& /*other*/) {}

  T* allocate(size_t size) { return static_cast<T*>(::operator new(size * sizeof(T), kAlignment)); }
  void deallocate(T* data, size_t /*size*/) { ::operator delete(data, kAlignment); }
  friend bool operator==(const VectorAllocator&, const VectorAllocator&) = default;
};

template <typename T>
using AlignedVector = std::vector<T, VectorAllocator<T>>;
using Floats = AlignedVector<float>;

// A row-major matrix whose rows are aligned and padded with zeros.
class Matrix {
 public:
  Matrix() = default;
  Matrix(size_t rows, size_t columns)
      : rows_(rows), columns_(columns), values_(rows * Padded(columns)) {}

  size_t rows() const { return rows_; }
  size_t columns() const { return columns_; }
  size_t stride() const { return Padded(columns_); }
  bool empty() const { return rows_ == 0; }

  float* operator[](size_t row) { return values_.data() + row * stride(); }
  const float* operator[](size_t row) const { return values_.data() + row * stride(); }
  // Some rows or all, padding included.
  std::span<float> Rows(size_t first, size_t count) { return {(*this)[first], count * stride()}; }
  std::span<float> values() { return values_; }
  std::span<const float> values() const { return values_; }

  // Grows to at least the given shape, keeping the values and adding zeros.
  void Grow(size_t rows, size_t columns) {
    rows = std::max(rows, rows_);
    if (Padded(columns) > stride()) {
      Matrix wider(rows, columns);
      for (size_t row = 0; row < rows_; ++row) std::copy_n((*this)[row], columns_, wider[row]);
      *this = std::move(wider);
      return;
    }
    rows_ = rows;
    columns_ = std::max(columns, columns_);
    values_.resize(rows_ * stride());
  }

  void FillRow(size_t row, float value) { std::fill_n((*this)[row], columns_, value); }
  void FillColumn(size_t column, float value) {
    for (size_t row = 0; row < rows_; ++row) (*this)[row][column] = value;
  }

 private:
  size_t rows_ = 0;
  size_t columns_ = 0;
  Floats values_;
};

}  // namespace beliefnet::kernels

#endif  // BELIEFNET_CORE_KERNELS_MATRIX_H_
