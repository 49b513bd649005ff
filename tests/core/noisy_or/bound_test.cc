// The mathematics: the reference against first principles, and the learner against the reference.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/base/random.h"
#include "core/noisy_or/ascent.h"
#include "core/noisy_or/mean_field.h"
#include "core/noisy_or/statistics.h"
#include "hwy/targets.h"
#include "tests/core/noisy_or/helpers.h"
#include "tests/reference/diagnosis_cases.h"
#include "tests/reference/noisy_or_bound.h"
#include "tests/reference/noisy_or_posterior.h"

namespace beliefnet::noisy_or {
namespace {

using reference::NoisyOrBound;
using reference::NoisyOrWeights;

// For AscentOptions::propagate_below: the reference has no belief propagation.
constexpr size_t kPlainStart = 0;

// Calls `check(weights, row, random)` on several rows of several networks.
template <typename Check>
void ForCases(Check check) {
  for (uint64_t seed = 0; seed < 4; ++seed) {
    const Network network = SmallHierarchy(seed);
    const RowBatch rows = reference::DrawRows(network, 3, seed);
    NoisyOrWeights weights(network);
    Random random(seed);
    for (size_t row = 0; row < rows.size(); ++row) check(weights, rows[row], random);
  }
}

void DrawShares(NoisyOrBound& bound, Random& random) {
  for (NoisyOrBound::Node& node : bound.nodes) {
    for (double& share : node.shares) share = random.Uniform();
    const double total = std::accumulate(node.shares.begin(), node.shares.end(), 0.0);
    for (double& share : node.shares) share /= total;
    bound.Refresh(node);
  }
}

TEST(Bound, SharesInProportionToWeightsAreBestUnderEqualQ) {
  ForCases([](const NoisyOrWeights& weights, const Row& row, Random& random) {
    const NoisyOrBound best(weights, row, true, random.Uniform());
    for (const double step : {1.0, 0.1, 0.01}) {
      NoisyOrBound other = best;
      DrawShares(other, random);
      for (size_t i = 0; i < best.nodes.size(); ++i) {
        std::vector<double>& shares = other.nodes[i].shares;
        for (size_t k = 0; k < shares.size(); ++k) {
          shares[k] = std::lerp(best.nodes[i].shares[k], shares[k], step);
        }
      }
      EXPECT_LT(other.Value(), best.Value());
    }
  });
}

TEST(Bound, IsConcaveInTheShares) {
  ForCases([](const NoisyOrWeights& weights, const Row& row, Random& random) {
    NoisyOrBound a(weights, row, true);
    a.Run(1, 1, 0);
    NoisyOrBound b = a;
    NoisyOrBound middle = a;
    DrawShares(a, random);
    DrawShares(b, random);
    for (size_t i = 0; i < a.nodes.size(); ++i) {
      for (size_t k = 0; k < a.nodes[i].shares.size(); ++k) {
        middle.nodes[i].shares[k] = (a.nodes[i].shares[k] + b.nodes[i].shares[k]) / 2;
      }
    }
    EXPECT_GT(middle.Value(), (a.Value() + b.Value()) / 2);
  });
}

TEST(Bound, NoCoordinateStepLowersIt) {
  ForCases([](const NoisyOrWeights& weights, const Row& row, Random& random) {
    NoisyOrBound bound(weights, row, false);
    DrawShares(bound, random);
    double value = bound.Value();
    for (int step = 0; step < 300 && !bound.nodes.empty(); ++step) {
      NoisyOrBound::Node& node = bound.nodes[random.Below(bound.nodes.size())];
      step % 2 == 0 ? bound.UpdateQ(node) : bound.UpdateShares(node);
      ASSERT_GE(bound.Value(), value - 1e-10);
      value = bound.Value();
    }
  });
}

TEST(Bound, GradientsMatchFiniteDifferences) {
  ForCases([](NoisyOrWeights& weights, const Row& row, Random&) {
    RowBatch rows;
    rows.Add(row);
    const NoisyOrWeights gradient = reference::MeanGradient(weights, rows, 2, 1, 1);
    NoisyOrBound bound(weights, row, false);
    bound.Run(2, 1, 1);
    const auto expect_slope = [&](double& weight, double slope) {
      const double at = weight;
      weight = at * (1 + 1e-4);
      const double above = bound.Value();
      weight = at * (1 - 1e-4);
      EXPECT_NEAR((above - bound.Value()) / (2e-4 * at), slope, 1e-5 * (1 + std::abs(slope)));
      weight = at;
    };
    for (size_t i = 0; i < weights.leaks.size(); ++i) {
      expect_slope(weights.leaks[i], gradient.leaks[i]);
      for (size_t k = 0; k < weights.parents[i].size(); ++k) {
        expect_slope(weights.parents[i][k].weight, gradient.parents[i][k].weight);
      }
    }
  });
}

// Compares one row's q, bound and counts with the reference's.
void ExpectSameAsReference(const Network& network, RowSpan row, const AscentOptions& options) {
  const NoisyOrWeights weights(network);
  NoisyOrBound bound(weights, row[0], options.scope == Scope::kFull, StartingQ(row[0]));
  bound.Run(options.rounds, options.node_sweeps, options.share_updates);
  NoisyOrWeights slopes = weights;
  bound.AddGradient(slopes);

  const Graph graph = Graph::FromNetwork(network).value();
  const Parameters parameters(graph);
  RowStatistics statistics;
  statistics.Expect({parameters, options}, row, 0, {});
  EXPECT_NEAR(statistics.score(), bound.Value(), 1e-3);
  for (const NoisyOrBound::Node& node : bound.nodes) {
    const auto record = statistics.counts().Find(graph.Id(node.index));
    ASSERT_EQ(record.size(), Counts::kEdgeCounts + node.parents.size());
    EXPECT_NEAR(Counts::ValueOf(record[Counts::kOn]), node.q, 1e-3);
    const auto expect_count = [&](size_t field, double weight, double weight_plus_slope) {
      EXPECT_NEAR(Counts::ValueOf(record[field]), weight * (weight_plus_slope - weight), 2e-3);
    };
    expect_count(Counts::kLeakCount, weights.leaks[node.index], slopes.leaks[node.index]);
    for (size_t k = 0; k < node.parents.size(); ++k) {
      expect_count(Counts::kEdgeCounts + k, weights.parents[node.index][k].weight,
                   slopes.parents[node.index][k].weight);
    }
  }
}

TEST(Ascent, EveryInstructionSetMatchesTheReference) {
  const Network network = SmallHierarchy(7);
  const RowBatch rows = reference::DrawRows(network, 6, 1);
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    for (size_t row = 0; row < rows.size(); ++row) {
      const RowSpan one = RowSpan(rows).subspan(row, 1);
      ExpectSameAsReference(network, one, {Scope::kLocal, 3, 1, 1, kPlainStart});
      ExpectSameAsReference(network, one, {Scope::kFull, 2, 3, 2, kPlainStart});
      ExpectSameAsReference(network, one, {Scope::kLocal, 10, 10, 10, kPlainStart});
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

// With one layer and no loops, the first pass of belief propagation finds the exact posteriors.
TEST(Ascent, EveryInstructionSetStartsFromThePosteriorOfATree) {
  const Network network =
      reference::PlantedPatterns(6, {{0, 1, 2}, {2, 3}, {3, 4, 5}}, 0.1, 0.3, 0.02);
  const Parameters parameters(Graph::FromNetwork(network).value());
  RowBatch rows;
  rows.Add(std::vector<FeatureId>{0, 4, 5});
  const std::vector<double> truth = reference::EnumerateNoisyOr(network, rows[0]).causes;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    LocalGraph graph;
    Ascend(parameters, rows, {.scope = Scope::kFull, .rounds = 0}, graph);
    for (CauseId cause = 0; cause < truth.size(); ++cause) {
      EXPECT_NEAR(graph.cell_q[graph.Cell(0, cause)], truth[cause], 1e-5);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Ascent, MoreRoundsNeverLowerTheBound) {
  const Network network = SmallHierarchy(3);
  const MeanField mean_field(Graph::FromNetwork(network).value());
  const RowBatch rows = reference::DrawRows(network, 30, 1);
  for (size_t row = 0; row < rows.size(); ++row) {
    for (int rounds = 1; rounds < 12; ++rounds) {
      EXPECT_GE(mean_field.Infer(rows[row], rounds + 1).elbo,
                mean_field.Infer(rows[row], rounds).elbo - 1e-4);
    }
  }
}

TEST(Ascent, RowsInferredTogetherGetTheirOwnAnswers) {
  const Network network = SmallHierarchy(3);
  const MeanField mean_field(Graph::FromNetwork(network).value());
  const RowBatch rows = reference::DrawRows(network, 40, 1);
  const std::vector<MeanFieldResult> together = mean_field.InferAll(rows);
  const std::vector<double> bounds = mean_field.Bounds(rows);
  for (size_t row = 0; row < rows.size(); ++row) {
    const MeanFieldResult alone = mean_field.Infer(rows[row]);
    EXPECT_EQ(together[row].causes, alone.causes);
    EXPECT_EQ(together[row].probabilities, alone.probabilities);
    EXPECT_EQ(together[row].elbo, alone.elbo);
    EXPECT_GE(bounds[row], alone.elbo);
  }
}

TEST(Ascent, BoundsTheLikelihoodUnderEvidenceOfEveryKind) {
  double gap = 0;
  constexpr int kCases = 300;
  for (uint64_t seed = 0; seed < kCases; ++seed) {
    const auto [network, rows] = reference::SmallCase(seed, false);
    const double truth = reference::EnumerateNoisyOr(network, rows[0]).log_evidence;
    const MeanField mean_field(Graph::FromNetwork(network).value(), {.scope = Scope::kFull});
    const double elbo = mean_field.Infer(rows[0]).elbo;
    EXPECT_LE(elbo, truth + 1e-3) << "seed " << seed;
    gap += std::min(truth - elbo, 3.0) / kCases;
  }
  EXPECT_LT(gap, 1);
}

TEST(Ascent, AnUnobservedFeatureIsAsIfDeleted) {
  const Network whole = SmallHierarchy(5);
  Network cut = whole;
  const NodeId last = NodeId::Feature(whole.features.size() - 1);
  cut.features.pop_back();
  std::erase_if(cut.edges, [&](const Network::Edge& edge) { return edge.child == last; });
  const std::vector<FeatureId> present = {3, 110, 116, 118};
  const std::vector<Evidence> unobserved = {{last, State::kUnobserved}};

  const MeanFieldResult a = MeanField(Graph::FromNetwork(whole).value())
                                .Infer({.features = present, .evidence = unobserved});
  const MeanFieldResult b = MeanField(Graph::FromNetwork(cut).value()).Infer({.features = present});
  EXPECT_NEAR(a.elbo, b.elbo, 1e-4);
  ASSERT_EQ(a.causes, b.causes);
  for (size_t i = 0; i < a.causes.size(); ++i) {
    EXPECT_NEAR(a.probabilities[i], b.probabilities[i], 1e-5);
  }
}

// The bound has several optima in q, and a fresh E-step may find a lower one than the last did. So
// the M-step is judged as EM is: at the q and r that its statistics came from.
TEST(BatchEm, NoStepLowersTheBound) {
  const RowBatch rows = reference::DrawRows(SmallHierarchy(2), 100, 1);
  const auto learner = Import(SmallHierarchy(3), {.ascent = {.propagate_below = kPlainStart}});
  for (int step = 0; step < 8; ++step) {
    NoisyOrWeights weights(learner->Snapshot()->ToNetwork());
    std::vector<NoisyOrBound> bounds;
    for (size_t row = 0; row < rows.size(); ++row) {
      bounds.emplace_back(weights, rows[row], false, StartingQ(rows[row])).Run(3, 1, 1);
    }
    // The prior, which the bound leaves out, weighs nothing against so many rows.
    const double before = Step(*learner, rows, {.dataset_rows = 1'000'000'000, .full_batch = true});
    weights = NoisyOrWeights(learner->Snapshot()->ToNetwork());
    double after = 0;
    for (const NoisyOrBound& bound : bounds) after += bound.Value() / rows.size();
    EXPECT_GT(after, before) << "step " << step;
  }
}

TEST(GradientUpdate, TakesThePapersStep) {
  const Network network = SmallHierarchy(4);
  const RowBatch rows = reference::DrawRows(network, 64, 1);
  NoisyOrWeights expected(network);
  reference::PaperStep(rows, 1e-4, 100, expected,
                       [](const Row& row) -> double { return StartingQ(row); });

  const auto learner = Import(network, {.ascent = {Scope::kLocal, 10, 10, 10, kPlainStart},
                                        .update = Update::kGradient,
                                        .learning_rate = 1e-4,
                                        .edge_preconditioner = 100});
  Step(*learner, rows, {.full_batch = true});
  const NoisyOrWeights actual(learner->Snapshot()->ToNetwork());
  for (size_t i = 0; i < actual.leaks.size(); ++i) {
    EXPECT_NEAR(actual.leaks[i], expected.leaks[i], 1e-6);
    for (size_t k = 0; k < actual.parents[i].size(); ++k) {
      EXPECT_NEAR(actual.parents[i][k].weight, expected.parents[i][k].weight, 2e-5);
    }
  }
}

}  // namespace
}  // namespace beliefnet::noisy_or
