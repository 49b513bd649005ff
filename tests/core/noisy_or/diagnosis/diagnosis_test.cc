// Diagnosis on hand-made graphs whose answers are known, and the contracts of its calls.

#include "core/noisy_or/diagnosis/diagnosis.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/base/thread_pool.h"
#include "core/data/node_error.h"
#include "tests/reference/diagnosis_cases.h"
#include "tests/status_matchers.h"

namespace beliefnet::reference {
namespace {

constexpr Method kAccurateMethods[] = {Method::kExact, Method::kSampling};
constexpr Method kAllMethods[] = {Method::kExact, Method::kSampling, Method::kVariational};

Network Nodes(size_t causes, double prior, size_t features, double leak) {
  return {std::vector<Network::Node>(features, {leak}),
          std::vector<Network::Node>(causes, {prior}),
          {}};
}

// Every cause has an edge to every feature.
Network Complete(size_t causes, double prior, size_t features, double leak, double strength) {
  Network network = Nodes(causes, prior, features, leak);
  for (CauseId cause = 0; cause < causes; ++cause) {
    for (FeatureId feature = 0; feature < features; ++feature) {
      network.edges.push_back({cause, NodeId::Feature(feature), strength});
    }
  }
  return network;
}

RowBatch OneRow(const std::vector<FeatureId>& present, const std::vector<Evidence>& evidence = {},
                State unlisted = State::kAbsent) {
  RowBatch rows;
  rows.Add(Row{.features = present, .evidence = evidence, .unlisted = unlisted});
  return rows;
}

std::vector<FeatureId> FirstFeatures(size_t count) {
  std::vector<FeatureId> features(count);
  std::iota(features.begin(), features.end(), 0);
  return features;
}

TEST(Diagnosis, EquallyGoodCausesGetEqualPosteriors) {
  const Diagnosed model(Complete(2, 1e-6, 4, 1e-5, 0.9));
  for (const Method method : kAccurateMethods) {
    const Posterior posterior = model.Infer(OneRow({0, 1, 2, 3}), {method});
    EXPECT_NEAR(posterior.probabilities[0], 0.5, 1e-3);
    EXPECT_FLOAT_EQ(posterior.probabilities[0], posterior.probabilities[1]);
  }
}

TEST(Diagnosis, RivalCausesPredictTheirSharedFeatureTogether) {
  const Diagnosed model(Complete(2, 1e-6, 4, 1e-5, 0.9));
  for (const Method method : kAccurateMethods) {
    const Posterior posterior = model.Infer(OneRow({0, 1, 2}, {}, State::kUnobserved),
                                            {.method = method, .predictions = 5});
    ASSERT_EQ(posterior.predictions.size(), 1);
    EXPECT_NEAR(posterior.predictions[0].weight, 0.9, 1e-3);  // Independence would give 0.7.
  }
}

TEST(Diagnosis, SamplerTradesRareCausesThroughCertainEdges) {
  // Two roots, one three times likelier, each hold on a chain of causes above the same findings.
  Network network = Nodes(8, 0, 3, 0);
  network.causes[0].value = 1e-7;
  network.causes[4].value = 3e-7;
  for (const CauseId root : {0, 4}) {
    for (CauseId cause = root; cause < root + 3; ++cause) {
      network.edges.push_back({cause, NodeId::Cause(cause + 1), 1.0});
      network.edges.push_back({cause + 1, NodeId::Feature(cause - root), 0.9});
    }
  }
  const Posterior posterior = Diagnosed(network).Infer(OneRow({0, 1, 2}), {Method::kSampling});
  EXPECT_TRUE(posterior.converged);
  EXPECT_NEAR(posterior.probabilities[0], 0.25, 0.01);
  EXPECT_NEAR(posterior.probabilities[7], 0.75, 0.01);
}

TEST(Diagnosis, AnUnobservedLeafIsAsGoodAsDeleted) {
  for (int seed = 0; seed < 20; ++seed) {
    const Network network = SmallCase(seed, false).network;
    if (network.features.size() < 2) continue;
    const NodeId leaf = NodeId::Feature(network.features.size() - 1);
    Network without = network;
    without.features.pop_back();
    std::erase_if(without.edges, [&](const Network::Edge& edge) { return edge.child == leaf; });
    const Diagnosed model(network);
    const Diagnosed deleted(without);
    const Posterior got = model.Infer(OneRow({0}, {{leaf, State::kUnobserved}}), {.anomaly = true});
    const Posterior wanted = deleted.Infer(OneRow({0}), {.anomaly = true});
    EXPECT_LT(LargestDifference(model.Dense(got), deleted.Dense(wanted)), 1e-6);
    EXPECT_NEAR(*got.anomaly, *wanted.anomaly, 1e-9);
  }
}

TEST(Diagnosis, ImpossibleEvidenceIsANamedErrorOfItsRowAlone) {
  Network network = Nodes(1, 0.1, 3, 0);
  network.edges = {{0, NodeId::Feature(0), 1.0}, {0, NodeId::Feature(1), 0.5}};
  RowBatch rows = OneRow({1});
  rows.Add(OneRow({0, 1})[0]);
  rows.Add(OneRow({}, {{NodeId::Cause(0), State::kPresent}})[0]);
  const Diagnosed model(network);
  for (const Method method : kAllMethods) {
    ASSERT_OK_AND_ASSIGN(const auto posteriors, model.diagnosis().Infer(rows, {method}, {}));
    EXPECT_TRUE(FailsWith(posteriors[0].status, absl::StatusCode::kInvalidArgument,
                          "impossible: feature 1 is present"));
    const auto name_of = [](NodeId node) { return node == NodeId::Feature(1) ? "cough" : "?"; };
    EXPECT_TRUE(FailsWith(WithNodeNames(posteriors[0].status, name_of),
                          absl::StatusCode::kInvalidArgument, "impossible: cough is present"));
    EXPECT_TRUE(posteriors[0].causes.empty());
    EXPECT_NEAR(posteriors[1].probabilities.at(0), 1, 1e-3);
    EXPECT_TRUE(FailsWith(posteriors[2].status, absl::StatusCode::kInvalidArgument,
                          "impossible: cause 0 is present"));
  }
}

TEST(Diagnosis, EveryTagListsItsEvidence) {
  // Cause 2 works through cause 0. Nothing accounts for feature 3.
  Network network = Nodes(3, 1e-4, 4, 1e-3);
  network.causes[2].value = 0.05;
  network.edges = {{2, NodeId::Cause(0), 0.9},
                   {0, NodeId::Feature(0), 0.8},
                   {0, NodeId::Feature(1), 0.8},
                   {1, NodeId::Feature(2), 0.8}};
  const Diagnosed model(network);
  for (const Method method : kAllMethods) {
    const Posterior posterior = model.Infer(OneRow({0, 1, 3}), {.method = method, .explain = true});
    ASSERT_EQ(posterior.explanations.size(), 2);
    EXPECT_EQ(posterior.explanations[0].cause, 0);
    EXPECT_EQ(posterior.explanations[1].cause, 2);
    for (const Posterior::Explanation& explanation : posterior.explanations) {
      ASSERT_EQ(explanation.features.size(), 2);
      EXPECT_EQ(explanation.features[0].feature + explanation.features[1].feature, 1);
      EXPECT_GT(explanation.features[1].weight, 0.98);
    }
    ASSERT_EQ(posterior.unexplained.size(), 1);
    EXPECT_EQ(posterior.unexplained[0].feature, 3);
  }
}

TEST(Diagnosis, AFindingMayHaveHundredsOfParents) {
  for (const size_t parents : {500, 20'000}) {
    const double prior = 0.5 / static_cast<double>(parents);
    const Diagnosed model(Complete(parents, prior, 1, 0.01, 0.6));
    const double others_off = 0.99 * std::pow(1 - prior * 0.6, parents - 1);
    const double wanted = prior * (1 - 0.4 * others_off) / (1 - (1 - prior * 0.6) * others_off);
    const Posterior posterior = model.Infer(OneRow({0}));
    EXPECT_EQ(posterior.method, Method::kExact);
    ASSERT_EQ(posterior.causes.size(), parents);
    for (const float probability : posterior.probabilities)
      ASSERT_NEAR(probability / wanted, 1, 1e-6);
  }
}

TEST(Diagnosis, RareFindingsDoNotCancel) {
  // Quickscore's alternating sum would leave 1e-16 of noise on a probability of 1e-26.
  constexpr int kFindings = 14;
  const Diagnosed model(Complete(40, 1e-27, kFindings, 1e-9, 0.9));
  const Posterior posterior = model.Infer(OneRow(FirstFeatures(kFindings)), {.anomaly = true});
  EXPECT_EQ(posterior.method, Method::kExact);
  EXPECT_NEAR(posterior.probabilities[7], 1.0 / 40, 1e-7);
  EXPECT_NEAR(*posterior.anomaly, -std::log(40e-27 * std::pow(0.9, kFindings)), 1e-6);
}

TEST(Diagnosis, EvidenceBelowTheRangeOfADoubleIsStillAnswered) {
  // One of the causes must be on, although each has 1,000 absent findings against it.
  const Diagnosed model(Complete(2, 0.1, 1001, 0, 0.9));
  for (const Method method : kAccurateMethods) {
    const Posterior posterior = model.Infer(OneRow({0}), {method});
    EXPECT_NEAR(posterior.probabilities.at(0), 0.5, 0.01);
  }
  EXPECT_NEAR(model.Score(OneRow({0}), {Estimator::kExact}).log_likelihood,
              std::log(2 * 0.1 * 0.9 * 0.9) + 1000 * std::log(0.1), 1e-6);
}

TEST(Diagnosis, ExactIsRefusedWhenItIsInfeasible) {
  const Diagnosed model(Complete(40, 0.05, 40, 0.01, 0.1));
  const RowBatch row = OneRow(FirstFeatures(40));
  constexpr auto kExhausted = absl::StatusCode::kResourceExhausted;
  EXPECT_TRUE(FailsWith(model.Infer(row, {Method::kExact}).status, kExhausted, "exact"));
  EXPECT_TRUE(FailsWith(model.Score(row, {Estimator::kExact}).status, kExhausted, "exact"));
  EXPECT_EQ(model.Infer(row).method, Method::kSampling);
}

TEST(Diagnosis, EmptyRowsAndGraphsHaveAnswers) {
  for (const Network& network : {Nodes(0, 0, 0, 0), Nodes(0, 0, 2, 0.1), Nodes(2, 0.3, 2, 0.1)}) {
    for (const Method method : kAllMethods) {
      const Posterior posterior = Diagnosed(network).Infer(OneRow({}), {method, 0, true, true, 1});
      ASSERT_OK(posterior.status);
      const double wanted = -std::log(0.9) * static_cast<double>(network.features.size());
      EXPECT_NEAR(*posterior.anomaly, wanted, method == Method::kVariational ? 1 : 1e-6);
    }
  }
}

TEST(Diagnosis, HeldOutTokensHaveADistributionThatFollowsTheRow) {
  Network network = Nodes(2, 0.05, 4, 0.01);
  for (FeatureId f = 0; f < 4; ++f) network.edges.push_back({f / 2, NodeId::Feature(f), 0.5});
  const Diagnosed model(network);
  std::vector<double> probabilities;
  for (FeatureId token = 0; token < 4; ++token) {
    const RowBatch twice = OneRow({token, token});
    ASSERT_OK_AND_ASSIGN(const Scores scores,
                         model.diagnosis().Score(OneRow({0}), twice, {Estimator::kHeldOut}, {}));
    probabilities.push_back(std::exp(scores.rows[0].log_likelihood / 2));
  }
  EXPECT_NEAR(std::accumulate(probabilities.begin(), probabilities.end(), 0.0), 1, 1e-6);
  EXPECT_GT(probabilities[1], 5 * probabilities[2]);
}

TEST(Diagnosis, AnswersDependOnTheRowAlone) {
  const Network network = FaultGraph({.layers = {100, 35, 15}}, 3);
  const Diagnosed model(network);
  Random random(3);
  RowBatch rows;
  for (int row = 0; row < 6; ++row) AddIncident(network, 10, State::kAbsent, random, rows);
  const InferOptions options = {Method::kSampling, 50, true, true, 3};
  ThreadPool pool(3);
  ASSERT_OK_AND_ASSIGN(const auto together, model.diagnosis().Infer(rows, options, {&pool}));
  for (size_t row = 0; row < rows.size(); ++row) {
    const Posterior alone = model.Infer(RowSpan(rows).subspan(row, 1), options);
    EXPECT_EQ(alone.probabilities, together[row].probabilities);
    EXPECT_EQ(alone.anomaly, together[row].anomaly);
  }

  ASSERT_OK_AND_ASSIGN(const RowBatch all, model.diagnosis().Sample({.seed = 5, .rows = 9}, {}));
  ASSERT_OK_AND_ASSIGN(const RowBatch last,
                       model.diagnosis().Sample({.seed = 5, .first_row = 8}, {}));
  EXPECT_EQ(all[8].Fingerprint(), last[0].Fingerprint());
}

TEST(Diagnosis, CancellingStopsARowHalfway) {
  const Diagnosed model(Complete(60, 0.05, 15, 0.01, 0.1));
  const RowBatch row = OneRow(FirstFeatures(15));
  constexpr int kEndless = 2'000'000'000;
  std::atomic<int> polls = 0;
  const WorkContext work = {.is_cancelled = [&] { return ++polls > 3; }};
  for (const Method method : kAccurateMethods) {
    polls = 0;
    EXPECT_TRUE(FailsWith(model.diagnosis().Infer(row, {method, kEndless, true, true, 3}, work),
                          absl::StatusCode::kCancelled, ""));
  }
  polls = 0;
  EXPECT_TRUE(
      FailsWith(model.diagnosis().Score(row, std::nullopt, {Estimator::kAis, kEndless}, work),
                absl::StatusCode::kCancelled, ""));
}

}  // namespace
}  // namespace beliefnet::reference
