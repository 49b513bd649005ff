// Structure learning, on planted models and drifting streams.

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <vector>

#include "core/base/random.h"
#include "tests/core/gaps.h"
#include "tests/core/noisy_or/helpers.h"
#include "tests/status_matchers.h"

namespace beliefnet::noisy_or {
namespace {

using reference::DrawRows;
using reference::Match;
using reference::MatchCauses;
using reference::PlantedPatterns;
using reference::Runs;
using reference::Stream;
using reference::Train;

// docs/noisy-or.md promises that a new topic appears within this many rows.
constexpr size_t kDriftRows = 16384;

// Topics of eight words, from topic `first` on, in a vocabulary of 80.
Network Topics(size_t count, size_t first = 0) {
  return PlantedPatterns(80, Runs(count, 8, 8 * first), 0.08, 0.5, 0.003);
}

std::vector<Match> Matches(const Network& planted, const Learner& learner) {
  return MatchCauses(planted, learner.Snapshot()->ToNetwork());
}

double WorstMatch(const Network& planted, const Learner& learner) {
  return std::ranges::min(Matches(planted, learner), {}, &Match::cosine).cosine;
}

size_t LiveCauses(const Learner& learner, int layer) {
  const auto causes = learner.Snapshot()->Describe(0, learner.num_causes(), 1, {}).value();
  return std::ranges::count_if(
      causes, [&](const CauseSummary& cause) { return !cause.dead && cause.layer == layer; });
}

std::set<FeatureId> TopWords(const Learner& learner, CauseId cause, int top) {
  const CauseSummary summary = learner.Snapshot()->Describe(cause, 1, top, {}).value()[0];
  std::set<FeatureId> words;
  for (const WeightedFeature& word : summary.top_features) words.insert(word.feature);
  return words;
}

std::set<FeatureId> WordsOfTopic(size_t topic) {
  const std::vector<FeatureId> words = Runs(1, 8, 8 * topic)[0];
  return {words.begin(), words.end()};
}

TEST(Structure, SixteenCausesRecoverEightOverlappingPatterns) {
  int recovered = 0;
  for (uint64_t seed = 0; seed < 10; ++seed) {
    const Network planted =
        PlantedPatterns(64, reference::OverlappingShapes(seed), 0.25, 0.95, 0.01);
    const RowBatch rows = DrawRows(planted, 1500, seed);
    const auto learner = Build({.seed = seed, .num_features = 64, .layers = {16}}, rows);
    Train(*learner, rows, 10);
    EXPECT_EQ(learner->num_causes(), 16);
    recovered += WorstMatch(planted, *learner) > 0.97;
  }
  EXPECT_GE(recovered, 9);
}

// Twelve topics in three groups of four.
Network GroupedTopics() {
  Network planted = PlantedPatterns(96, Runs(12, 8), 0.01, 0.5, 0.005);
  planted.causes.resize(15, {0.1});
  for (CauseId topic = 0; topic < 12; ++topic) {
    planted.edges.push_back({12 + topic / 4, NodeId::Cause(topic), 0.5});
  }
  return planted;
}

TEST(Structure, FindsTopicsAndTheirGroups) {
  const Network planted = GroupedTopics();
  const RowBatch rows = DrawRows(planted, 6000, 1);
  const auto learner = Build({.num_features = 96}, rows);
  Train(*learner, rows, 10);
  EXPECT_EQ(LiveCauses(*learner, 1), 12);
  const RowBatch fresh = DrawRows(planted, 2000, 2);
  EXPECT_GT(MeanElbo(*learner, fresh), MeanElbo(*Import(planted), fresh) - 0.05);

  // A group may be shared among several upper causes, but no upper cause mixes groups.
  const auto model = learner->Snapshot();
  std::set<FeatureId> groups;
  for (CauseId cause = 0; cause < model->num_causes(); ++cause) {
    const std::set<FeatureId> words = TopWords(*learner, cause, 16);
    if (model->Layer(cause) == 1 || words.empty()) continue;
    EXPECT_EQ(*words.begin() / 32, *words.rbegin() / 32);
    groups.insert(*words.begin() / 32);
  }
  EXPECT_EQ(groups.size(), 3);
}

// `count` patterns of `size` features each, drawn at random, so that they overlap.
std::vector<std::vector<FeatureId>> Scattered(size_t count, size_t size, size_t features) {
  Random random(StreamKey(count, size, features));
  std::vector<std::vector<FeatureId>> patterns;
  while (patterns.size() < count) {
    std::set<FeatureId> pattern;
    while (pattern.size() < size) pattern.insert(random.Below(features));
    patterns.emplace_back(pattern.begin(), pattern.end());
  }
  return patterns;
}

size_t Found(const Network& planted, const Learner& learner) {
  return std::ranges::count_if(Matches(planted, learner),
                               [](const Match& match) { return match.cosine > 0.85; });
}

TEST(Structure, FindsManySmallCausesThatShareFeatures) {
  // The usual size for 300 features is 78.
  const Network planted = PlantedPatterns(300, Scattered(180, 4, 300), 0.007, 0.65, 0.001);
  const RowBatch rows = DrawRows(planted, 12000, 1);
  for (const std::vector<size_t>& layers : {std::vector<size_t>{}, {180}}) {
    const auto learner = Build({.num_features = 300, .layers = layers}, rows);
    Train(*learner, rows, 6);
    EXPECT_GE(Found(planted, *learner), 172);
    EXPECT_LE(LiveCauses(*learner, 1), 190);
  }
}

std::unique_ptr<Learner> LearnFrom(const Network& planted, size_t num_rows, int passes) {
  const RowBatch rows = DrawRows(planted, num_rows, 1);
  auto learner = Build({.num_features = planted.features.size()}, rows);
  Train(*learner, rows, passes);
  return learner;
}

TEST(Structure, FindsRareCausesAmongHighLeaks) {
  const Network planted = PlantedPatterns(60, Runs(6, 8), 0.02, 0.7, 0.2);
  EXPECT_EQ(Found(planted, *LearnFrom(planted, 8000, 6)), 6);
}

TEST(Structure, KeepsCommonCausesApart) {
  const Network planted = PlantedPatterns(40, Runs(4, 10), 0.8, 0.7, 0.005);
  const auto learner = LearnFrom(planted, 3000, 20);
  EXPECT_EQ(Found(planted, *learner), 4);
  const RowBatch fresh = DrawRows(planted, 1000, 2);
  EXPECT_GT(MeanElbo(*learner, fresh), MeanElbo(*Import(planted), fresh) - 0.3);
}

TEST(Structure, FindsCausesThoughMostCellsAreMissing) {
  const Network planted = PlantedPatterns(48, Runs(6, 8), 0.2, 0.5, 0.03);
  const RowBatch rows = WithGaps(DrawRows(planted, 5000, 1), 48, 0.75, State::kAbsent);
  const auto learner = Build({.num_features = 48}, rows);
  Train(*learner, rows, 20);
  for (const Match& match : MatchCauses(planted, learner->Snapshot()->ToNetwork())) {
    EXPECT_GT(match.cosine, 0.9);
  }
}

TEST(Structure, HonoursGivenLayers) {
  const RowBatch rows = DrawRows(GroupedTopics(), 4000, 1);
  const auto learner = Build({.num_features = 96, .layers = {10, 2}}, rows);
  Train(*learner, rows, 5);
  EXPECT_EQ(learner->num_causes(), 12);
  EXPECT_EQ(LiveCauses(*learner, 1), 10);
  EXPECT_EQ(LiveCauses(*learner, 2), 2);
  const auto model = learner->Snapshot();
  for (const Network::Edge& edge : model->ToNetwork().edges) {
    EXPECT_EQ(model->Layer(edge.parent), edge.child.hidden() ? 2 : 1);
  }
}

TEST(Structure, LearnsFrom200RowsAndInventsNothingFromNoise) {
  const RowBatch few = DrawRows(Topics(4), 200, 1);
  const auto learner = Build({.num_features = 80}, few);
  Train(*learner, few, 30);
  EXPECT_GT(WorstMatch(Topics(4), *learner), 0.85);

  const RowBatch noise = DrawRows(PlantedPatterns(80, {}, 0, 0, 0.08), 3000, 1);
  const auto on_noise = Build({.num_features = 80}, noise);
  Train(*on_noise, noise, 10);
  EXPECT_EQ(LiveCauses(*on_noise, 1), 0);
}

TEST(Structure, FindsPlainTopicsInFortyRows) {
  const Network planted = PlantedPatterns(40, Runs(2, 8), 0.3, 0.6, 0.02);
  int found = 0;
  for (uint64_t seed = 0; seed < 10; ++seed) {
    const RowBatch rows = DrawRows(planted, 40, seed);
    const auto learner = Build({.num_features = 40}, rows);
    Train(*learner, rows, 30);
    found += LiveCauses(*learner, 1) >= 2 && WorstMatch(planted, *learner) > 0.7;
  }
  EXPECT_GE(found, 8);
}

TEST(Structure, ThePriorOnLeaksDoesNotSwampAFewRows) {
  const RowBatch rows = DrawRows(PlantedPatterns(2000, {}, 0, 0, 0.005), 20, 1);
  const auto learner = Build({.num_features = 2000}, rows);
  Train(*learner, rows, 30);
  const RowBatch sampled = learner->Snapshot()->Sample({.rows = 200}, {}).value();
  EXPECT_NEAR(sampled.entries() / 200.0, rows.entries() / 20.0, 1.5);
}

TEST(Structure, LongTrainingStaysNearThePlantedModel) {
  const Network planted = PlantedPatterns(400, Runs(10, 8), 0.1, 0.5, 0.02);
  const RowBatch rows = DrawRows(planted, 2000, 1);
  const auto learner = Build({.num_features = 400}, rows);
  Train(*learner, rows, 40);
  const RowBatch fresh = DrawRows(planted, 2000, 2);
  EXPECT_GT(MeanElbo(*learner, fresh), MeanElbo(*Import(planted), fresh) - 0.3);
}

TEST(Structure, MergesDuplicatesPrunesAndReusesTheDead) {
  // Causes 0 and 1 are the same, cause 2 has a wrong edge, and topic 2 has no cause.
  const auto words = Runs(2, 8);
  Network given = PlantedPatterns(80, {words[0], words[0], words[1]}, 0.05, 0.5, 0.01);
  given.edges.push_back({2, NodeId::Feature(70), 0.3});
  const auto learner = Import(given, {.learn_structure = true});
  Train(*learner, DrawRows(Topics(3), 4000, 1), 10);
  EXPECT_EQ(learner->num_causes(), 3);
  EXPECT_GT(WorstMatch(Topics(3), *learner), 0.98);
  EXPECT_EQ(Matches(Topics(3), *learner)[1].cause, 2);
  EXPECT_EQ(EdgeValue(learner->Snapshot()->ToNetwork(), 2, NodeId::Feature(70)), std::nullopt);
}

TEST(Structure, NeverReusesAKeptCause) {
  const auto words = Runs(1, 8);
  const auto learner =
      Import(PlantedPatterns(80, {words[0], words[0]}, 0.05, 0.5, 0.01), {.learn_structure = true});
  ASSERT_OK(learner->Edit({.kept_causes = {0, 1}}));
  Stream(*learner, DrawRows(Topics(1), 4000, 1));
  EXPECT_EQ(TopWords(*learner, 0, 8), WordsOfTopic(0));
  EXPECT_EQ(TopWords(*learner, 1, 8), WordsOfTopic(0));
}

TEST(Drift, ATopicPlantedAfterAMillionRowsAppears) {
  const RowBatch old_rows = DrawRows(Topics(4), 100'000, 1);
  const auto learner = Build({.num_features = 80}, RowSpan(old_rows).subspan(0, 5000));
  for (int pass = 0; pass < 10; ++pass) Stream(*learner, old_rows);
  const std::vector<Match> before = Matches(Topics(5), *learner);
  EXPECT_LT(before[4].cosine, 0.5);
  Stream(*learner, DrawRows(Topics(5), kDriftRows, 2));
  const std::vector<Match> after = Matches(Topics(5), *learner);
  EXPECT_GT(after[4].cosine, 0.95);
  for (size_t topic = 0; topic < 4; ++topic) EXPECT_EQ(after[topic].cause, before[topic].cause);
}

TEST(Drift, AnIdleTopicKeepsItsIdAndItsWords) {
  for (const Schedule& schedule : {Schedule{}, Schedule{.half_life_rows = 2000}}) {
    const RowBatch first = DrawRows(Topics(4), 10000, 1);
    const auto learner = Build({.num_features = 80, .layers = {8}}, first);
    Stream(*learner, first, schedule);
    const CauseId idle = Matches(Topics(4), *learner)[0].cause;
    Stream(*learner, DrawRows(Topics(5, 1), 200'000, 2), schedule);
    EXPECT_EQ(TopWords(*learner, idle, 8), WordsOfTopic(0));
    EXPECT_GT(WorstMatch(Topics(6), *learner), 0.95);

    Stream(*learner, first, schedule);
    EXPECT_EQ(Matches(Topics(4), *learner)[0].cause, idle);
    EXPECT_GT(learner->Snapshot()->Priors()[idle], 0.01);
  }
}

TEST(Drift, ATokenFirstSeenLateJoinsItsTopic) {
  const RowBatch old_rows = DrawRows(Topics(4), 100'000, 1);
  const auto learner = Build({.num_features = 80}, RowSpan(old_rows).subspan(0, 5000));
  Stream(*learner, old_rows);
  const CauseId cause = Matches(Topics(4), *learner)[2].cause;
  learner->AdmitFeatures(std::vector<FeatureId>{80});
  Network later = Topics(4);
  later.features.push_back({0.001});
  later.edges.push_back({2, NodeId::Feature(80), 0.5});
  Stream(*learner, DrawRows(later, kDriftRows, 2));
  EXPECT_NEAR(EdgeValue(learner->Snapshot()->ToNetwork(), cause, NodeId::Feature(80)).value_or(0),
              0.5, 0.15);
}

TEST(Seeds, NameTheirTopicsInAnyOrder) {
  const RowBatch rows = DrawRows(Topics(6), 3000, 1);
  const auto train = [&](std::vector<std::vector<FeatureId>> seeds) {
    auto learner = Build({.num_features = 80, .seed_features = std::move(seeds)}, rows);
    Train(*learner, rows, 5);
    return learner;
  };
  const auto learner = train({{25, 24}, {9}});
  EXPECT_EQ(TopWords(*learner, 0, 8), WordsOfTopic(3));
  EXPECT_EQ(TopWords(*learner, 1, 8), WordsOfTopic(1));
  EXPECT_EQ(LiveCauses(*learner, 1), 6);
  EXPECT_TRUE(Bytes(*train({{24, 25}, {9}})) == Bytes(*learner));
  const auto swapped = train({{9}, {24, 25}});
  EXPECT_EQ(TopWords(*swapped, 0, 8), WordsOfTopic(1));
  EXPECT_EQ(TopWords(*swapped, 1, 8), WordsOfTopic(3));
}

TEST(Seeds, TakeEffectWhenTheyArrive) {
  Network early = Topics(3);
  for (const FeatureId word : WordsOfTopic(3)) early.features[word].value = 0;
  const RowBatch rows = DrawRows(early, 50000, 1);
  const auto learner =
      Build({.num_features = 80, .seed_features = {{26}}}, RowSpan(rows).subspan(0, 5000));
  Stream(*learner, rows);
  Stream(*learner, DrawRows(Topics(4), 2 * kDriftRows, 2));
  EXPECT_EQ(TopWords(*learner, 0, 8), WordsOfTopic(3));
  EXPECT_EQ(LiveCauses(*learner, 1), 4);
}

TEST(Evidence, AConfirmedCauseFindsItsWords) {
  const RowBatch labelled = DrawRows(Topics(3), 6000, 1, true);
  RowBatch rows;
  for (size_t i = 0; i < labelled.size(); ++i) {
    // Only the first cause is ever labelled, and only in every other row.
    rows.Add({.features = labelled[i].features, .evidence = labelled[i].evidence.first(i % 2)});
  }
  const auto learner = Build({.num_features = 80, .layers = {4}}, rows);
  Train(*learner, rows, 5);
  EXPECT_EQ(Matches(Topics(3), *learner)[0].cause, 0);
  EXPECT_GT(WorstMatch(Topics(3), *learner), 0.97);
}

}  // namespace
}  // namespace beliefnet::noisy_or
