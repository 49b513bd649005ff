#ifndef BELIEFNET_CORE_SBN_MATRIX_CODEC_H_
#define BELIEFNET_CORE_SBN_MATRIX_CODEC_H_

#include <cstddef>
#include <span>

#include "core/base/byte_codec.h"
#include "core/kernels/matrix.h"

namespace beliefnet::sbn {

// Writes the number of rows, the number of columns, and the values row by row without padding.
void WriteMatrix(const kernels::Matrix& matrix, ByteWriter& out);

// Fails the reader, and gives an empty matrix, if the stored one has more rows or columns than
// given or a value whose magnitude is not within `limit`.
kernels::Matrix ReadMatrix(ByteReader& in, size_t max_rows, size_t max_columns, float limit);

}  // namespace beliefnet::sbn

#endif  // BELIEFNET_CORE_SBN_MATRIX_CODEC_H_
