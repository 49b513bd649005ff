#include "beliefnet/rows.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace beliefnet::client {
namespace {

absl::Status CheckSparseShape(const v1::SparseRows& sparse) {
  const auto& starts = sparse.row_starts();
  const uint32_t entries = sparse.feature_ids_size();
  const bool fits = starts.empty() ? entries == 0
                                   : starts[0] == 0 && starts[starts.size() - 1] == entries &&
                                         std::is_sorted(starts.begin(), starts.end());
  if (!fits) {
    return absl::InvalidArgumentError(
        absl::StrCat("row_starts must rise from 0 to the number of feature ids, ", entries));
  }
  if (!sparse.counts().empty() && sparse.counts_size() != sparse.feature_ids_size()) {
    return absl::InvalidArgumentError(
        absl::StrCat("there are ", sparse.counts_size(), " counts for ", entries, " feature ids"));
  }
  return absl::OkStatus();
}

absl::Status CheckShape(const v1::Rows& rows) {
  const size_t count = RowCount(rows);
  for (const auto& [name, size] :
       {std::pair("ids", rows.ids_size()), std::pair("evidence", rows.evidence_size())}) {
    if (size != 0 && static_cast<size_t>(size) != count) {
      return absl::InvalidArgumentError(
          absl::StrCat(name, " has ", size, " entries for ", count, " rows"));
    }
  }
  return CheckSparseShape(rows.sparse());
}

// At least the bytes that row `i` takes on the wire.
size_t RowBytes(const v1::Rows& rows, int i) {
  constexpr size_t kFramingBytes = 16;
  size_t bytes = kFramingBytes;
  if (rows.has_sparse()) {
    const auto& starts = rows.sparse().row_starts();
    bytes += size_t{starts[i + 1] - starts[i]} * (rows.sparse().counts().empty() ? 4 : 8);
  }
  if (rows.has_tokens()) bytes += rows.tokens().rows(i).ByteSizeLong();
  if (rows.has_text()) bytes += rows.text().rows(i).size();
  if (!rows.ids().empty()) bytes += rows.ids(i).size();
  if (!rows.evidence().empty()) bytes += rows.evidence(i).ByteSizeLong();
  return bytes;
}

// An empty list stands for a default in every place, and so does each of its slices.
template <typename List>
void CopyRange(const List& from, size_t begin, size_t end, List& to) {
  if (!from.empty()) to.Add(from.begin() + begin, from.begin() + end);
}

void SliceSparse(const v1::SparseRows& from, size_t begin, size_t end, v1::SparseRows& to) {
  if (from.row_starts().empty()) return;
  const uint32_t first = from.row_starts(begin);
  const uint32_t last = from.row_starts(end);
  for (size_t i = begin; i <= end; ++i) to.add_row_starts(from.row_starts(i) - first);
  CopyRange(from.feature_ids(), first, last, *to.mutable_feature_ids());
  CopyRange(from.counts(), first, last, *to.mutable_counts());
}

// Gives a count of 1 to the ids that have none.
void PadCounts(v1::SparseRows& sparse) {
  while (sparse.counts_size() < sparse.feature_ids_size()) sparse.add_counts(1);
}

}  // namespace

v1::Rows TextRows(const std::vector<std::string>& texts) {
  v1::Rows rows;
  rows.mutable_text()->mutable_rows()->Add(texts.begin(), texts.end());
  return rows;
}

v1::Rows TokenRows(const std::vector<std::vector<std::string>>& rows) {
  v1::Rows result;
  v1::TokenRows& form = *result.mutable_tokens();
  for (const auto& tokens : rows) {
    form.add_rows()->mutable_tokens()->Add(tokens.begin(), tokens.end());
  }
  return result;
}

v1::Rows SparseRows(const std::vector<std::vector<uint32_t>>& rows) {
  v1::Rows result;
  for (const auto& ids : rows) AddSparseRow(ids, {}, result);
  return result;
}

void AddSparseRow(absl::Span<const uint32_t> ids, absl::Span<const float> counts, v1::Rows& rows) {
  v1::SparseRows& sparse = *rows.mutable_sparse();
  if (sparse.row_starts().empty()) sparse.add_row_starts(0);
  if (!counts.empty()) {
    PadCounts(sparse);
    sparse.mutable_counts()->Add(counts.begin(), counts.end());
  }
  sparse.mutable_feature_ids()->Add(ids.begin(), ids.end());
  if (counts.empty() && !sparse.counts().empty()) PadCounts(sparse);
  sparse.add_row_starts(sparse.feature_ids_size());
}

v1::Rows EvidenceRow(const std::vector<std::string>& present,
                     const std::vector<std::string>& absent, v1::Unlisted unlisted) {
  v1::Rows rows;
  v1::Evidence& evidence = *rows.add_evidence();
  evidence.mutable_present()->Add(present.begin(), present.end());
  evidence.mutable_absent()->Add(absent.begin(), absent.end());
  rows.set_unlisted(unlisted);
  return rows;
}

size_t RowCount(const v1::Rows& rows) {
  if (rows.has_sparse()) return std::max(rows.sparse().row_starts_size() - 1, 0);
  if (rows.has_tokens()) return rows.tokens().rows_size();
  if (rows.has_text()) return rows.text().rows_size();
  return rows.evidence_size();
}

absl::StatusOr<std::vector<size_t>> ChunkEnds(const v1::Rows& rows, const ChunkLimits& limits) {
  if (absl::Status status = CheckShape(rows); !status.ok()) return status;
  const size_t count = RowCount(rows);
  std::vector<size_t> ends;
  size_t begin = 0;
  size_t bytes = 0;
  for (size_t i = 0; i < count; ++i) {
    const size_t row_bytes = RowBytes(rows, i);
    if (i > begin && (i - begin >= limits.rows || bytes + row_bytes > limits.bytes)) {
      ends.push_back(i);
      begin = i;
      bytes = 0;
    }
    bytes += row_bytes;
  }
  ends.push_back(count);
  return ends;
}

v1::Rows SliceRows(const v1::Rows& rows, size_t begin, size_t end) {
  v1::Rows slice;
  if (rows.has_sparse()) SliceSparse(rows.sparse(), begin, end, *slice.mutable_sparse());
  if (rows.has_tokens()) {
    CopyRange(rows.tokens().rows(), begin, end, *slice.mutable_tokens()->mutable_rows());
  }
  if (rows.has_text()) {
    CopyRange(rows.text().rows(), begin, end, *slice.mutable_text()->mutable_rows());
  }
  CopyRange(rows.ids(), begin, end, *slice.mutable_ids());
  CopyRange(rows.evidence(), begin, end, *slice.mutable_evidence());
  slice.set_unlisted(rows.unlisted());
  return slice;
}

}  // namespace beliefnet::client
