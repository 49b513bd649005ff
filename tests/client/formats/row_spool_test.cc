#include "client/formats/row_spool.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "tests/client/formats/scratch_files.h"
#include "tests/status_matchers.h"

namespace beliefnet::formats {
namespace {

constexpr int kRows = 6000;

// Rows whose only feature is their position, so that they are sorted.
v1::Rows Numbered(int from, int to) {
  v1::Rows rows;
  rows.mutable_sparse()->add_row_starts(0);
  for (int i = from; i < to; ++i) {
    rows.mutable_sparse()->add_feature_ids(i);
    rows.mutable_sparse()->add_row_starts(i - from + 1);
  }
  return rows;
}

std::vector<int> Positions(std::unique_ptr<RowSpool::Pass> pass) {
  std::vector<int> positions;
  for (v1::Rows rows; pass->Read(100, rows).value();) {
    EXPECT_EQ(positions.size() % 100, 0u) << "only the last batch may be short";
    const auto& ids = rows.sparse().feature_ids();
    positions.insert(positions.end(), ids.begin(), ids.end());
  }
  return positions;
}

template <typename T>
std::vector<T> Sorted(std::vector<T> items) {
  std::sort(items.begin(), items.end());
  return items;
}

// The parameter is the bound on memory: enough for all rows, or for a tenth.
class RowSpoolTest : public testing::TestWithParam<size_t> {
 protected:
  std::unique_ptr<RowSpool> Filled(uint64_t seed, int batch = 500) {
    auto spool = RowSpool::Create({.seed = seed, .memory_bytes = GetParam()});
    for (int i = 0; i < kRows; i += batch) EXPECT_OK(spool->Add(Numbered(i, i + batch)));
    return spool;
  }
};

INSTANTIATE_TEST_SUITE_P(InMemoryAndOnDisk, RowSpoolTest, testing::Values(1 << 20, 10'000));

TEST_P(RowSpoolTest, EachRowIsHeldOutOrInEveryPassOnce) {
  const auto spool = Filled(1);
  ASSERT_OK(spool->HoldOut(450));
  const std::vector<int> held = Positions(spool->HeldOutPass());
  EXPECT_EQ(held.size(), 450u);
  EXPECT_EQ(spool->held_out_rows(), 450u);
  EXPECT_EQ(spool->training_rows(), kRows - 450u);
  // The mean of 450 uniform positions has a standard deviation of 82.
  EXPECT_NEAR(std::accumulate(held.begin(), held.end(), 0.0) / 450, kRows / 2.0, 330);
  std::vector<int> all(kRows);
  std::iota(all.begin(), all.end(), 0);
  for (const int epoch : {0, 1}) {
    std::vector<int> seen = Positions(spool->TrainingPass(epoch));
    seen.insert(seen.end(), held.begin(), held.end());
    EXPECT_TRUE(Sorted(seen) == all);
  }
  EXPECT_TRUE(
      FailsWith(spool->HoldOut(kRows), absl::StatusCode::kInvalidArgument, "cannot hold out"));
}

TEST_P(RowSpoolTest, TheOrderDependsOnSeedAndEpochAlone) {
  const std::vector<int> order = Positions(Filled(1)->TrainingPass(3));
  EXPECT_TRUE(order == Positions(Filled(1, /*batch=*/30)->TrainingPass(3)));
  EXPECT_FALSE(order == Positions(Filled(1)->TrainingPass(4)));
  EXPECT_FALSE(order == Positions(Filled(2)->TrainingPass(3)));
}

// Under a uniform shuffle, the table of ten sorted classes by 60 batches has a chi-squared
// statistic with mean 531 and standard deviation 33. Sorted input has 54,000.
TEST_P(RowSpoolTest, SortedClassesAreSpreadAsByAUniformShuffle) {
  for (const int seed : {1, 2, 3}) {
    const std::vector<int> order = Positions(Filled(seed)->TrainingPass(seed));
    std::vector<int> table(600);
    for (int i = 0; i < kRows; ++i) ++table[i / 100 * 10 + order[i] / 600];
    double statistic = 0;
    for (const int count : table) statistic += (count - 10) * (count - 10) / 10.0;
    EXPECT_NEAR(statistic, 531, 130);
  }
}

TEST_P(RowSpoolTest, RowsOfEveryFormComeBackWhole) {
  std::vector<v1::Rows> batches(3);
  v1::SparseRows& sparse = *batches[0].mutable_sparse();
  sparse.add_row_starts(0);
  for (int i = 0; i < 900; ++i) {
    v1::TokenRow& tokens = *batches[1].mutable_tokens()->add_rows();
    for (int j = 0; j < i % 4; ++j) {
      sparse.add_feature_ids(i + j);
      sparse.add_counts(i % 5 == 0 ? 2.5 + j : 1);
      tokens.add_tokens(absl::StrCat("é", i));
      if (i % 5 == 0) tokens.add_counts(j);
    }
    sparse.add_row_starts(sparse.feature_ids_size());
    batches[2].mutable_text()->add_rows(std::string(i % 23, 'x'));
    for (v1::Rows& batch : batches) {
      v1::Evidence& evidence = *batch.add_evidence();
      if (i % 11 == 0) evidence.add_unobserved(absl::StrCat(i));
      batch.set_unlisted(v1::UNLISTED_ABSENT);
    }
  }
  for (const v1::Rows& batch : batches) {
    const auto spool = RowSpool::Create({.memory_bytes = GetParam()});
    ASSERT_OK(spool->Add(batch));
    const auto pass = spool->TrainingPass(0);
    Lines lines;
    for (v1::Rows rows; pass->Read(7, rows).value();) {
      EXPECT_EQ(rows.unlisted(), v1::UNLISTED_ABSENT);
      for (const std::string& line : Describe(rows)) lines.push_back(line);
    }
    EXPECT_EQ(Sorted(lines), Sorted(Describe(batch)));
  }
}

using SpoolFileTest = ScratchFiles;

TEST_F(SpoolFileTest, TheFileIsUnlinkedAndAMissingFolderIsNamed) {
  const std::string before = testing::TempDir();
  setenv("TMPDIR", Path("spool").c_str(), 1);
  EXPECT_OK(RowSpool::Create({})->Add(Numbered(0, 100)));
  EXPECT_TRUE(FailsWith(RowSpool::Create({.memory_bytes = 100})->Add(Numbered(0, 100)),
                        absl::StatusCode::kNotFound, "TMPDIR"));
  std::filesystem::create_directory(Path("spool"));
  const auto spool = RowSpool::Create({.memory_bytes = 100});
  EXPECT_OK(spool->Add(Numbered(0, 100)));
  EXPECT_TRUE(std::filesystem::is_empty(Path("spool")));
  setenv("TMPDIR", before.c_str(), 1);
}

}  // namespace
}  // namespace beliefnet::formats
