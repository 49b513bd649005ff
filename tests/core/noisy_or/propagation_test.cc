// Belief propagation as the E-step of a given graph.

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "core/base/thread_pool.h"
#include "core/noisy_or/editing.h"
#include "core/noisy_or/loops.h"
#include "tests/core/gaps.h"
#include "tests/core/noisy_or/helpers.h"
#include "tests/reference/noisy_or_posterior.h"
#include "tests/status_matchers.h"

namespace beliefnet::noisy_or {
namespace {

using reference::DrawRows;
using reference::EnumerateNoisyOr;
using reference::PlantedPatterns;
using reference::Runs;

Network WeakTree() { return PlantedPatterns(7, {{0, 1, 2}, {2, 3}, {4, 5}}, 0.2, 0.4, 0.05); }

// Plain rows, rows with gaps of both kinds, and rows that give every cause.
RowBatch MixedRows(const Network& network) {
  RowBatch rows = DrawRows(network, 200, 1);
  rows.Append(WithGaps(DrawRows(network, 100, 2), 7, 0.4, State::kAbsent));
  rows.Append(WithGaps(DrawRows(network, 100, 3), 7, 0.4, State::kUnobserved));
  rows.Append(DrawRows(network, 50, 4, /*with_causes=*/true));
  return rows;
}

double LogLikelihood(const Network& network, RowSpan rows) {
  double sum = 0;
  for (size_t i = 0; i < rows.size(); ++i) sum += EnumerateNoisyOr(network, rows[i]).log_evidence;
  return sum;
}

// Exact EM multiplies a weight by 1 + (the slope of the log-likelihood) / (its parent's exposure).
TEST(Propagation, TakesTheStepOfExactEmOnATree) {
  const Network network = WeakTree();
  const RowBatch rows = MixedRows(network);
  const auto learner = Import(network);
  EXPECT_NEAR(Step(*learner, rows, {.full_batch = true}),
              LogLikelihood(network, rows) / rows.size(), 1e-3);
  const Network stepped = learner->Snapshot()->ToNetwork();
  for (size_t j = 0; j < network.edges.size(); ++j) {
    const Network::Edge& edge = network.edges[j];
    const double weight = WeightOf(*edge.value);
    const auto at = [&](double change) {
      Network moved = network;
      moved.edges[j].value = -std::expm1(-weight - change);
      return LogLikelihood(moved, rows);
    };
    const double slope = (at(1e-4) - at(-1e-4)) / 2e-4;
    double exposure = 0;
    for (size_t i = 0; i < rows.size(); ++i) {
      exposure += EnumerateNoisyOr(network, rows[i]).causes[edge.parent];
    }
    EXPECT_NEAR(WeightOf(EdgeValue(stepped, edge.parent, edge.child).value()),
                weight * (1 + slope / exposure), 2e-3);
  }
}

TEST(Propagation, KeepsWeakCausesAsCommonAsTheyAre) {
  const Network planted = PlantedPatterns(20, Runs(4, 5), 0.05, 0.3, 0.02);
  const RowBatch rows = DrawRows(planted, 20000, 1);
  const auto mean_prior = [&](const Options& options) {
    const auto learner = Import(reference::WithoutValues(planted), options);
    reference::Train(*learner, rows, 20);
    double sum = 0;
    for (const Network::Node& cause : learner->Snapshot()->ToNetwork().causes) sum += *cause.value;
    return sum / planted.causes.size();
  };
  EXPECT_NEAR(mean_prior({}), 0.05, 0.008);
  EXPECT_LT(mean_prior({.may_propagate = false}), 0.035);
}

TEST(Propagation, HasTheSameBitsHoweverRowsAreSplitAndAcrossASave) {
  const RowBatch rows = MixedRows(WeakTree());
  const auto learner = Import(WeakTree());
  const auto whole = learner->NewStatistics();
  learner->Expect(rows, 0, {}, *whole);

  const std::string saved = Bytes(*learner);
  ByteReader in(saved);
  ASSERT_OK_AND_ASSIGN(const auto loaded, MakeFamily({}).value()->Load(in));
  ThreadPool pool(3);
  const auto parts = loaded->NewStatistics();
  loaded->Expect(RowSpan(rows).subspan(0, 7), 0, {}, *parts);
  loaded->Expect(RowSpan(rows).subspan(7, rows.size() - 7), 7, {.pool = &pool}, *parts);
  EXPECT_TRUE(Bytes(*parts) == Bytes(*whole));
}

TEST(Propagation, IsForFlatGraphsWithFewLoops) {
  const auto suits = [](const Network& network) {
    return SuitsPropagation(StateFromNetwork(network, 0).value().parameters);
  };
  EXPECT_TRUE(suits(PlantedPatterns(4, {{0, 1, 2}, {1, 2, 3}}, 0.1, 0.5, 0.01)));
  EXPECT_FALSE(suits(PlantedPatterns(8, std::vector(6, Runs(1, 8).front()), 0.1, 0.5, 0.01)));
  EXPECT_FALSE(suits(SmallHierarchy(1)));
}

TEST(Propagation, EndsWhenAnEditGivesACauseAParent) {
  const auto learner = Import(WeakTree());
  ASSERT_OK(learner->Edit({.set_edges = {{0, NodeId::Cause(1), 0.5}}}));
  const Network deep = learner->Snapshot()->ToNetwork();
  const RowBatch rows = DrawRows(deep, 300, 1);
  EXPECT_NEAR(Step(*learner, rows), Step(*Import(deep, {.may_propagate = false}), rows), 1e-5);
}

}  // namespace
}  // namespace beliefnet::noisy_or
