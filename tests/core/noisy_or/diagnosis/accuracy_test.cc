// Holds every method against enumeration and an unrelated sampler, on seeded random graphs.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "hwy/targets.h"
#include "tests/reference/diagnosis_cases.h"
#include "tests/reference/noisy_or_posterior.h"
#include "tests/status_matchers.h"

namespace beliefnet::reference {
namespace {

// Calls check(case, model, truth) for small graphs with possible evidence, half with 0s and 1s.
template <typename Check>
void ForSmallCases(int seeds, Check check) {
  for (int seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    const DiagnosisCase problem = SmallCase(seed, seed % 2 == 1);
    const EnumeratedPosterior truth = EnumerateNoisyOr(problem.network, problem.rows[0]);
    if (!truth.causes.empty()) check(problem, Diagnosed(problem.network), truth);
  }
}

double WeightIn(const std::vector<WeightedFeature>& list, FeatureId feature) {
  const auto found = std::ranges::find(list, feature, &WeightedFeature::feature);
  return found == list.end() ? 0 : found->weight;
}

void ExpectPredictions(const DiagnosisCase& problem, const Posterior& posterior,
                       const EnumeratedPosterior& truth, size_t count, double tolerance) {
  const Row row = problem.rows[0];
  std::vector<double> open = truth.predictions;
  for (const FeatureId feature : row.features) open[feature] = 0;
  for (const Evidence& evidence : row.evidence) {
    if (!evidence.node.hidden() && evidence.state == State::kAbsent) open[evidence.node.index] = 0;
  }
  for (const WeightedFeature& entry : posterior.predictions) {
    EXPECT_NEAR(entry.weight, open[entry.feature], tolerance);
  }
  std::ranges::sort(open, std::greater());
  ASSERT_LE(posterior.predictions.size(), count);
  for (size_t rank = 0; rank < std::min(count, open.size()); ++rank) {
    const bool listed = rank < posterior.predictions.size();
    EXPECT_NEAR(listed ? posterior.predictions[rank].weight : 0, open[rank], tolerance + 1e-4);
  }
}

// Shares are checked where they come through one edge: on causes with no child causes.
void ExpectExplanations(const DiagnosisCase& problem, const Posterior& posterior,
                        const EnumeratedPosterior& truth, double tolerance) {
  const std::vector<Network::Edge>& edges = problem.network.edges;
  std::vector<double> fired(truth.unexplained.size());
  std::vector<bool> has_child_cause(truth.causes.size());
  for (size_t i = 0; i < edges.size(); ++i) {
    if (edges[i].child.hidden()) {
      has_child_cause[edges[i].parent] = true;
    } else {
      fired[edges[i].child.index] += truth.fired[i];
    }
  }
  for (FeatureId feature = 0; feature < fired.size(); ++feature) {
    const double share = truth.unexplained[feature];
    if (std::fabs(share - 0.5) < tolerance) continue;
    EXPECT_NEAR(WeightIn(posterior.unexplained, feature), share > 0.5 ? share : 0, tolerance);
  }
  for (size_t i = 0; i < edges.size(); ++i) {
    if (has_child_cause[edges[i].parent] || truth.fired[i] == 0) continue;
    const FeatureId feature = edges[i].child.index;
    const double share = (1 - truth.unexplained[feature]) * truth.fired[i] / fired[feature];
    const auto found =
        std::ranges::find(posterior.explanations, edges[i].parent, &Posterior::Explanation::cause);
    const double listed =
        found == posterior.explanations.end() ? 0 : WeightIn(found->features, feature);
    EXPECT_NEAR(listed, share, listed == 0 ? 0.01 + tolerance : tolerance);
  }
}

TEST(SmallGraphs, DefaultAnswersAreExact) {
  ForSmallCases(800, [](const auto& problem, const Diagnosed& model, const auto& truth) {
    const Posterior posterior =
        model.Infer(problem.rows, {.explain = true, .anomaly = true, .predictions = 3});
    ASSERT_OK(posterior.status);
    EXPECT_EQ(posterior.method, Method::kExact);
    EXPECT_LT(LargestDifference(model.Dense(posterior), truth.causes), 1e-6);
    EXPECT_NEAR(*posterior.anomaly, -truth.log_evidence, 1e-7);
    EXPECT_NEAR(model.Score(problem.rows, {Estimator::kExact}).log_likelihood, truth.log_evidence,
                1e-7);
    ExpectPredictions(problem, posterior, truth, 3, 1e-6);
    ExpectExplanations(problem, posterior, truth, 1e-6);
  });
}

TEST(SmallGraphs, EvidenceIsRefusedExactlyWhenItIsImpossible) {
  int impossible = 0;
  for (int seed = 0; seed < 400; ++seed) {
    const DiagnosisCase problem = SmallCase(seed, true);
    const Diagnosed model(problem.network);
    const bool possible = !EnumerateNoisyOr(problem.network, problem.rows[0]).causes.empty();
    impossible += !possible;
    for (const absl::Status& status : {model.Infer(problem.rows).status,
                                       model.Infer(problem.rows, {Method::kSampling, 1}).status,
                                       model.Infer(problem.rows, {Method::kVariational}).status,
                                       model.Score(problem.rows, {Estimator::kAis, 1}).status}) {
      EXPECT_EQ(status.code(),
                possible ? absl::StatusCode::kOk : absl::StatusCode::kInvalidArgument)
          << "seed " << seed;
    }
  }
  EXPECT_GT(impossible, 50);
}

TEST(SmallGraphs, SamplingIsCloseAndKnowsItsError) {
  int runs = 0;
  int beyond_three_errors = 0;
  ForSmallCases(240, [&](const auto& problem, const Diagnosed& model, const auto& truth) {
    const Posterior posterior =
        model.Infer(problem.rows, {.method = Method::kSampling, .explain = true, .predictions = 3});
    EXPECT_EQ(posterior.method, Method::kSampling);
    EXPECT_TRUE(posterior.converged);
    const double error = LargestDifference(model.Dense(posterior), truth.causes);
    EXPECT_LT(error, 0.01);
    ++runs;
    beyond_three_errors += error > 3 * posterior.standard_error + 1e-4;
    ExpectPredictions(problem, posterior, truth, 3, 0.025);
    ExpectExplanations(problem, posterior, truth, 0.025);
  });
  EXPECT_LT(beyond_three_errors, runs / 20);
}

TEST(SmallGraphs, EveryInstructionSetSamplesThePosterior) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    ForSmallCases(8, [](const auto& problem, const Diagnosed& model, const auto& truth) {
      const Posterior posterior =
          model.Infer(problem.rows, {.method = Method::kSampling, .effort = 1000, .anomaly = true});
      EXPECT_LT(LargestDifference(model.Dense(posterior), truth.causes), 0.03);
      EXPECT_NEAR(*posterior.anomaly, -truth.log_evidence, 0.3);
    });
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(SmallGraphs, AnnealingClosesTheGapAboveTheElbo) {
  int runs = 0;
  double elbo_gap = 0;
  double annealed_gap = 0;
  ForSmallCases(200, [&](const auto& problem, const Diagnosed& model, const auto& truth) {
    const double elbo = model.mean_field().Infer(problem.rows[0]).elbo;
    const double annealed = model.Score(problem.rows, {Estimator::kAis, 500}).log_likelihood;

    EXPECT_LT(annealed, truth.log_evidence + 1.5);
    ++runs;
    elbo_gap += truth.log_evidence - elbo;
    annealed_gap += std::fabs(truth.log_evidence - annealed);
  });
  EXPECT_LT(annealed_gap / runs, 0.1);
  EXPECT_LT(annealed_gap, elbo_gap / 4);
}

TEST(SmallGraphs, EvenOneAnnealingStepReachesTheElbo) {
  for (int seed = 0; seed < 100; ++seed) {
    const DiagnosisCase problem = SmallCase(seed, false);
    const Diagnosed model(problem.network);
    EXPECT_GE(model.Score(problem.rows, {Estimator::kAis, 1}).log_likelihood,
              model.mean_field().Infer(problem.rows[0]).elbo);
  }
}

TEST(SmallGraphs, PriorsAndSampledRowsFollowTheModel) {
  RowBatch nothing;
  nothing.Add(Row{.unlisted = State::kUnobserved});
  constexpr size_t kRows = 2000;
  for (int seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    const Network network = SmallCase(seed, seed % 2 == 1).network;
    const Diagnosed model(network);
    const EnumeratedPosterior truth = EnumerateNoisyOr(network, nothing[0]);
    const std::span<const float> priors = model.diagnosis().Priors();
    EXPECT_LT(LargestDifference(std::vector<double>(priors.begin(), priors.end()), truth.causes),
              1e-6);

    ASSERT_OK_AND_ASSIGN(const RowBatch rows, model.diagnosis().Sample({.rows = kRows}, {}));
    std::vector<double> causes(network.causes.size());
    std::vector<double> features(network.features.size());
    for (size_t row = 0; row < kRows; ++row) {
      for (const FeatureId feature : rows[row].features) features[feature] += 1.0 / kRows;
      for (const Evidence& cause : rows[row].evidence) causes[cause.node.index] += 1.0 / kRows;
    }
    EXPECT_LT(LargestDifference(causes, truth.causes), 0.045);
    EXPECT_LT(LargestDifference(features, truth.predictions), 0.045);
  }
}

RowBatch Incident(const Network& network, size_t present, State unlisted, uint64_t seed) {
  Random random(StreamKey(seed));
  RowBatch row;
  AddIncident(network, present, unlisted, random, row);
  return row;
}

TEST(FaultGraphs, TwelveFindingsAreExactAndTheSamplerAgrees) {
  for (int seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    const Network network = FaultGraph({.parents_per_finding = 20}, seed);
    const Diagnosed model(network);
    const RowBatch row =
        Incident(network, 12, seed % 2 ? State::kAbsent : State::kUnobserved, seed);
    const Posterior exact = model.Infer(row);
    EXPECT_EQ(exact.method, Method::kExact);
    EXPECT_LT(
        LargestDifference(model.Dense(model.Infer(row, {Method::kSampling})), model.Dense(exact)),
        0.02);
  }
}

TEST(FaultGraphs, DeepOnesMatchAnUnrelatedSampler) {
  const Network network = FaultGraph({.layers = {100, 35, 15}}, 1);
  const Diagnosed model(network);
  const RowBatch row = Incident(network, 12, State::kAbsent, 1);
  const Posterior posterior = model.Infer(row);
  EXPECT_EQ(posterior.method, Method::kSampling);
  EXPECT_TRUE(posterior.converged);
  // The margin is mostly the reference's own error, at a length that suits a test.
  EXPECT_LT(LargestDifference(model.Dense(posterior), TemperNoisyOr(network, row[0], 6000, 1)),
            0.05);
}

TEST(FaultGraphs, CausesThatLeadToNoEvidenceLeaveTheAnswerExact) {
  const Network network = FaultGraph({.layers = {100, 35, 15}, .parents_per_finding = 3}, 4);
  const Diagnosed model(network);
  const RowBatch row = Incident(network, 2, State::kUnobserved, 4);
  const Posterior exact = model.Infer(row, {.predictions = 5});
  const Posterior sampled = model.Infer(row, {.method = Method::kSampling, .predictions = 400});
  EXPECT_EQ(exact.method, Method::kExact);
  EXPECT_LT(LargestDifference(model.Dense(exact), model.Dense(sampled)), 0.01);
  ASSERT_EQ(exact.predictions.size(), 5);
  for (const WeightedFeature& entry : exact.predictions) {
    EXPECT_NEAR(entry.weight, WeightIn(sampled.predictions, entry.feature), 0.02);
  }
}

TEST(FaultGraphs, TooShortARunIsFlagged) {
  const Network network = FaultGraph({.layers = {100, 35, 15}}, 2);
  const Posterior posterior = Diagnosed(network).Infer(Incident(network, 25, State::kUnobserved, 2),
                                                       {Method::kSampling, 3});
  EXPECT_FALSE(posterior.converged);
  EXPECT_GT(posterior.standard_error, 0.02);
}

// Padding with unrelated linked causes makes a row leave the rest of the graph to the background.
TEST(FaultGraphs, TheBackgroundOfALargeGraphChangesLittle) {
  for (int seed = 1; seed < 4; ++seed) {
    SCOPED_TRACE(seed);
    const Network network = FaultGraph({.layers = {100, 35, 15}}, seed);
    Network padded = network;
    for (CauseId cause = 150; cause < 3000; cause += 2) {
      padded.causes.insert(padded.causes.end(), 2, {1e-6});
      padded.edges.push_back({cause, NodeId::Cause(cause + 1), 0.5});
    }
    const RowBatch row = Incident(network, 8, seed % 2 ? State::kAbsent : State::kUnobserved, seed);
    const Diagnosed whole(network);
    const Diagnosed large(padded);
    const Posterior posterior = large.Infer(row);
    EXPECT_LE(posterior.causes.size(), 150);
    EXPECT_LT(LargestDifference(whole.Dense(whole.Infer(row)), large.Dense(posterior)), 0.03);
  }
}

}  // namespace
}  // namespace beliefnet::reference
