// With every cause given, the samples are the rows themselves, so the sampled objective is the
// oracle's log-likelihood and each unit's M-step is a logistic regression.

#include <gtest/gtest.h>

#include <cmath>

#include "core/sbn/e_step.h"
#include "core/sbn/polya_gamma_step.h"
#include "core/sbn/wiring.h"
#include "tests/core/sbn/sbn_testing.h"

namespace beliefnet::sbn {
namespace {

using reference::RandomSbn;
using reference::SbnOracle;

constexpr double kStrength = 4;
constexpr Schedule kBatch = {.full_batch = true};

class PolyaGammaTest : public testing::TestWithParam<std::tuple<Likelihood, Prior>> {
 protected:
  PolyaGammaTest() {
    options_.m_step = MStep::kPolyaGamma;
    options_.samples = 1;
    options_.prior = prior_;
    if (prior_ != Prior::kNone) options_.prior_strength = kStrength;
  }

  double Objective(const SbnOracle& oracle) const {
    double objective = oracle.LogLikelihood(rows_);
    for (const Network::Edge& edge : oracle.network.edges) {
      if (prior_ == Prior::kLaplace) objective -= kStrength * std::abs(*edge.value);
      if (prior_ == Prior::kGaussian) objective -= kStrength * *edge.value * *edge.value / 2;
    }
    return objective;
  }

  const Likelihood likelihood_ = std::get<0>(GetParam());
  const Prior prior_ = std::get<1>(GetParam());
  Options options_ = OptionsFor(likelihood_);
  const Network start_ = RandomSbn(6, {3, 2}, 1, 8);
  const RowBatch rows_ =
      Draw(*Import(options_, RandomSbn(6, {3, 2}, 0.7, 1))->Snapshot(), 300, 1, true);
};

TEST_P(PolyaGammaTest, NeverLowersTheObjectiveAndEndsAtItsOptimum) {
  const auto learner = Import(options_, start_);
  double objective = Objective(OracleOf(*learner, likelihood_));
  for (int step = 0; step < 400; ++step) {
    Step(*learner, rows_, kBatch);
    if (step >= 30) continue;
    const double next = Objective(OracleOf(*learner, likelihood_));
    EXPECT_GE(next, objective - 1e-4) << "step " << step;
    objective = next;
  }

  // The objective is concave, so its optimum is where no move of one value raises it.
  SbnOracle oracle = OracleOf(*learner, likelihood_);
  objective = Objective(oracle);
  const auto expect_no_rise = [&](std::optional<double>& value) {
    const double best = *value;
    for (const double move : {-1e-3, 1e-3}) {
      value = best + move;
      EXPECT_LT((Objective(oracle) - objective) / std::abs(move), 0.02);
    }
    value = best;
  };
  for (Network::Edge& edge : oracle.network.edges) expect_no_rise(edge.value);
  for (Network::Node& node : oracle.network.features) expect_no_rise(node.value);
  for (Network::Node& node : oracle.network.causes) expect_no_rise(node.value);
  EXPECT_EQ(learner->num_edges() < start_.edges.size(), prior_ == Prior::kLaplace);
}

TEST_P(PolyaGammaTest, InnerIterationsAreStepsOnTheSameSamples) {
  const auto outer = Import(options_, start_);
  for (int step = 0; step < 3; ++step) Step(*outer, rows_, kBatch);
  options_.inner_iterations = 3;
  const auto inner = Import(options_, start_);
  Step(*inner, rows_, kBatch);
  EXPECT_NEAR(Objective(OracleOf(*inner, likelihood_)), Objective(OracleOf(*outer, likelihood_)),
              1e-3);
}

TEST_P(PolyaGammaTest, TheOnlineFormWithAStepOfOneIsTheBatchForm) {
  const auto batch = Import(options_, start_);
  const Recipe recipe = Resolve(options_).value();
  const NetworkEdit edit = AsEdit(start_);
  Parameters parameters = Parameters::OfFeatures(recipe, start_.features.size());
  ApplyEdit(edit, CheckEdit({}, edit).value(), 0, parameters);
  PolyaGammaStep online;
  for (int step = 0; step < 3; ++step) {
    Step(*batch, rows_, kBatch);
    FlipTables tables;
    FillTables(parameters, {}, tables);
    SampleSums sums;
    RunEStep(recipe, parameters, tables, rows_, 0, 0, {}, sums);
    StepPlan plan =
        PlanStep(recipe, parameters.depth(), {}, rows_.size(), {.dataset_rows = rows_.size()});
    plan.blend = 1;
    online.Take(plan, sums, /*last=*/true, {}, parameters);
  }
  Network network_after = NodesOf(parameters);
  network_after.edges = EdgesOf(parameters);
  EXPECT_NEAR(Objective({network_after, likelihood_, kDispersion}),
              Objective(OracleOf(*batch, likelihood_)), 1e-4);
}

INSTANTIATE_TEST_SUITE_P(
    Priors, PolyaGammaTest,
    testing::Combine(testing::Values(Likelihood::kBernoulli, Likelihood::kNegativeBinomial),
                     testing::Values(Prior::kNone, Prior::kLaplace, Prior::kGaussian)));

// A lone bias is small enough to follow by hand: b = eta / X, of running means that start at zero.
TEST(OnlinePolyaGammaTest, BlendsTheStatisticsAsThePaperDoes) {
  const Network network = {.features = {{0.3}}, .causes = {{0.0}}};
  const auto learner = Import({.m_step = MStep::kPolyaGamma}, network);
  double bias = 0.3;
  double x = 0;
  double eta = 0;
  for (size_t step = 0; step < 5; ++step) {
    RowBatch rows;
    const size_t present = learner->step_rows() / (step + 3);
    while (rows.size() < learner->step_rows()) {
      rows.Add(std::vector<FeatureId>(rows.size() < present ? 1 : 0));
    }
    Step(*learner, rows);
    const double gamma = std::pow(step + 2, -0.501);
    x = std::lerp(x, std::tanh(bias / 2) / (2 * bias), gamma);
    eta = std::lerp(eta, static_cast<double>(present) / rows.size() - 0.5, gamma);
    bias = eta / x;
    EXPECT_NEAR(*learner->Snapshot()->ToNetwork().features[0].value, bias, 1e-4);
  }
}

}  // namespace
}  // namespace beliefnet::sbn
