#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/base/random.h"
#include "core/data/coherence.h"
#include "core/data/feature_counts.h"
#include "core/data/held_out_split.h"
#include "core/data/row_batch.h"
#include "tests/status_matchers.h"

namespace beliefnet {
namespace {

using testing::ElementsAre;
using Ids = std::vector<FeatureId>;
using Counts = std::vector<float>;

RowBatch Batch(const std::vector<Ids>& rows) {
  RowBatch batch;
  for (const Ids& row : rows) batch.Add(row);
  return batch;
}

TEST(RowBatchTest, PutsARowInCanonicalForm) {
  const std::vector<Evidence> evidence = {{NodeId::Cause(1), State::kPresent},
                                          {NodeId::Feature(7), State::kAbsent},
                                          {NodeId::Feature(8), State::kUnobserved}};
  RowBatch batch;
  batch.Add({Ids{5, 2, 5, 3}, Counts{1, 2, 3, 0}, evidence});
  batch.Add({Ids{2, 5}, Counts{2, 4}, std::vector{evidence[2], evidence[0]}});
  EXPECT_THAT(batch[0].features, ElementsAre(2, 5));
  EXPECT_THAT(batch[0].counts, ElementsAre(2, 4));
  EXPECT_THAT(batch[0].evidence, ElementsAre(evidence[2], evidence[0]));
  EXPECT_EQ(batch[0].Fingerprint(), batch[1].Fingerprint());

  ByteWriter out;
  batch.Save(out);
  ByteReader in(out.bytes());
  ASSERT_OK_AND_ASSIGN(const RowBatch loaded, RowBatch::Load(in, 9, 2));
  EXPECT_EQ(loaded[1].Fingerprint(), batch[1].Fingerprint());
  ByteReader too_few_causes(out.bytes());
  EXPECT_TRUE(FailsWith(RowBatch::Load(too_few_causes, 9, 1), absl::StatusCode::kDataLoss, "row"));
}

TEST(RowBatchTest, AddsManyRowsAtOnceExactlyWhenNoneNeedsMending) {
  int added = 0;
  for (uint64_t seed = 0; seed < 500; ++seed) {
    Random random(seed);
    std::vector<uint32_t> starts = {0};
    Ids ids;
    Counts counts;
    RowBatch expected = Batch({{9}});
    bool ordered = true;
    for (int row = 0; row < 5; ++row) {
      const size_t size = random.Below(3);
      for (size_t i = 0; i < size; ++i) {
        ids.push_back(2 * i + random.Below(4));
        counts.push_back(random.Below(20));
      }
      starts.push_back(ids.size());
      if (row == 0) continue;  // The run need not begin at the first entry.
      expected.Add({std::span(ids).last(size), std::span(counts).last(size)});
      ordered &= std::ranges::equal(expected[row].features, std::span(ids).last(size));
    }
    RowBatch batch = Batch({{9}});
    ASSERT_EQ(batch.AddIfOrdered(std::span(starts).subspan(1), ids, counts), ordered) << seed;
    ASSERT_EQ(batch.size(), ordered ? 5 : 1);
    for (size_t row = 0; row < batch.size(); ++row) {
      EXPECT_EQ(batch[row].Fingerprint(), expected[row].Fingerprint()) << seed;
    }
    added += ordered;
  }
  EXPECT_GT(added, 100);
  EXPECT_LT(added, 450);
}

TEST(FrequencyBaselineTest, IsADistributionAndMarginalisesUnobservedFeatures) {
  FeatureCounts counts(2);
  counts.Add(Batch({{0}, {0, 1}, {0}}));
  const FrequencyBaseline baseline(counts);
  const RowBatch all = Batch({{}, {0}, {1}, {0, 1}});
  const auto p = [&](size_t row) { return std::exp(baseline.BinaryLogLikelihood(all[row])); };
  EXPECT_NEAR(p(0) + p(1) + p(2) + p(3), 1, 1e-12);
  EXPECT_NEAR(p(1), 3.5 / 4 * 2.5 / 4, 1e-12);

  RowBatch partial;
  partial.Add({Ids{0}, {}, std::vector<Evidence>{{NodeId::Feature(1), State::kUnobserved}}});
  partial.Add(
      {{}, {}, std::vector<Evidence>{{NodeId::Feature(0), State::kAbsent}}, State::kUnobserved});
  EXPECT_NEAR(std::exp(baseline.BinaryLogLikelihood(partial[0])), p(1) + p(3), 1e-12);
  EXPECT_NEAR(std::exp(baseline.BinaryLogLikelihood(partial[1])), p(0) + p(2), 1e-12);
  EXPECT_NEAR(baseline.TokenLogLikelihood(all[3]), std::log(3.5 / 5 * 1.5 / 5), 1e-12);
}

TEST(FrequencyBaselineTest, CountsAFeatureOnlyInTheRowsThatObserveIt) {
  RowBatch rows = Batch({{0}, {}});
  rows.Add({Ids{1}, {}, std::vector<Evidence>{{NodeId::Feature(0), State::kUnobserved}}});
  rows.Add({Ids{1}, {}, {}, State::kUnobserved});
  rows.Add(
      {{}, {}, std::vector<Evidence>{{NodeId::Feature(0), State::kAbsent}}, State::kUnobserved});
  FeatureCounts counts(2);
  counts.Add(rows);
  ByteWriter out;
  counts.Save(out);
  const std::string bytes = std::move(out).bytes();
  ByteReader in(bytes);
  const FeatureCounts loaded = FeatureCounts::Load(in, 2).value();
  const double both = FrequencyBaseline(loaded).BinaryLogLikelihood(Batch({{0, 1}})[0]);
  EXPECT_NEAR(std::exp(both), 1.5 / 4 * 2.5 / 5, 1e-12);
}

TEST(CoherenceTest, MatchesAHandCalculation) {
  Coherence coherence;
  coherence.AddTopic(Ids{1, 0, 2});
  coherence.AddTopic(Ids{0, 9});
  EXPECT_FALSE(coherence.Mean());
  coherence.AddRows(Batch({{0, 1}, {0}}));
  coherence.AddRows(Batch({{2}, {}}));
  const double together = std::log(0.25 / (0.5 * 0.25)) / -std::log(0.25);
  EXPECT_NEAR(*coherence.Mean(), ((together - 1 - 1) / 3 + 0) / 2, 1e-12);
}

TEST(SplitTokensTest, HoldsOutAFifthAndLosesNothing) {
  RowBatch rows;
  for (FeatureId i = 0; i < 3000; ++i) rows.Add({Ids{i, i + 1}, Counts{1, 4}});
  const HeldOutSplit split = SplitTokens(rows, /*counts=*/true);
  double held_out = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    ASSERT_EQ(split.observed[i].TotalCount() + split.held_out[i].TotalCount(), 5);
    held_out += split.held_out[i].TotalCount();
  }
  EXPECT_NEAR(held_out / 15'000, 0.2, 0.012);
  EXPECT_EQ(SplitTokens(RowSpan(rows).subspan(7, 1), true).held_out[0].Fingerprint(),
            split.held_out[7].Fingerprint());
  const HeldOutSplit binary = SplitTokens(rows, /*counts=*/false);
  EXPECT_EQ(binary.observed.entries() + binary.held_out.entries(), rows.entries());
}

}  // namespace
}  // namespace beliefnet
