#include "beliefnet/rows.h"

#include <random>

#include "tests/status_matchers.h"

namespace beliefnet::client {
namespace {

using testing::ElementsAre;

TEST(RowsTest, RowsWithAndWithoutCountsShareABatch) {
  v1::Rows rows;
  AddSparseRow({3, 4}, {}, rows);
  AddSparseRow({5}, {2.5F}, rows);
  AddSparseRow({}, {}, rows);
  AddSparseRow({6}, {}, rows);
  EXPECT_EQ(RowCount(rows), 4);
  EXPECT_THAT(rows.sparse().row_starts(), ElementsAre(0, 2, 3, 3, 4));
  EXPECT_THAT(rows.sparse().counts(), ElementsAre(1, 1, 2.5, 1));
}

TEST(RowsTest, PiecesKeepTheLimitsAndHoldEveryRow) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 50; ++trial) {
    std::vector<std::vector<uint32_t>> ids(random() % 40);
    v1::Rows rows;
    for (size_t i = 0; i < ids.size(); ++i) {
      ids[i].resize(random() % 60, random());
      AddSparseRow(ids[i], std::vector<float>(ids[i].size(), i), rows);
      rows.add_ids(std::to_string(i));
      rows.add_evidence()->add_present(std::to_string(i));
    }
    const ChunkLimits limits = {.rows = 1 + random() % 8, .bytes = 50 + random() % 900};
    ASSERT_OK_AND_ASSIGN(const std::vector<size_t> ends, ChunkEnds(rows, limits));
    size_t row = 0;
    for (const size_t end : ends) {
      const v1::Rows piece = SliceRows(rows, row, end);
      EXPECT_LE(RowCount(piece), limits.rows);
      EXPECT_TRUE(RowCount(piece) <= 1 || piece.ByteSizeLong() <= limits.bytes);
      const v1::SparseRows& sparse = piece.sparse();
      for (size_t i = 0; i < RowCount(piece); ++i, ++row) {
        EXPECT_EQ(piece.ids(i), std::to_string(row));
        EXPECT_EQ(piece.evidence(i).present(0), std::to_string(row));
        EXPECT_EQ(std::vector(sparse.feature_ids().begin() + sparse.row_starts(i),
                              sparse.feature_ids().begin() + sparse.row_starts(i + 1)),
                  ids[row]);
        EXPECT_TRUE(ids[row].empty() || sparse.counts(sparse.row_starts(i)) == row);
      }
    }
    EXPECT_EQ(row, ids.size());
  }
}

TEST(RowsTest, AWrongShapeIsNamed) {
  const auto kInvalid = absl::StatusCode::kInvalidArgument;
  v1::Rows rows = SparseRows({{1, 2}, {3}});
  rows.add_ids("only one");
  EXPECT_TRUE(FailsWith(ChunkEnds(rows, {}), kInvalid, "ids has 1 entries for 2 rows"));
  rows.clear_ids();
  rows.mutable_sparse()->add_counts(1);
  EXPECT_TRUE(FailsWith(ChunkEnds(rows, {}), kInvalid, "1 counts for 3 feature ids"));
  rows.mutable_sparse()->set_row_starts(1, 9);
  EXPECT_TRUE(FailsWith(ChunkEnds(rows, {}), kInvalid, "row_starts"));
}

}  // namespace
}  // namespace beliefnet::client
