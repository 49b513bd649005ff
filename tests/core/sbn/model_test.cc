#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "core/sbn/annealing.h"
#include "core/sbn/beliefs.h"
#include "core/sbn/wiring.h"
#include "tests/core/sbn/sbn_testing.h"
#include "tests/status_matchers.h"

namespace beliefnet::sbn {
namespace {

using reference::RandomSbn;
using reference::SbnOracle;

// Drawn rows, an empty one, and one with each kind of evidence.
RowBatch RowsOfEveryKind(const Model& model) {
  RowBatch rows = Draw(model, 4, 1);
  const std::vector<FeatureId> present = {1, 4};
  const std::vector<Evidence> unobserved = {{NodeId::Feature(0), State::kUnobserved},
                                            {NodeId::Feature(5), State::kUnobserved},
                                            {NodeId::Cause(0), State::kPresent}};
  const std::vector<Evidence> denied = {{NodeId::Feature(2), State::kAbsent},
                                        {NodeId::Cause(4), State::kAbsent}};
  rows.Add(Row{});
  rows.Add({.features = present, .evidence = unobserved});
  rows.Add({.features = present, .evidence = denied, .unlisted = State::kUnobserved});
  rows.Add({.unlisted = State::kUnobserved});
  return rows;
}

void ExpectPosteriors(const SbnOracle& oracle, const Model& model, RowSpan rows,
                      InferOptions options, double tolerance) {
  options.predictions = 5;
  ASSERT_OK_AND_ASSIGN(const auto posteriors, model.Infer(rows, options, {}));
  for (size_t row = 0; row < rows.size(); ++row) {
    const SbnOracle::Answer truth = oracle.Enumerate(rows[row]);
    const Posterior& posterior = posteriors[row];
    ASSERT_EQ(posterior.probabilities.size(), truth.causes.size());
    for (size_t cause = 0; cause < truth.causes.size(); ++cause) {
      EXPECT_NEAR(posterior.probabilities[cause], truth.causes[cause], tolerance) << "row " << row;
    }
    EXPECT_FALSE(posterior.predictions.empty());
    for (const auto [feature, chance] : posterior.predictions) {
      EXPECT_NEAR(chance, truth.features[feature], tolerance) << "row " << row;
      EXPECT_EQ(std::ranges::count(rows[row].features, feature), 0);
    }
  }
}

void ExpectScores(const SbnOracle& oracle, const Model& model, RowSpan rows, ScoreOptions options,
                  double tolerance) {
  ASSERT_OK_AND_ASSIGN(const Scores scores, model.Score(rows, {}, options, {}));
  for (size_t row = 0; row < rows.size(); ++row) {
    EXPECT_NEAR(scores.rows[row].log_likelihood, oracle.Enumerate(rows[row]).log_evidence,
                tolerance)
        << "row " << row;
  }
}

class SbnModelTest : public testing::TestWithParam<Likelihood> {
 protected:
  SbnOracle oracle_ = {RandomSbn(21, {5, 3, 2}, 0.9, 3), GetParam(), kDispersion};
  std::shared_ptr<const Model> model_ = Import(OptionsFor(GetParam()), oracle_.network)->Snapshot();
  RowBatch rows_ = RowsOfEveryKind(*model_);
};

TEST_P(SbnModelTest, EveryMethodAndEstimatorMatchesEnumeration) {
  ExpectPosteriors(oracle_, *model_, rows_, {.method = Method::kExact}, 1e-4);
  ExpectPosteriors(oracle_, *model_, rows_, {.method = Method::kSampling, .effort = 16000}, 0.02);
  ExpectScores(oracle_, *model_, rows_, {Estimator::kExact}, 2e-3);
  ExpectScores(oracle_, *model_, rows_, {Estimator::kAis, 5000}, 0.2);

  ASSERT_OK_AND_ASSIGN(const Scores bounds, model_->Score(rows_, {}, {Estimator::kElbo, 500}, {}));
  for (size_t row = 0; row < rows_.size(); ++row) {
    EXPECT_LT(bounds.rows[row].log_likelihood, oracle_.Enumerate(rows_[row]).log_evidence + 0.05);
  }
}

TEST_P(SbnModelTest, WeightsTooLargeForTheTablesStillSampleCorrectly) {
  // One into a feature and one into a cause.
  oracle_.network.edges.back().value = -40;
  oracle_.network.edges.front().value = -25;
  model_ = Import(OptionsFor(GetParam()), oracle_.network)->Snapshot();
  rows_ = RowsOfEveryKind(*model_);
  ExpectPosteriors(oracle_, *model_, rows_, {.method = Method::kSampling, .effort = 16000}, 0.03);
  ExpectScores(oracle_, *model_, rows_, {Estimator::kAis, 5000}, 0.3);
}

TEST_P(SbnModelTest, HeldOutScoreIsOfThePosteriorMeanPrediction) {
  const RowBatch held_out = Draw(*model_, rows_.size(), 9);
  ASSERT_OK_AND_ASSIGN(const Scores scores,
                       model_->Score(rows_, held_out, {Estimator::kHeldOut}, {}));
  for (size_t row = 0; row < rows_.size(); ++row) {
    const std::vector<double> chances = oracle_.Enumerate(rows_[row]).features;
    const double total = std::reduce(chances.begin(), chances.end());
    double expected = 0;
    for (size_t k = 0; k < held_out[row].features.size(); ++k) {
      expected += held_out[row].counts[k] * std::log(chances[held_out[row].features[k]] / total);
    }
    EXPECT_NEAR(scores.rows[row].log_likelihood, expected, 1e-4 * (1 - expected));
  }
}

TEST_P(SbnModelTest, AnAnswerDependsOnItsRowAlone) {
  ThreadPool pool(3);
  const RowBatch rows = Draw(*model_, 19, 2);
  const InferOptions options = {.method = Method::kSampling, .effort = 6, .anomaly = true};
  ASSERT_OK_AND_ASSIGN(const auto together, model_->Infer(rows, options, {&pool}));
  for (size_t row = 0; row < rows.size(); ++row) {
    ASSERT_OK_AND_ASSIGN(const auto alone,
                         model_->Infer(RowSpan(rows).subspan(row, 1), options, {}));
    EXPECT_EQ(alone[0].probabilities, together[row].probabilities);
    EXPECT_EQ(alone[0].anomaly, together[row].anomaly);
  }

  // Rows of several methods share a group here.
  const ScoreOptions quickest = {Estimator::kHeldOut, 1};
  ASSERT_OK_AND_ASSIGN(const Scores scores, model_->Score(rows_, rows_, quickest, {&pool}));
  for (size_t row = 0; row < rows_.size(); ++row) {
    const RowSpan one = RowSpan(rows_).subspan(row, 1);
    ASSERT_OK_AND_ASSIGN(const Scores alone, model_->Score(one, one, quickest, {}));
    EXPECT_EQ(alone.rows[0].log_likelihood, scores.rows[row].log_likelihood);
  }
}

TEST_P(SbnModelTest, DrawnRowsAndPriorsFollowTheModel) {
  constexpr size_t kRows = 10000;
  const SbnOracle::Answer prior = oracle_.Enumerate({.unlisted = State::kUnobserved});
  ASSERT_OK_AND_ASSIGN(const RowBatch rows,
                       model_->Sample({.rows = kRows, .tokens_per_row = 1}, {}));
  std::vector<double> causes(prior.causes.size());
  double with_feature = 0;
  for (size_t row = 0; row < kRows; ++row) {
    for (const Evidence& cause : rows[row].evidence) causes[cause.node.index] += 1.0 / kRows;
    with_feature += std::ranges::count(rows[row].features, 3);
  }
  for (size_t cause = 0; cause < causes.size(); ++cause) {
    EXPECT_NEAR(causes[cause], prior.causes[cause], 0.02);
    EXPECT_NEAR(model_->Priors()[cause], prior.causes[cause], 0.02);
  }
  const std::vector<Evidence> lacks = {{NodeId::Feature(3), State::kAbsent}};
  const double expected =
      GetParam() == Likelihood::kSoftmax
          ? prior.features[3]
          : -std::expm1(oracle_.Enumerate({.evidence = lacks, .unlisted = State::kUnobserved})
                            .log_evidence);
  EXPECT_NEAR(with_feature / kRows, expected, 0.02);
}

TEST_P(SbnModelTest, ExtremeRowsAndWeightsGiveFiniteAnswers) {
  const std::vector<FeatureId> features = {0, 7};
  for (const float count : {1e6F, 3e38F}) {
    rows_.Add({.features = features, .counts = std::vector<float>{count, 1e-30}});
  }
  for (const double limit : {12.0, 1e4}) {
    for (Network::Edge& edge : oracle_.network.edges)
      edge.value = std::copysign(limit, *edge.value);
    const auto learner = Import(OptionsFor(GetParam()), oracle_.network);
    Train(*learner, rows_, 3);
    const auto model = learner->Snapshot();
    for (const Method method : {Method::kExact, Method::kSampling, Method::kVariational}) {
      ASSERT_OK_AND_ASSIGN(const auto posteriors,
                           model->Infer(rows_, {method, 40, true, true, 3}, {}));
      for (const Posterior& posterior : posteriors) {
        EXPECT_TRUE(std::isfinite(*posterior.anomaly + posterior.standard_error +
                                  posterior.predictions[0].weight));
        for (const float chance : posterior.probabilities) EXPECT_TRUE(chance >= 0 && chance <= 1);
      }
    }
    ASSERT_OK_AND_ASSIGN(const Scores scores,
                         model->Score(rows_, rows_, {Estimator::kHeldOut}, {}));
    for (const RowScore& score : scores.rows) EXPECT_TRUE(std::isfinite(score.log_likelihood));
  }
}

INSTANTIATE_TEST_SUITE_P(Likelihoods, SbnModelTest, testing::ValuesIn(kLikelihoods));

// Adding a constant to all of a cause's weights changes no softmax, but makes each flip scale the
// partition. Wide layers drift that way in training, which diverges if rounding errors scale too.
TEST(SoftmaxSamplingTest, ManyFlipsThatScaleThePartitionLeaveThePosteriorAsItIs) {
  Network network = RandomSbn(21, {200}, 0.1, 3);
  const Options softmax = {.likelihood = Likelihood::kSoftmax};
  const auto plain = Import(softmax, network)->Snapshot();
  for (Network::Edge& edge : network.edges) *edge.value -= 3;
  const auto shifted = Import(softmax, network)->Snapshot();

  const RowBatch rows = Draw(*plain, 2, 1);
  const InferOptions options = {.method = Method::kSampling, .effort = 1000, .predictions = 1};
  ASSERT_OK_AND_ASSIGN(const auto expected, plain->Infer(rows, options, {}));
  ASSERT_OK_AND_ASSIGN(const auto found, shifted->Infer(rows, options, {}));
  for (size_t row = 0; row < rows.size(); ++row) {
    for (CauseId cause = 0; cause < plain->num_causes(); ++cause) {
      ASSERT_NEAR(found[row].probabilities[cause], expected[row].probabilities[cause], 0.02);
    }
    EXPECT_NEAR(found[row].predictions[0].weight, expected[row].predictions[0].weight, 0.02);
  }
}

TEST(AnnealingTest, ForwardAndBackwardRunsBracketTheTruthAndCloseIn) {
  const SbnOracle oracle = {RandomSbn(24, {6, 2}, 2, 5)};
  const NetworkEdit edit = AsEdit(oracle.network);
  Parameters parameters = Parameters::OfFeatures({}, 24);
  ApplyEdit(edit, CheckEdit({}, edit).value(), 0, parameters);
  FlipTables tables;
  FillTables(parameters, {}, tables);
  const WorkContext work;
  Reasoner reasoner(parameters, tables, work);

  constexpr size_t kRows = 400;
  const auto model = Import({}, oracle.network)->Snapshot();
  const RowBatch truths = model->Sample({.seed = 4, .rows = kRows}, {}).value();
  const RowBatch rows = Draw(*model, kRows, 4);
  const double truth = oracle.LogLikelihood(rows) / kRows;
  const auto mean_estimate = [&](int steps, bool backwards) {
    double total = 0;
    for (size_t index = 0; index < kRows; ++index) {
      const Row row = rows[index];
      const std::span<Chain> chain = reasoner.Start({&row, 1}, 1);
      double estimate = 0;
      backwards ? AnnealBackwards(chain, RowSpan(truths).subspan(index, 1), steps, {&estimate, 1})
                : Anneal(chain, steps, work, {&estimate, 1});
      total += estimate;
    }
    return total / kRows;
  };
  EXPECT_LT(mean_estimate(10, false), truth - 0.3);
  EXPECT_GT(mean_estimate(10, true), truth + 0.3);
  EXPECT_NEAR(mean_estimate(400, false), truth, 0.15);
  EXPECT_NEAR(mean_estimate(400, true), truth, 0.15);
}

// Causes 0 and 1 turn on features {0, 1} and {2, 3}; 2 copies 1; 3 does nothing; 4 turns on 0.
std::shared_ptr<const Model> ReadableModel() {
  Network network = {std::vector<Network::Node>(5, {-4.0}), std::vector<Network::Node>(5, {-2.0})};
  for (const auto& [cause, feature] : {std::pair{0, 0}, {0, 1}, {1, 2}, {1, 3}, {2, 2}, {2, 3}}) {
    network.edges.push_back(
        {static_cast<CauseId>(cause), NodeId::Feature(feature), 6.0 - feature % 2});
  }
  network.edges.push_back({4, NodeId::Cause(0), 4.0});
  return Import({}, network)->Snapshot();
}

TEST(SbnQueriesTest, DescribesCausesAndNeighbours) {
  const auto model = ReadableModel();
  ASSERT_OK_AND_ASSIGN(const auto causes, model->Describe(0, 5, 3, {}));
  for (const CauseId cause : {0, 4}) {
    ASSERT_EQ(causes[cause].top_features.size(), 2);
    EXPECT_EQ(causes[cause].top_features[0].feature, 0);
    EXPECT_EQ(causes[cause].top_features[1].feature, 1);
  }
  EXPECT_EQ(causes[4].layer, 2);
  EXPECT_EQ(causes[4].children.at(0).cause, 0);
  EXPECT_EQ(causes[1].duplicate_of, std::nullopt);
  EXPECT_EQ(causes[2].duplicate_of, 1);
  EXPECT_FALSE(causes[2].dead);
  EXPECT_TRUE(causes[3].dead);
  EXPECT_EQ(model->Neighbours(2, 1).at(0).feature, 3);
  EXPECT_EQ(model->num_edges(), 7);
}

TEST(SbnQueriesTest, ExplainsFeaturesAndRecognisesWithoutTraining) {
  RowBatch rows;
  rows.Add(std::vector<FeatureId>{0, 1, 4});
  for (const Method method : {Method::kExact, Method::kVariational}) {
    ASSERT_OK_AND_ASSIGN(const auto answers,
                         ReadableModel()->Infer(rows, {.method = method, .explain = true}, {}));
    const Posterior& posterior = answers[0];
    EXPECT_EQ(posterior.method, method);
    EXPECT_GT(posterior.probabilities[0], 0.9);
    EXPECT_LT(posterior.probabilities[1], 0.1);
    ASSERT_EQ(posterior.explanations.size(), 2);
    EXPECT_EQ(posterior.explanations[0].features.size(), 2);
    EXPECT_GT(posterior.explanations[0].features[1].weight, 0.9);
    EXPECT_EQ(posterior.explanations[1].cause, 4);
    ASSERT_EQ(posterior.unexplained.size(), 1);
    EXPECT_EQ(posterior.unexplained[0].feature, 4);
  }
}

TEST(SbnQueriesTest, LargeModelsSampleWithAnErrorThatShrinksAndCanBeCancelled) {
  const auto model = Import({}, RandomSbn(20, {40}, 0.5, 1))->Snapshot();
  const RowBatch rows = Draw(*model, 1, 0);
  const Posterior quick = model->Infer(rows, {.effort = 32}, {}).value()[0];
  const Posterior slow = model->Infer(rows, {.effort = 3200}, {}).value()[0];
  EXPECT_EQ(slow.method, Method::kSampling);
  EXPECT_TRUE(slow.converged);
  EXPECT_EQ(model->Infer(rows, {.effort = 1}, {}).value()[0].method, Method::kVariational);
  EXPECT_LT(slow.standard_error, quick.standard_error / 4);
  EXPECT_EQ(model->Score(rows, {}, {}, {}).value().estimator, Estimator::kAis);
  EXPECT_TRUE(FailsWith(model->Infer(rows, {.method = Method::kExact}, {}).value()[0].status,
                        absl::StatusCode::kResourceExhausted, "40 causes"));
  int polls = 0;
  const WorkContext work = {.is_cancelled = [&] { return ++polls > 5; }};
  EXPECT_TRUE(
      FailsWith(model->Infer(rows, {.effort = 1 << 30}, work), absl::StatusCode::kCancelled, ""));
}

}  // namespace
}  // namespace beliefnet::sbn
