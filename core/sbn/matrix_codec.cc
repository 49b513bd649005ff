#include "core/sbn/matrix_codec.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace beliefnet::sbn {

void WriteMatrix(const kernels::Matrix& matrix, ByteWriter& out) {
  out.Write<uint32_t>(matrix.rows());
  out.Write<uint32_t>(matrix.columns());
  std::vector<float> values;
  values.reserve(matrix.rows() * matrix.columns());
  for (size_t row = 0; row < matrix.rows(); ++row) {
    values.insert(values.end(), matrix[row], matrix[row] + matrix.columns());
  }
  out.WriteArray(values);
}

kernels::Matrix ReadMatrix(ByteReader& in, size_t max_rows, size_t max_columns, float limit) {
  const size_t rows = in.Read<uint32_t>();
  const size_t columns = in.Read<uint32_t>();
  const std::vector<float> values = in.ReadArray<float>();
  in.Require(rows <= max_rows && columns <= max_columns && values.size() == rows * columns,
             "a matrix's shape");
  const auto within = [limit](float value) { return std::abs(value) <= limit; };
  if (!in.Require(std::ranges::all_of(values, within), "a matrix's values")) return {};
  kernels::Matrix matrix(rows, columns);
  for (size_t row = 0; row < rows; ++row) {
    std::copy_n(values.data() + row * columns, columns, matrix[row]);
  }
  return matrix;
}

}  // namespace beliefnet::sbn
