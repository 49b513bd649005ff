// Training on given graphs, and the learner's contract.

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <string>
#include <vector>

#include "core/base/random.h"
#include "core/base/thread_pool.h"
#include "tests/core/gaps.h"
#include "tests/core/noisy_or/helpers.h"
#include "tests/status_matchers.h"

namespace beliefnet::noisy_or {
namespace {

using reference::DrawRows;
using reference::PlantedPatterns;
using reference::Runs;
using reference::Train;
using reference::WithoutValues;

constexpr absl::StatusCode kInvalid = absl::StatusCode::kInvalidArgument;

Network FourTopics() { return PlantedPatterns(32, Runs(4, 8), 0.15, 0.6, 0.02); }

void ExpectValuesNear(const Network& learned, const Network& planted, double tolerance) {
  for (const Network::Edge& edge : planted.edges) {
    EXPECT_NEAR(EdgeValue(learned, edge.parent, edge.child).value(), *edge.value, tolerance);
  }
  for (size_t i = 0; i < planted.causes.size(); ++i) {
    EXPECT_NEAR(*learned.causes[i].value, *planted.causes[i].value, tolerance / 2);
  }
  for (size_t i = 0; i < planted.features.size(); ++i) {
    EXPECT_NEAR(*learned.features[i].value, *planted.features[i].value, tolerance / 4);
  }
}

TEST(Options, ErrorsNameTheFieldTheValueAndTheBound) {
  EXPECT_TRUE(FailsWith(MakeFamily({.ascent = {.rounds = 0}}), kInvalid,
                        "rounds is 0, but it must be from 1 to 1000"));
  EXPECT_TRUE(FailsWith(MakeFamily({.learning_rate = NAN}), kInvalid, "learning_rate is nan"));
  const auto family = MakeFamily({}).value();
  EXPECT_TRUE(FailsWith(family->Check({.layers = {1}, .seed_features = {{}, {}}}), kInvalid,
                        "2 seeded topics, but only 1"));
  EXPECT_TRUE(FailsWith(family->Check({.layers = {1'000'000}, .max_bytes = 1 << 20}),
                        absl::StatusCode::kResourceExhausted, "1048576 bytes"));
}

TEST(GivenGraph, AllStepsAndScopesRecoverTheWeights) {
  const Network planted = FourTopics();
  const RowBatch rows = DrawRows(planted, 8000, 1);
  for (const Options& options : {Options{}, Options{.may_propagate = false},
                                 Options{.ascent = {.scope = Scope::kFull}, .may_propagate = false},
                                 Options{.update = Update::kGradient},
                                 Options{.may_propagate = false, .update = Update::kGradient}}) {
    const auto learner = Import(WithoutValues(planted), options);
    Train(*learner, rows, 8);
    ExpectValuesNear(learner->Snapshot()->ToNetwork(), planted, 0.06);
  }
}

TEST(GivenGraph, MissingValuesDoNotBiasTheWeights) {
  const Network planted = FourTopics();
  const RowBatch whole = DrawRows(planted, 10000, 1);
  for (const State unlisted : {State::kAbsent, State::kUnobserved}) {
    for (const bool may_propagate : {false, true}) {
      const auto learner = Import(WithoutValues(planted), {.may_propagate = may_propagate});
      Train(*learner, WithGaps(whole, 32, 0.3, unlisted), 6);
      ExpectValuesNear(learner->Snapshot()->ToNetwork(), planted, 0.07);
    }
  }
}

// Without the evidence nothing tells these two causes apart.
TEST(GivenGraph, ConfirmedCausesAreLearnedAsConfirmed) {
  Network planted = PlantedPatterns(2, {{0, 1}, {0, 1}}, 0.3, 0.7, 0.05);
  planted.causes[1].value = 0.1;
  planted.edges[2].value = planted.edges[3].value = 0.2;
  const auto learner = Import(WithoutValues(planted));
  Train(*learner, DrawRows(planted, 20000, 1, true), 4);
  ExpectValuesNear(learner->Snapshot()->ToNetwork(), planted, 0.04);
}

TEST(GivenGraph, ValuesAreExactUntilTrainedAndForEverIfLocked) {
  Network network = FourTopics();
  network.features[0] = {0, true};
  network.features[1] = {1};
  network.causes[0] = {0.123456789012345678, true};
  network.edges[0].value = 1;
  network.edges[1].value = 0;
  network.edges[2].value = 1e-300;
  for (size_t i = 0; i < 3; ++i) network.edges[i].locked = true;
  const RowBatch rows = DrawRows(FourTopics(), 2000, 1);
  const auto learner = Import(network);
  ExpectValuesNear(learner->Snapshot()->ToNetwork(), network, 0);

  EXPECT_TRUE(std::isfinite(Step(*learner, rows)));
  Train(*learner, rows, 30);
  const Network trained = learner->Snapshot()->ToNetwork();
  for (size_t i = 0; i < 3; ++i) {
    EXPECT_EQ(trained.edges[i].value, network.edges[i].value);
    EXPECT_TRUE(trained.edges[i].locked);
  }
  EXPECT_EQ(trained.features[0].value, 0);
  EXPECT_EQ(trained.causes[0].value, network.causes[0].value);
  EXPECT_LT(*trained.features[1].value, 0.2);
}

TEST(GivenGraph, UnsetValuesGetDefaults) {
  const Network network = Import(WithoutValues(FourTopics()))->Snapshot()->ToNetwork();
  ExpectValuesNear(network, PlantedPatterns(32, Runs(4, 8), 0.05, 0.5, 0.01), 0);
}

TEST(GivenGraph, AnImpossibleRowHasNoScore) {
  Network network = PlantedPatterns(2, {{0}}, 0.5, 0.5, 0);
  RowBatch rows;
  rows.Add(std::vector<FeatureId>{0});
  rows.Add(std::vector<FeatureId>{1});
  ASSERT_OK_AND_ASSIGN(const Scores scores, Import(network)->Snapshot()->Score(rows, {}, {}, {}));
  EXPECT_EQ(scores.estimator, Estimator::kAis);
  EXPECT_NEAR(scores.rows[0].log_likelihood, std::log(0.25), 0.01);
  EXPECT_EQ(scores.rows[1].status.code(), kInvalid);
}

TEST(GivenGraph, ANodeWith500ParentsCosts500Edges) {
  const Network network =
      PlantedPatterns(1, std::vector<std::vector<FeatureId>>(500, {0}), 0.002, 0.5, 0.01);
  const auto learner = Import(network);
  EXPECT_TRUE(std::isfinite(Step(*learner, DrawRows(network, 100, 1))));
  EXPECT_EQ(learner->num_edges(), 500);
  EXPECT_LT(Bytes(*learner).size(), 500 * 64);
}

TEST(Edit, KeepsWhatWasLearned) {
  const auto learner = Import(WithoutValues(FourTopics()));
  Train(*learner, DrawRows(FourTopics(), 2000, 1), 3);
  const Network before = learner->Snapshot()->ToNetwork();
  const std::string saved = Bytes(*learner);
  EXPECT_TRUE(
      FailsWith(learner->Edit({.added_causes = 1, .set_edges = {{0, NodeId::Feature(9), 1.5}}}),
                kInvalid, "1.5"));
  EXPECT_EQ(Bytes(*learner), saved);

  ASSERT_OK(learner->Edit(
      {.added_causes = 1,
       .set_edges = {{4, NodeId::Cause(0), 0.25}, {1, NodeId::Feature(8), std::nullopt, true}},
       .removed_edges = {{0, NodeId::Feature(0)}}}));
  const Network after = learner->Snapshot()->ToNetwork();
  EXPECT_EQ(learner->Snapshot()->Layer(4), 2);
  EXPECT_EQ(EdgeValue(after, 4, NodeId::Cause(0)), 0.25);
  for (const auto& [parent, child, value, locked] : before.edges) {
    EXPECT_EQ(EdgeValue(after, parent, child), child.index == 0 ? std::nullopt : value);
  }
  Train(*learner, DrawRows(FourTopics(), 2000, 2), 1);
  const Network later = learner->Snapshot()->ToNetwork();
  EXPECT_EQ(EdgeValue(later, 1, NodeId::Feature(8)), EdgeValue(before, 1, NodeId::Feature(8)));
  EXPECT_NE(EdgeValue(later, 4, NodeId::Cause(0)), 0.25);
}

TEST(Learner, AnEvictedFeatureIsForgottenEvenWithStatisticsPending) {
  const auto learner = Import(FourTopics());
  const auto statistics = learner->NewStatistics();
  learner->Expect(DrawRows(FourTopics(), 200, 1), 0, {}, *statistics);
  learner->AdmitFeatures(std::vector<FeatureId>{3, 32});
  EXPECT_TRUE(learner->Maximize(*statistics, {}, {}));
  const Network network = learner->Snapshot()->ToNetwork();
  EXPECT_EQ(network.features.size(), 33);
  EXPECT_EQ(network.edges.size(), 31);
  EXPECT_EQ(EdgeValue(network, 0, NodeId::Feature(3)), std::nullopt);
}

TEST(Learner, IsTheSameAtAnyThreadCountAndAcrossARestart) {
  const RowBatch rows = DrawRows(SmallHierarchy(1), 6000, 1);
  const auto run = [&](int threads, bool restart) {
    ThreadPool pool(threads);
    const WorkContext work{&pool};
    auto learner =
        Build({.seed = 5, .num_features = 120}, RowSpan(rows).subspan(0, 1000), {}, work);
    for (size_t first = 0; first < rows.size(); first += 1000) {
      reference::Stream(*learner, RowSpan(rows).subspan(first, 1000), {}, work);
      if (!restart) continue;
      const std::string saved = Bytes(*learner);
      ByteReader in(saved);
      learner = MakeFamily({}).value()->Load(in).value();
    }
    EXPECT_GT(learner->num_edges(), 50);
    return Bytes(*learner);
  };
  const std::string one = run(1, false);
  EXPECT_TRUE(run(3, false) == one);
  EXPECT_TRUE(run(2, true) == one);
}

TEST(Learner, StatisticsFromSeveralMachinesAddUpToThoseOfOne) {
  // More rows than a sample of traces holds.
  const RowBatch rows = DrawRows(FourTopics(), 40000, 1);
  const auto learner = Build({.num_features = 32}, RowSpan(rows).subspan(0, 500));
  const auto whole = learner->NewStatistics();
  learner->Expect(rows, 0, {}, *whole);
  const auto sum = learner->NewStatistics();
  for (const auto& [first, size] : {std::pair(25001, 14999), {0, 7}, {7, 24994}}) {
    const auto part = learner->NewStatistics();
    learner->Expect(RowSpan(rows).subspan(first, size), first, {}, *part);
    const std::string sent = Bytes(*part);
    ByteReader in(sent);
    sum->Add(*learner->LoadStatistics(in).value());
  }
  EXPECT_EQ(sum->rows(), 40000);
  EXPECT_TRUE(Bytes(*sum) == Bytes(*whole));
}

TEST(Learner, WhatAStepTouchesDoesNotGrowWithTheVocabulary) {
  const RowBatch rows = DrawRows(FourTopics(), 256, 1);
  const auto statistics_bytes = [&](size_t features, size_t topics, const Options& options) {
    const auto learner =
        Import(PlantedPatterns(features, Runs(topics, 8), 0.15, 0.6, 0.02), options);
    const auto statistics = learner->NewStatistics();
    learner->Expect(rows, 0, {}, *statistics);
    return Bytes(*statistics).size();
  };
  EXPECT_EQ(statistics_bytes(32, 4, {}), statistics_bytes(3200, 4, {}));
  // Belief propagation touches every cause, but only while there are few.
  EXPECT_EQ(statistics_bytes(32, 4, {.may_propagate = false}), statistics_bytes(32000, 4000, {}));
}

TEST(Learner, AMillionTokenRowAndAnEmptyOneAreFinite) {
  std::vector<FeatureId> all(1'000'000);
  std::iota(all.begin(), all.end(), 0);
  const auto learner = Build({.num_features = 32}, DrawRows(FourTopics(), 500, 1));
  learner->AdmitFeatures(std::span(all).subspan(32));
  RowBatch rows;
  rows.Add(all);
  rows.Add(Row{});
  EXPECT_TRUE(std::isfinite(Step(*learner, rows)));
  const double elbo = MeanElbo(*learner, rows);
  EXPECT_TRUE(std::isfinite(elbo));
  EXPECT_LT(elbo, -1e6);
}

TEST(Learner, DamagedStateIsRefusedOrStillFinite) {
  const RowBatch rows = DrawRows(FourTopics(), 40, 1);
  const auto learner = Build({.num_features = 32, .seed_features = {{1, 2}}}, rows);
  ASSERT_OK(learner->Edit({.set_edges = {{0, NodeId::Feature(5), 0.5, true}}}));
  Step(*learner, RowSpan(rows).subspan(0, 10));
  const std::string saved = Bytes(*learner);
  const auto family = MakeFamily({}).value();
  Random random(1);
  int refused = 0;
  for (int trial = 0; trial < 1500; ++trial) {
    std::string damaged = saved;
    damaged[random.Below(saved.size())] = static_cast<char>(random.Bits());
    ByteReader in(damaged);
    const auto loaded = family->Load(in);
    refused += !loaded.ok();
    if (!loaded.ok()) continue;
    Step(**loaded, rows, {.dataset_rows = 40});
    ASSERT_TRUE(std::isfinite(MeanElbo(**loaded, RowSpan(rows).subspan(0, 3)))) << trial;
  }
  EXPECT_GT(refused, 300);
}

TEST(Model, DescribesCausesThroughTheirLayers) {
  // Cause 2 repeats cause 0, cause 3 has no children, and cause 4 is above causes 0 and 1.
  Network network = PlantedPatterns(6, {{0, 1, 2}, {3, 4}, {0, 1, 2}, {}, {}}, 0.05, 0.5, 0.01);
  network.edges[1].value = 0.6;
  network.edges.push_back({4, NodeId::Cause(0), 0.1});
  network.edges.push_back({4, NodeId::Cause(1), 0.9});
  const auto model = Import(network)->Snapshot();
  ASSERT_OK_AND_ASSIGN(const auto causes, model->Describe(0, 5, 3, {}));
  EXPECT_EQ(causes[0].top_features[0].feature, 1);
  EXPECT_EQ(causes[1].duplicate_of, std::nullopt);
  EXPECT_EQ(causes[2].duplicate_of, 0);
  EXPECT_TRUE(causes[3].dead && !causes[4].dead);
  EXPECT_EQ(causes[4].layer, 2);
  EXPECT_EQ(causes[4].children[0].cause, 1);
  EXPECT_EQ(causes[4].top_features[0].feature, 3);
  EXPECT_EQ(causes[4].top_features[2].feature, 1);

  const std::vector<WeightedFeature> nearest = model->Neighbours(0, 5);
  ASSERT_EQ(nearest.size(), 2);
  EXPECT_EQ(nearest[0].feature, 2);
  EXPECT_NEAR(nearest[0].weight, 1, 1e-6);
}

}  // namespace
}  // namespace beliefnet::noisy_or
