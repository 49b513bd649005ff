#include "server/model/model_state.h"

#include <string>
#include <tuple>

#include "core/data/vocabulary.h"
#include "tests/server/model/fixture.h"

namespace beliefnet::server {
namespace {

using absl::StatusCode;
using testing::HasSubstr;

TEST(CreateTest, ABadSpecIsRefusedByName) {
  const std::pair<const char*, const char*> cases[] = {
      {"layers: [4, 0]", "size is 0"},
      {"features { names: ['a', 'b', 'a'] }", "two features are named \"a\""},
      {"features { count: 3 names: 'a' }", "count is 3"},
      {"features { count: 3 min_rows: 2 }", "open vocabulary"},
      {"features { max_row_share: nan }", "max_row_share"},
      {"features { names: 'goal' } seed_topics { name: 's' tokens: 'goals' }",
       "did you mean \"goal\""},
      {"noisy_or { learning_rate: 0.1 }", "no step size"},
      {"warm_up_rows: 9 graph { edges { parent: 'a' child: 'x' } }", "needs no warm-up"},
      {"graph { nodes { name: 'x' value: -1 } }", R"(the leak of "x" is -1)"},
      {"graph {}", "no observed node"},
      {"graph { edges { parent: 'a' child: 'b' } edges { parent: 'b' child: 'c' }"
       "        edges { parent: 'c' child: 'a' } edges { parent: 'c' child: 'x' } }",
       R"(cycle: "a" -> "b" -> "c" -> "a")"},
      {"graph { edges { parent: 'a' child: 'a' } }", R"(cycle: "a" -> "a")"},
      {"graph { edges { parent: 'a' child: 'x' value: 1.5 } }", R"(from "a" to "x" is 1.5)"},
      {"sbn {} graph { edges { parent: 'a' child: 'x' value: inf } }", "not finite"},
      {"graph { edges { parent: 'a' child: 'x' } edges { parent: 'a' child: 'x' } }", "twice"},
      {"graph { nodes { name: 'fever' } edges { parent: 'flu' child: 'fevre' } }",
       R"("fevre" is not among the nodes; did you mean "fever"?)"},
      {"graph { nodes { name: 'a' role: ROLE_OBSERVED } edges { parent: 'a' child: 'a' } }",
       "only hidden nodes have children"},
      {"features { count: 2 first_number: 1 } graph { edges { parent: 'a' child: '3' } }",
       "\"3\" is not among the model's features"},
  };
  for (const auto& [spec, message] : cases) {
    EXPECT_TRUE(
        FailsWith(Create(absl::StrCat("spec {", spec, "}")), StatusCode::kInvalidArgument, message))
        << spec;
  }
  EXPECT_TRUE(FailsWith(Create("spec { features { count: 4000000000 } }"),
                        StatusCode::kResourceExhausted, "the limit is"));
}

TEST(CreateTest, NodesMayListOnlyTheCauses) {
  ASSERT_OK_AND_ASSIGN(auto state, Create("spec { graph { nodes { name: 'flu' value: 0.25 }"
                                          "edges { parent: 'flu' child: 'fever' } } }"));
  const v1::Graph graph = ExportedGraph(*state);
  ASSERT_EQ(graph.nodes_size(), 2);
  EXPECT_EQ(graph.nodes(0).name(), "fever");
  EXPECT_DOUBLE_EQ(graph.nodes(1).value(), 0.25);
}

TEST(CreateTest, StructureLearningSparesTheCausesThatAGraphNames) {
  ASSERT_OK_AND_ASSIGN(const auto state, Create(R"pb(
                         spec {
                           noisy_or { learn_structure: true }
                           features { names: [ "xaa", "xab", "xba", "xbb", "xbc" ] }
                           graph {
                             edges { parent: "named" child: "xaa" value: 0.9 }
                             edges { parent: "cause_7" child: "xab" value: 0.9 }
                           }
                         })pb"));
  // Each has one child, for which the first review would retire it and reuse its id.
  ASSERT_OK(state->Train(TopicRows(0, 5000)));
  const v1::Graph graph = ExportedGraph(*state);
  EXPECT_TRUE(std::ranges::any_of(graph.edges(), [](const v1::Edge& edge) {
    return edge.parent() == "named" && edge.child() == "xaa";
  }));
}

TEST(CreateTest, ALockThatIsFalseIsNoLock) {
  const auto fingerprint = [](const std::string& lock) {
    const std::string spec = "graph { edges { parent: 'flu' child: 'fever' " + lock + " } }";
    return ModelState::SpecFingerprint(Text{spec}.As<v1::ModelSpec>());
  };
  EXPECT_EQ(fingerprint("locked: false"), fingerprint(""));
  EXPECT_NE(fingerprint("locked: true"), fingerprint(""));
}

TEST(TrainTest, TextIsHeldToTheLimitOnEntries) {
  ASSERT_OK_AND_ASSIGN(const auto state, Create(kClinic, {.row_entries = 2}));
  ASSERT_OK_AND_ASSIGN(const auto response,
                       Train(*state, "rows { text { rows: ['fever cough', 'rash odd fever'] } }"));
  ASSERT_EQ(response.rejected_rows_size(), 1);
  EXPECT_THAT(response.rejected_rows(0).status().message(), HasSubstr("entries in the row"));
}

class EachFamily : public testing::TestWithParam<const char*> {
 protected:
  std::unique_ptr<ModelState> Make(const std::string& spec = "", const std::string& settings = "",
                                   ThreadPool* pool = nullptr) {
    return *Create(absl::StrCat("spec {", GetParam(), " layers: 6 warm_up_rows: 300 ", spec,
                                "} settings {", settings, "}"),
                   {}, pool);
  }
};
INSTANTIATE_TEST_SUITE_P(ModelState, EachFamily,
                         testing::Values("noisy_or {}", "sbn {}",
                                         "sbn { likelihood: LIKELIHOOD_SOFTMAX }"),
                         [](const auto& info) { return std::to_string(info.index); });

TEST_P(EachFamily, RestartsThreadsAndSnapshotsLeaveNoTrace) {
  for (const char* settings : {"", "manual_updates: true"}) {
    ThreadPool pool(3);
    const auto plain = Make("", settings);
    auto restarted = Make("", settings, &pool);
    for (int batch = 0; batch < 12; ++batch) {
      const v1::TrainRequest request = TopicRows(100 * batch, 100, /*topics=*/3 + batch / 4);
      for (ModelState* state : {plain.get(), restarted.get()}) {
        ASSERT_OK(state->Train(request));
        if (batch % 3 == 2) {
          ASSERT_OK(state->Update({}));
        }
      }
      restarted->TakeSnapshot();
      ASSERT_OK_AND_ASSIGN(restarted, ModelState::Load(restarted->Save(), &pool));
      ASSERT_TRUE(plain->Save() == restarted->Save()) << settings << " batch " << batch;
    }
    EXPECT_EQ(plain->Describe().feature_count(), 30u);
  }
}

TEST(TrainTest, ALongBatchIsReadAlikeOnAnyNumberOfThreads) {
  ThreadPool pool(3);
  std::vector<std::string> results;
  for (ThreadPool* threads : {static_cast<ThreadPool*>(nullptr), &pool}) {
    const auto state = *Create("spec { warm_up_rows: 300 }", {.row_entries = 5}, threads);
    ASSERT_OK(state->Train(TopicRows(0, 500)));
    ASSERT_OK_AND_ASSIGN(const auto response, state->Train(TopicRows(500, 1000, /*topics=*/20)));
    EXPECT_GT(response.rejected_rows_size(), 50);
    EXPECT_EQ(state->Describe().feature_count(), 120u);
    results.push_back(response.SerializeAsString() + state->Save());
  }
  EXPECT_TRUE(results[0] == results[1]);
}

TEST_P(EachFamily, SaysSoWhileWarmingUpAndLearnsFromASmallInputAtAFlush) {
  const auto state = Make();
  ASSERT_OK_AND_ASSIGN(const v1::TrainResponse response, state->Train(TopicRows(0, 200)));
  EXPECT_TRUE(response.warming_up());
  EXPECT_TRUE(FailsWith(Infer(*state, ""), StatusCode::kFailedPrecondition, "after 100 more rows"));
  ASSERT_OK(Train(*state, "flush: true"));

  v1::TrainRequest fresh = TopicRows(1000, 300);
  fresh.set_score_first(true);
  ASSERT_OK_AND_ASSIGN(const v1::TrainResponse scored, state->Train(fresh));
  EXPECT_EQ(scored.scored_rows_size(), 300);
  EXPECT_GT(scored.score().log_likelihood(), scored.score().baseline_log_likelihood() + 0.1);
}

TEST_P(EachFamily, ALateTokenIsLearnedAndOldIdsStay) {
  const auto state = Make();
  ASSERT_OK(state->Train(TopicRows(0, 300)));
  const std::shared_ptr<const Snapshot> early = state->TakeSnapshot();
  for (int batch = 0; batch < 1000; ++batch) ASSERT_OK(state->Train(TopicRows(batch, 1)));
  const char* query = "rows { text { rows: 'xda' } } options { method: METHOD_VARIATIONAL }";
  EXPECT_EQ(Infer(*state, query)->results(0).unknown_tokens(), 1u);
  ASSERT_OK(state->Train(TopicRows(2000, 300, /*topics=*/4)));
  EXPECT_EQ(Infer(*state, query)->results(0).unknown_tokens(), 0u);
  ASSERT_EQ(early->vocabulary->size(), 18u);
  for (FeatureId id = 0; id < 18; ++id) {
    EXPECT_EQ(state->TakeSnapshot()->vocabulary->Name(id), early->vocabulary->Name(id));
  }
}

TEST_P(EachFamily, StatisticsFromCopiesMakeTheSameStepOnceOnly) {
  const auto driver = Make();
  ASSERT_OK(driver->Train(TopicRows(0, 300)));
  ASSERT_OK_AND_ASSIGN(const auto worker, ModelState::Load(driver->Save(), nullptr));
  StatisticsSum part, sum;
  ASSERT_OK(worker->AddRows(TopicRows(340, 60).rows(), 40, part));
  ASSERT_OK(driver->AddRows(TopicRows(300, 40).rows(), 0, sum));
  ASSERT_OK(driver->AddStatistics(*worker->EncodeStatistics(part), sum));
  v1::ApplyStatisticsRequest apply;
  apply.mutable_statistics()->set_data(*driver->EncodeStatistics(sum));

  v1::ApplyStatisticsRequest damaged = apply;
  damaged.mutable_statistics()->mutable_data()->back() ^= 1;
  EXPECT_TRUE(
      FailsWith(driver->ApplyStatistics(damaged), StatusCode::kInvalidArgument, "checksum"));
  EXPECT_EQ(driver->ApplyStatistics(apply)->rows(), 100u);
  EXPECT_TRUE(FailsWith(driver->ApplyStatistics(apply), StatusCode::kAborted, "stale"));

  ASSERT_OK(worker->Change(Text{"settings { step_rows: 100 }"}.As<v1::UpdateModelRequest>()));
  ASSERT_OK(worker->Train(TopicRows(300, 100)));
  const v1::Graph split = ExportedGraph(*driver), whole = ExportedGraph(*worker);
  ASSERT_EQ(split.edges_size(), whole.edges_size());
  for (int i = 0; i < split.edges_size(); ++i) {
    EXPECT_NEAR(split.edges(i).value(), whole.edges(i).value(), 1e-4);
  }
}

TEST_P(EachFamily, SeedOrderDoesNotMatterAndASeedMayBeItsTopicsName) {
  const std::string a = "seed_topics { name: 'xaa' tokens: ['XAA', 'xab'] }";
  const std::string b = "seed_topics { name: 'late' tokens: 'xda' }";
  const auto one = Make(a + b), other = Make(b + a);
  for (ModelState* state : {one.get(), other.get()}) ASSERT_OK(state->Train(TopicRows(0, 300)));
  EXPECT_TRUE(one->Save() == other->Save());
  EXPECT_TRUE(one->TakeSnapshot()->vocabulary->Find("xda"));

  v1::CreateModelRequest copy = Text{absl::StrCat("spec {", GetParam(), "}")}.As<decltype(copy)>();
  *copy.mutable_spec()->mutable_graph() = ExportedGraph(*one);
  EXPECT_THAT(copy.DebugString(), HasSubstr("xaa (cause)"));
  EXPECT_OK(ModelState::Create(copy, {}, nullptr));
}

TEST_P(EachFamily, EveryTruncationOfItsBytesIsDataLoss) {
  const auto state = Make();
  ASSERT_OK(state->Train(TopicRows(0, 300)));
  const std::string bytes = state->Save();
  for (size_t size = 0; size < bytes.size(); size += 1 + size / 20) {
    EXPECT_EQ(ModelState::Load(bytes.substr(0, size), nullptr).status().code(),
              StatusCode::kDataLoss);
  }
}

TEST(TrainTest, RowsCountOnceHoweverAReplayCutsThem) {
  ASSERT_OK_AND_ASSIGN(const auto state, Create(""));
  Random random(3);
  uint64_t taken = 0;
  for (int batch = 0; batch < 200; ++batch) {
    const uint64_t first = taken - random.Below(std::min<uint64_t>(taken, 9) + 1);
    const uint64_t size = 1 + random.Below(8);
    v1::TrainRequest request = TopicRows(first, static_cast<int>(size));
    request.mutable_position()->set_source("p0");
    request.mutable_position()->set_first_offset(first);
    for (uint64_t i = 0; batch % 2 == 0 && i < size; ++i) {
      request.mutable_position()->add_offsets(first + i);
    }
    const uint64_t version = state->version();
    ASSERT_OK_AND_ASSIGN(const v1::TrainResponse response, state->Train(request));
    EXPECT_EQ(response.skipped_rows(), std::min(taken - first, size));
    EXPECT_EQ(state->version() > version, first + size > taken);
    taken = std::max(taken, first + size);
    EXPECT_EQ(response.offset(), taken - 1);
  }
  EXPECT_EQ(state->Describe().rows_seen(), taken);
}

TEST(TrainTest, OnlyAutomaticSourcesAreForgottenAtTheLimit) {
  ASSERT_OK_AND_ASSIGN(const auto state, Create("", {.sources = 3}));
  const auto write = [&](const std::string& source) {
    return Train(*state, "rows { text { rows: 'word' } } position { source: '" + source + "' }");
  };
  for (const char* source : {"auto/z", "kafka", "auto/a", "file"}) ASSERT_OK(write(source));
  EXPECT_FALSE(state->Offsets().offsets().contains("auto/z"));
  EXPECT_TRUE(state->Offsets().offsets().contains("auto/a"));
  ASSERT_OK(write("third"));
  EXPECT_TRUE(FailsWith(write("fourth"), StatusCode::kResourceExhausted, "sources"));
}

TEST(TrainTest, ARejectedRequestChangesNothing) {
  ASSERT_OK_AND_ASSIGN(const auto state, Create(kClinic, {.batch_rows = 2}));
  const std::string before = state->Save();
  const std::pair<const char*, const char*> cases[] = {
      {"rows { sparse { row_starts: [0, 2] feature_ids: 0 } }", "row_starts"},
      {"rows { sparse { row_starts: [0, 2, 1] feature_ids: 0 } }", "row_starts"},
      {"rows { sparse { row_starts: [0, 1] feature_ids: 0 counts: [1, 1] } }", "2 counts for 1"},
      {"rows { text { rows: 'cough' } ids: ['a', 'b'] }", "rows.ids"},
      {"rows { text { rows: 'cough' } } schedule { progress: nan }", "progress"},
      {"rows { text { rows: 'cough' } } position { first_offset: 4 }", "position.source"},
      {"rows { text { rows: ['a', 'b'] } } position { source: 's' offsets: [2, 2] }", "ascend"},
  };
  for (const auto& [request, message] : cases) {
    EXPECT_TRUE(FailsWith(Train(*state, request), StatusCode::kInvalidArgument, message));
  }
  EXPECT_TRUE(FailsWith(state->Train(TopicRows(0, 3)), StatusCode::kResourceExhausted, "3 rows"));

  ASSERT_OK_AND_ASSIGN(const v1::TrainResponse response,
                       Train(*state, R"pb(rows {
                                            ids: [ "a", "b" ]
                                            sparse {
                                              row_starts: [ 0, 1, 2 ]
                                              feature_ids: [ 7, 0 ]
                                              counts: [ 1, inf ]
                                            }
                                          })pb"));
  ASSERT_EQ(response.rejected_rows_size(), 2);
  EXPECT_EQ(response.rejected_rows(0).status().code(), 3);
  EXPECT_THAT(response.rejected_rows(0).status().message(), HasSubstr("row \"a\": feature id 7"));
  EXPECT_THAT(response.rejected_rows(1).status().message(), HasSubstr("count inf"));
  EXPECT_TRUE(state->Save() == before);
}

TEST(TrainTest, AFailedBuildKeepsTheModelAsItWas) {
  ASSERT_OK_AND_ASSIGN(const auto state, Create("spec { features { min_rows: 3 } }"));
  ASSERT_OK(Train(*state, "rows { text { rows: 'disk' } }"));
  const std::string before = state->Save();
  EXPECT_TRUE(FailsWith(Train(*state, "rows { text { rows: 'disk fan' } } flush: true"),
                        StatusCode::kFailedPrecondition, "min_rows"));
  EXPECT_TRUE(state->Save() == before);
  ASSERT_OK(Train(*state, "rows { text { rows: ['disk', 'disk'] } } flush: true"));
  EXPECT_EQ(state->Describe().feature_count(), 1u);
}

TEST(TrainTest, ManualUpdatesWaitAndPausingRefuses) {
  ASSERT_OK_AND_ASSIGN(const auto state,
                       Create(absl::StrCat(kClinic, "settings { manual_updates: true }")));
  const std::string before = ExportedGraph(*state).SerializeAsString();
  ASSERT_OK(Train(*state, "rows { text { rows: ['fever', 'fever cough'] } }"));
  EXPECT_EQ(ExportedGraph(*state).SerializeAsString(), before);
  EXPECT_EQ(state->Update({})->rows(), 2u);
  EXPECT_NE(ExportedGraph(*state).SerializeAsString(), before);
  ASSERT_OK(state->Change(Text{"settings { paused: true }"}.As<v1::UpdateModelRequest>()));
  EXPECT_TRUE(state->settings().manual_updates());
  EXPECT_TRUE(FailsWith(Train(*state, ""), StatusCode::kFailedPrecondition, "paused"));
}

TEST(WarmUpTest, KeepsWhatRowsSayOfANameBeforeItOccurs) {
  // The leak of "late" after nine early rows, in a batch of their own, and one row that has it.
  const auto leak_after = [](const std::string& early_rows) {
    const auto state = Create("spec { layers: 1 features { min_rows: 1 } }").value();
    for (int i = 0; i < 9; ++i) EXPECT_OK(Train(*state, "rows { " + early_rows + " }"));
    EXPECT_OK(Train(*state, "flush: true rows { tokens { rows { tokens: ['aa', 'late'] } } }"));
    const v1::Graph graph = ExportedGraph(*state);
    EXPECT_EQ(std::ranges::count(graph.nodes(), "never", &v1::Node::name), 0);
    return std::ranges::find(graph.nodes(), "late", &v1::Node::name)->value();
  };
  const std::string aa = "tokens { rows { tokens: 'aa' } } ";
  const std::string blind = "unlisted: UNLISTED_UNOBSERVED ";
  const double absent = leak_after(aa);
  const double unobserved = leak_after(blind + aa);
  EXPECT_GT(unobserved, absent + 0.05);
  EXPECT_NEAR(leak_after(blind + aa + "evidence { absent: ['late', 'never'] }"), absent, 0.01);
  EXPECT_NEAR(leak_after(blind + "tokens { rows { tokens: ['aa', 'late'] counts: [1, 0] } }"),
              absent, 0.01);
  EXPECT_NEAR(leak_after(aa + "evidence { unobserved: 'late' }"), unobserved, 0.01);
}

// "aa" is in three rows, "bb" in nine and the candidate "cc" in three.
std::unique_ptr<ModelState> FullVocabulary() {
  auto state = Create("spec { layers: 1 features { max_size: 2 min_rows: 1 } }").value();
  const std::string rows = "rows { text { rows: ['aa bb', 'aa bb', 'aa bb'] } }";
  EXPECT_OK(Train(*state, "flush: true " + rows));
  EXPECT_OK(Train(*state, "rows { text { rows: ['bb', 'bb', 'bb', 'bb cc', 'bb cc', 'bb cc'] } }"));
  return state;
}

TEST(EvictionTest, ARowMayCallWhatItEvictsAbsent) {
  const auto state = FullVocabulary();
  const auto response = Train(*state, "rows { text { rows: 'cc' } evidence { absent: 'aa' } }");
  EXPECT_EQ(response.value().accepted_rows(), 1);
  EXPECT_EQ(ExportedGraph(*state).nodes(0).name(), "cc");
}

}  // namespace
}  // namespace beliefnet::server
