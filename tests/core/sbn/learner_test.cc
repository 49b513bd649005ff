#include <gtest/gtest.h>

#include <cmath>

#include "core/data/node_error.h"
#include "core/sbn/dispersion.h"
#include "core/sbn/starting_values.h"
#include "tests/core/gaps.h"
#include "tests/core/sbn/sbn_testing.h"
#include "tests/status_matchers.h"

namespace beliefnet::sbn {
namespace {

using absl::StatusCode;
using reference::RandomSbn;
using reference::SbnOracle;

const Options kMethods[] = {{},
                            {.likelihood = Likelihood::kSoftmax},
                            OptionsFor(Likelihood::kNegativeBinomial),
                            {.m_step = MStep::kGradient},
                            {.samples = 2, .m_step = MStep::kPolyaGamma, .inner_iterations = 2},
                            {.likelihood = Likelihood::kNegativeBinomial,
                             .dispersion = kDispersion,
                             .samples = 2,
                             .m_step = MStep::kPolyaGamma,
                             .prior = Prior::kNone},
                            {.e_step = EStep::kRecognition,
                             .samples = 4,
                             .m_step = MStep::kPolyaGamma,
                             .prior = Prior::kLaplace},
                            {.e_step = EStep::kRecognition, .samples = 1, .prior = Prior::kNone}};

void ExpectSameValues(const Learner& a, const Learner& b, double tolerance) {
  const Network first = a.Snapshot()->ToNetwork();
  const Network second = b.Snapshot()->ToNetwork();
  ASSERT_EQ(first.edges.size(), second.edges.size());
  for (size_t edge = 0; edge < first.edges.size(); ++edge) {
    ASSERT_NEAR(*first.edges[edge].value, *second.edges[edge].value, tolerance);
  }
}

class SbnLearnerTest : public testing::TestWithParam<size_t> {
 protected:
  static constexpr size_t kFeatures = 20;

  std::unique_ptr<Learner> NewLearner(std::vector<size_t> layers) const {
    return Build(options_, {.seed = 1, .num_features = kFeatures, .layers = layers}, rows_);
  }

  const Options options_ = kMethods[GetParam()];
  SbnOracle planted_ = {RandomSbn(kFeatures, {3}, 1.6, 2), options_.likelihood, kDispersion};
  std::shared_ptr<const Model> source_ =
      Import(OptionsFor(options_.likelihood), planted_.network)->Snapshot();
  RowBatch rows_ = Draw(*source_, 2000, 1);
};

TEST_P(SbnLearnerTest, ComesCloseToAPlantedModel) {
  const RowBatch test_rows = Draw(*source_, 300, 2);
  const auto learner = NewLearner({6});
  const double start = OracleOf(*learner, options_.likelihood).LogLikelihood(test_rows);
  Train(*learner, rows_, options_.e_step == EStep::kRecognition ? 150 : 80);
  const double end = OracleOf(*learner, options_.likelihood).LogLikelihood(test_rows);
  EXPECT_GT((end - start) / (planted_.LogLikelihood(test_rows) - start), 0.85);
}

TEST_P(SbnLearnerTest, IsTheSameAtAnyThreadCountAndAcrossASave) {
  ThreadPool pool(3);
  const auto family = MakeFamily(options_).value();
  const auto plain = NewLearner({35, 18});
  auto restarted = NewLearner({35, 18});
  const auto reused = plain->NewStatistics();
  for (size_t step = 0; step < 4; ++step) {
    const RowSpan rows = RowSpan(rows_).subspan(300 * step, step == 2 ? 1 : 300);
    auto statistics = restarted->NewStatistics();
    reused->Clear();
    plain->Expect(rows, 0, {}, *reused);
    restarted->Expect(rows, 0, {&pool}, *statistics);
    const std::vector<FeatureId> admitted = {3, static_cast<FeatureId>(kFeatures + step)};
    plain->AdmitFeatures(admitted);
    restarted->AdmitFeatures(admitted);

    const std::string bytes = Saved(*restarted) + Saved(*statistics);
    ByteReader in(bytes);
    ASSERT_OK_AND_ASSIGN(restarted, family->Load(in));
    ASSERT_OK_AND_ASSIGN(statistics, restarted->LoadStatistics(in));
    ASSERT_TRUE(Saved(*reused) == Saved(*statistics));
    EXPECT_TRUE(plain->Maximize(*reused, {}, {}));
    EXPECT_TRUE(restarted->Maximize(*statistics, {}, {&pool}));
    ASSERT_TRUE(Saved(*plain) == Saved(*restarted)) << "step " << step;
  }
}

TEST_P(SbnLearnerTest, StatisticsOfPartsAddUpToThoseOfTheWhole) {
  const auto whole = NewLearner({6, 3});
  const auto parts = NewLearner({6, 3});
  Train(*whole, rows_, 1);
  Train(*parts, rows_, 1);
  Step(*whole, RowSpan(rows_).subspan(0, 700));
  const auto total = parts->NewStatistics();
  for (const auto& [first, size] : {std::pair{0, 13}, {13, 0}, {13, 687}}) {
    const auto part = parts->NewStatistics();
    parts->Expect(RowSpan(rows_).subspan(first, size), first, {}, *part);
    total->Add(*part);
  }
  EXPECT_EQ(total->rows(), 700);
  parts->Maximize(*total, {}, {});
  ExpectSameValues(*whole, *parts, 1e-4);
}

TEST_P(SbnLearnerTest, DegenerateDataLeavesALoadableModel) {
  // A single row, then constant features, then empty rows and a huge count; and no features at all.
  RowBatch rows;
  for (int copy = 0; copy < 100; ++copy) rows.Add(std::vector<FeatureId>{0});
  RowBatch odd;
  odd.Add(Row{});
  odd.Add({.features = std::vector<FeatureId>{1}, .counts = std::vector<float>{1e6}});
  const auto learner = Build(options_, {.num_features = 3}, rows);
  Step(*learner, RowSpan(rows).subspan(0, 1));
  Train(*learner, rows, 20);
  Train(*learner, odd, 20);
  const auto featureless = Build(options_, {});
  Train(*featureless, RowSpan(odd).subspan(0, 1), 2);
  for (const Learner* trained : {learner.get(), featureless.get()}) {
    const std::string bytes = Saved(*trained);
    ByteReader in(bytes);
    EXPECT_OK(MakeFamily(options_).value()->Load(in));
    const auto scores = trained->Snapshot()->Score(RowSpan(odd).subspan(0, 1), {}, {}, {});
    EXPECT_TRUE(std::isfinite(scores.value().rows[0].log_likelihood));
  }
}

TEST_P(SbnLearnerTest, DamagedBytesAreRefusedOrHarmless) {
  const auto family = MakeFamily(options_).value();
  const auto learner = NewLearner({2, 1});
  const RowSpan rows = RowSpan(rows_).subspan(0, 2);
  Step(*learner, rows);
  const auto statistics = learner->NewStatistics();
  learner->Expect(rows, 0, {}, *statistics);
  const std::string good = Saved(*learner) + Saved(*statistics);
  Random random(1);
  for (int trial = 0; trial < 400; ++trial) {
    std::string bytes = good;
    const bool cut = trial % 8 == 0;
    if (cut) {
      bytes.resize(random.Below(bytes.size()));
    } else {
      bytes[random.Below(bytes.size())] = static_cast<char>(random.Bits());
    }
    ByteReader in(bytes);
    const auto loaded = family->Load(in);
    if (!loaded.ok()) continue;
    const auto pending = (*loaded)->LoadStatistics(in);
    if (!pending.ok()) continue;
    ASSERT_FALSE(cut);
    (*loaded)->Maximize(**pending, {}, {});
    Step(**loaded, rows);
    const std::string again = Saved(**loaded);
    ByteReader second(again);
    ASSERT_OK(family->Load(second));
  }
}

TEST_P(SbnLearnerTest, KeepsMissingEdgesAndLockedValues) {
  Network network = RandomSbn(kFeatures, {3, 2}, 1, 4);
  network.edges.erase(network.edges.begin() + 8, network.edges.begin() + 15);
  network.edges[9] = {network.edges[9].parent, network.edges[9].child, 1.5, true};
  network.features[2] = {-0.25, true};
  const auto learner = Import(options_, network);
  Train(*learner, rows_, 1);
  const Network trained = learner->Snapshot()->ToNetwork();
  ASSERT_EQ(trained.edges.size(), network.edges.size());
  for (size_t index = 0; index < network.edges.size(); ++index) {
    const Network::Edge& edge = trained.edges[index];
    EXPECT_EQ(edge.child, network.edges[index].child);
    EXPECT_EQ(edge.locked, index == 9);
    EXPECT_EQ(*edge.value == static_cast<float>(*network.edges[index].value), index == 9);
  }
  EXPECT_EQ(trained.features[2].value, -0.25);
  EXPECT_LE(learner->num_edges(), network.edges.size());
}

INSTANTIATE_TEST_SUITE_P(Methods, SbnLearnerTest, testing::Range<size_t>(0, std::size(kMethods)));

// Each row has one of the patterns, or none.
RowBatch PatternRows(const std::vector<std::vector<FeatureId>>& patterns, size_t count) {
  RowBatch rows;
  Random random(3);
  while (rows.size() < count) {
    const size_t pattern = random.Below(patterns.size() + 1);
    rows.Add(pattern < patterns.size() ? patterns[pattern] : std::vector<FeatureId>{});
  }
  return rows;
}

FeatureId Predicted(const Learner& learner, const std::vector<FeatureId>& present) {
  RowBatch rows;
  rows.Add({.features = present,
            .unlisted = learner.Snapshot()->models_counts() ? State::kAbsent : State::kUnobserved});
  return learner.Snapshot()->Infer(rows, {.predictions = 1}, {}).value()[0].predictions[0].feature;
}

TEST(SbnStreamTest, LearnsANewTokenLateInAnEndlessStream) {
  for (const Likelihood likelihood : kLikelihoods) {
    const RowBatch early = PatternRows({{0, 1, 2}, {3, 4, 5}}, 256);
    const RowBatch late = PatternRows({{0, 1, 2}, {3, 4, 5, 6}}, 256);
    const auto learner = Build(OptionsFor(likelihood), {.num_features = 6, .layers = {6}}, early);
    for (int batch = 0; batch < 400; ++batch) Step(*learner, early);
    learner->AdmitFeatures(std::vector<FeatureId>{6});
    for (int batch = 0; batch < 400; ++batch) Step(*learner, late);
    EXPECT_EQ(Predicted(*learner, {3, 4, 5}), 6);
    EXPECT_EQ(Predicted(*learner, {0, 1}), 2);
  }
}

TEST(SbnStreamTest, ASeededCauseGathersTheFeaturesThatGoWithItsSeeds) {
  const RowBatch rows = PatternRows({{0, 1, 2}, {3, 4, 5}}, 1000);
  const auto learner =
      Build({}, {.num_features = 6, .layers = {2}, .seed_features = {{4}, {1}}}, rows);
  Train(*learner, rows, 20);
  const auto causes = learner->Snapshot()->Describe(0, 2, 3, {}).value();
  for (CauseId cause = 0; cause < 2; ++cause) {
    ASSERT_EQ(causes[cause].top_features.size(), 3);
    for (const WeightedFeature top : causes[cause].top_features)
      EXPECT_EQ(top.feature / 3, 1 - cause);
  }
}

TEST(SbnStreamTest, TheFittedPriorCurbsOverfittingOnFewRows) {
  const auto source = Import({}, RandomSbn(60, {3}, 1, 2))->Snapshot();
  const RowBatch rows = Draw(*source, 100, 1);
  const RowBatch test_rows = Draw(*source, 100, 2);
  const auto test_score = [&](const Options& options) {
    const auto learner = Build(options, {.num_features = 60, .layers = {8}}, rows);
    Train(*learner, rows, 1000);
    return OracleOf(*learner, Likelihood::kBernoulli).LogLikelihood(test_rows) / 100;
  };
  EXPECT_GT(test_score({}), test_score({.prior = Prior::kNone}) + 2);
}

TEST(SbnStreamTest, BoldStepsOnManyRowsComeCloseToADeepPlantedModel) {
  const SbnOracle planted = {RandomSbn(20, {4, 2}, 1.6, 2)};
  const auto source = Import({}, planted.network)->Snapshot();
  const RowBatch rows = Draw(*source, 40000, 1);
  const RowBatch test_rows = Draw(*source, 100, 2);
  const auto learner = Build({}, {.num_features = 20, .layers = {7, 2}}, rows);
  const double start = OracleOf(*learner, Likelihood::kBernoulli).LogLikelihood(test_rows);
  Train(*learner, rows, 3);
  const double end = OracleOf(*learner, Likelihood::kBernoulli).LogLikelihood(test_rows);
  EXPECT_GT((end - start) / (planted.LogLikelihood(test_rows) - start), 0.9);
}

TEST(SbnStreamTest, ChoosesALargeDispersionForPoissonCountsGivenEnoughRows) {
  Network network = RandomSbn(30, {3}, 1, 2);
  for (Network::Node& feature : network.features) *feature.value -= std::log(50);
  const Options poisson = {.likelihood = Likelihood::kNegativeBinomial, .dispersion = 50};
  const RowBatch rows = Draw(*Import(poisson, network)->Snapshot(), 2000, 1);
  EXPECT_GT(ChooseDispersion({.num_features = 30}, rows, {}), 1);
  EXPECT_EQ(ChooseDispersion({.num_features = 30}, RowSpan(rows).subspan(0, 20), {}), 1);

  RowBatch spelt_out;
  for (size_t i = 0; i < rows.size(); ++i) {
    std::vector<Evidence> zeros;
    for (FeatureId id = 0; id < 30; ++id) {
      if (std::ranges::count(rows[i].features, id) > 0) continue;
      zeros.push_back({NodeId::Feature(id), State::kAbsent});
    }
    spelt_out.Add({rows[i].features, rows[i].counts, zeros, State::kUnobserved});
  }
  EXPECT_GT(ChooseDispersion({.num_features = 30}, spelt_out, {}), 1);
}

TEST(SbnStreamTest, TheFittedPriorLetsWeightsGrowWhenMostCellsAreMissing) {
  constexpr FeatureId kFeatures = 40;
  constexpr CauseId kCauses = 5;
  SbnOracle planted;
  planted.network.features.assign(kFeatures, {-4.0});
  planted.network.causes.assign(kCauses, {-2.0});
  for (FeatureId feature = 0; feature < kFeatures; ++feature) {
    planted.network.edges.push_back({feature % kCauses, NodeId::Feature(feature), 4.5});
  }
  const auto source = Import({}, planted.network)->Snapshot();
  RowBatch rows = WithGaps(Draw(*source, 4000, 1), kFeatures, 0.8, State::kUnobserved);
  // Some complete rows share a step with the others.
  rows.Append(Draw(*source, 20, 3));
  const RowBatch test_rows = Draw(*source, 200, 2);
  const auto learner = Build({}, {.seed = 1, .num_features = kFeatures, .layers = {7}}, rows);
  const double start = OracleOf(*learner, Likelihood::kBernoulli).LogLikelihood(test_rows);
  Train(*learner, rows, 50);
  const double end = OracleOf(*learner, Likelihood::kBernoulli).LogLikelihood(test_rows);
  EXPECT_GT((end - start) / (planted.LogLikelihood(test_rows) - start), 0.6);
}

TEST(SbnStreamTest, ReportsTheDispersionThatRestoresAnExportedModel) {
  Network network = RandomSbn(30, {3}, 1, 2);
  const Options bursty = {.likelihood = Likelihood::kNegativeBinomial, .dispersion = 0.05};
  const RowBatch rows = Draw(*Import(bursty, network)->Snapshot(), 400, 1);
  const auto family = MakeFamily({.likelihood = Likelihood::kNegativeBinomial}).value();
  const auto built = family->Build({.num_features = 30, .layers = {3}}, rows, {}).value();
  const std::string bytes = Saved(*built);
  ByteReader in(bytes);
  const auto loaded = family->Load(in).value();
  EXPECT_EQ(loaded->dispersion(), ChooseDispersion({.num_features = 30}, rows, {}));
  EXPECT_EQ(Import({}, network)->dispersion(), std::nullopt);

  const auto copy =
      Import({.likelihood = Likelihood::kNegativeBinomial, .dispersion = loaded->dispersion()},
             loaded->Snapshot()->ToNetwork());
  const auto score = [&](const Learner& learner) {
    return learner.Snapshot()->Score(rows, {}, {Estimator::kExact}, {})->rows[0].log_likelihood;
  };
  EXPECT_EQ(score(*copy), score(*loaded));
}

TEST(SbnEditTest, AnEditKeepsWhatItDoesNotMention) {
  SbnOracle oracle = {RandomSbn(8, {3}, 1, 2)};
  const auto learner = Import({}, oracle.network);
  const RowBatch rows = Draw(*learner->Snapshot(), 20, 1);
  const auto statistics = learner->NewStatistics();
  learner->Expect(rows, 0, {}, *statistics);
  statistics->Clear();

  const std::string before = Saved(*learner);
  EXPECT_TRUE(FailsWith(learner->Edit({.set_edges = {{0, NodeId::Cause(1), 1.0}}}),
                        StatusCode::kInvalidArgument, "from cause 0 to cause 1"));
  const absl::Status skips = learner->Edit({.set_edges = {{2, NodeId::Cause(1), 1.0}}});
  const auto letter = [](NodeId node) {
    return std::string(1, static_cast<char>('a' + node.index));
  };
  EXPECT_TRUE(FailsWith(WithNodeNames(skips, letter), StatusCode::kInvalidArgument, "from c to b"));
  EXPECT_TRUE(Saved(*learner) == before);

  const NetworkEdit edit = {
      .added_causes = 2,
      .set_nodes = {{NodeId::Cause(3), {0.5}}, {NodeId::Cause(4), {-1.0}}},
      .set_edges = {{3, NodeId::Cause(1), 2.0}, {4, NodeId::Feature(6), -3.0}},
      .removed_edges = {oracle.network.edges.back()}};
  ASSERT_OK(learner->Edit(edit));
  oracle.network.edges.pop_back();
  oracle.network.edges.insert(oracle.network.edges.end(), edit.set_edges.begin(),
                              edit.set_edges.end());
  oracle.network.causes.insert(oracle.network.causes.end(), {{0.5}, {-1.0}});
  EXPECT_NEAR(OracleOf(*learner, Likelihood::kBernoulli).LogLikelihood(rows),
              oracle.LogLikelihood(rows), 1e-4);
  EXPECT_EQ(learner->Snapshot()->Layer(3), 2);
  learner->Expect(rows, 0, {}, *statistics);
  EXPECT_TRUE(learner->Maximize(*statistics, {}, {}));
  EXPECT_EQ(learner->num_edges(), oracle.network.edges.size());
}

TEST(SbnFamilyTest, OnlyANarrowInputGetsMoreCausesThanFeatures) {
  EXPECT_EQ(DefaultLayers(6, 4096), (std::vector<size_t>{12}));
  EXPECT_EQ(DefaultLayers(20, 4096), (std::vector<size_t>{32, 16, 8}));
  EXPECT_EQ(DefaultLayers(60, 4096), (std::vector<size_t>{60, 30, 15}));
}

TEST(SbnFamilyTest, RefusesBadOptionsAndBlueprintsByName) {
  const auto invalid = [](const auto& result, const std::string& text) {
    return FailsWith(result, StatusCode::kInvalidArgument, text);
  };
  EXPECT_TRUE(invalid(MakeFamily({.samples = 0}), "sbn.samples is 0 but must be from 1 to 256"));
  EXPECT_TRUE(invalid(MakeFamily({.learning_rate = NAN}), "sbn.learning_rate is nan"));
  EXPECT_OK(MakeFamily({.prior_strength = 2}));
  EXPECT_TRUE(invalid(MakeFamily({.prior = Prior::kNone, .prior_strength = 2}), "applies only"));
  EXPECT_TRUE(invalid(MakeFamily({.dispersion = 1}), "negative binomial"));
  EXPECT_TRUE(invalid(
      MakeFamily({.likelihood = Likelihood::kSoftmax, .m_step = MStep::kPolyaGamma}), "softmax"));

  const auto family = MakeFamily({}).value();
  EXPECT_TRUE(invalid(family->Check({.num_features = 4, .layers = {3, 0}}), "[3,0]"));
  EXPECT_TRUE(
      invalid(family->Check({.layers = {1}, .seed_features = {{0}, {1}}}), "2 seeded causes"));
  Network network = RandomSbn(4, {2, 1}, 1, 1);
  network.edges.push_back({0, NodeId::Feature(1), 1.0});
  EXPECT_TRUE(
      invalid(family->Check({.num_features = 4, .network = network}), "one layer to the next"));
  network.edges.pop_back();
  network.edges[0].value = 1e5;
  EXPECT_TRUE(invalid(family->Check({.num_features = 4, .network = network}), "is 100000"));

  const Blueprint mnist = {.num_features = 784, .layers = {200}, .max_bytes = 64 << 20};
  EXPECT_OK(family->Check(mnist));
  EXPECT_TRUE(FailsWith(MakeFamily({.m_step = MStep::kPolyaGamma}).value()->Check(mnist),
                        StatusCode::kResourceExhausted, "a matrix for each unit"));
}

}  // namespace
}  // namespace beliefnet::sbn
