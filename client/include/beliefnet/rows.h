#ifndef BELIEFNET_ROWS_H_
#define BELIEFNET_ROWS_H_

// Builds and cuts v1::Rows, the batch that every training and query call takes.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "beliefnet/v1/rows.pb.h"

namespace beliefnet::client {

// A row for each UTF-8 text, which the model's tokeniser splits.
v1::Rows TextRows(const std::vector<std::string>& texts);

// A row for each list of feature names.
v1::Rows TokenRows(const std::vector<std::vector<std::string>>& rows);

// A row for each list of feature ids, counted from 0.
v1::Rows SparseRows(const std::vector<std::vector<uint32_t>>& rows);

// Appends a row of feature ids. `counts` is empty, for 1 each, or has one count for each id.
void AddSparseRow(absl::Span<const uint32_t> ids, absl::Span<const float> counts, v1::Rows& rows);

// One row that gives the states of named nodes: a case to diagnose.
v1::Rows EvidenceRow(const std::vector<std::string>& present,
                     const std::vector<std::string>& absent = {},
                     v1::Unlisted unlisted = v1::UNLISTED_UNOBSERVED);

size_t RowCount(const v1::Rows& rows);

// The size of the pieces into which the client cuts a batch. One row is never cut.
struct ChunkLimits {
  size_t rows = 1 << 18;
  size_t bytes = 2 << 20;
};

// Where to cut `rows` into pieces within `limits`: the end of each piece, of which there is at
// least one. Fails with INVALID_ARGUMENT if the lists in `rows` do not fit together.
absl::StatusOr<std::vector<size_t>> ChunkEnds(const v1::Rows& rows, const ChunkLimits& limits);

// Rows `begin` up to `end` of a batch that ChunkEnds accepts.
v1::Rows SliceRows(const v1::Rows& rows, size_t begin, size_t end);

}  // namespace beliefnet::client

#endif  // BELIEFNET_ROWS_H_
