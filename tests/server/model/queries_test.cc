#include "server/model/queries.h"

#include <cmath>
#include <string>

#include "tests/server/model/fixture.h"

namespace beliefnet::server {
namespace {

using absl::StatusCode;
using testing::HasSubstr;

// P(flu given a fever) in kClinic, where `cough` maps P(no cough) to the likelihood of what is
// known about the cough.
template <typename Cough>
double FluGivenFever(Cough cough) {
  double joint[2] = {};
  for (const int flu : {0, 1}) {
    for (const int cold : {0, 1}) {
      const double no_cough = 0.95 * (flu != 0 ? 0.5 : 1) * (cold != 0 ? 0.3 : 1);
      joint[flu] += (flu != 0 ? 0.1 * (1 - 0.99 * 0.1) : 0.9 * 0.01) * (cold != 0 ? 0.2 : 0.8) *
                    cough(no_cough);
    }
  }
  return joint[1] / (joint[0] + joint[1]);
}

TEST(InferTest, EveryWayOfStatingEvidenceMeansWhatItSays) {
  ASSERT_OK_AND_ASSIGN(const auto state, Create(kClinic));
  const double absent = FluGivenFever([](double no_cough) { return no_cough; });
  const double present = FluGivenFever([](double no_cough) { return 1 - no_cough; });
  const double unobserved = FluGivenFever([](double) { return 1.0; });
  const std::pair<const char*, double> cases[] = {
      {"text { rows: 'A Fever!' }", absent},
      {"sparse { row_starts: [0, 1] feature_ids: 0 }", absent},
      {"evidence { present: 'fever' absent: 'cough' } unlisted: UNLISTED_UNOBSERVED", absent},
      {"tokens { rows { tokens: ['fever', 'cough'] counts: [2, 0] } }"
       "unlisted: UNLISTED_UNOBSERVED",
       absent},
      {"evidence { present: 'fever' } unlisted: UNLISTED_UNOBSERVED", unobserved},
      {"text { rows: 'fever' } evidence { unobserved: 'cough' }", unobserved},
      {"text { rows: 'cough fever' } evidence { present: 'fever' }", present},
      {"evidence { present: ['fever', 'flu'] }", 1},
  };
  for (const auto& [rows, flu] : cases) {
    ASSERT_OK_AND_ASSIGN(const v1::InferResponse response,
                         Infer(*state, absl::StrCat("rows {", rows, "}")));
    const v1::Posterior& result = response.results(0);
    EXPECT_EQ(result.method(), v1::METHOD_EXACT) << rows;
    EXPECT_EQ(result.causes(0).name(), "flu") << rows;
    EXPECT_NEAR(result.causes(0).probability(), flu, 1e-5) << rows;
    EXPECT_NEAR(result.causes(0).prior(), 0.1, 1e-6);
  }
}

TEST(InferTest, RowsInGiveResultsOutInOrder) {
  ASSERT_OK_AND_ASSIGN(const auto state, Create(kClinic));
  ASSERT_OK_AND_ASSIGN(const v1::InferResponse response, Infer(*state, R"pb(
                         options { top_causes: 1 packed: true }
                         rows {
                           ids: [ "typo", "empty", "unknown", "torn", "fine" ]
                           text { rows: [ "", "", "zebra zebra", "cough", "cough" ] }
                           evidence:
                           [ { present: "fevr" }
                             , {}
                             , {}
                             , { absent: "cough" }
                             , {}]
                         })pb"));
  ASSERT_EQ(response.results_size(), 5);
  EXPECT_THAT(response.results(0).status().message(), HasSubstr("did you mean \"fever\""));
  EXPECT_TRUE(response.results(1).empty());
  EXPECT_TRUE(response.results(2).empty());
  EXPECT_EQ(response.results(2).unknown_tokens(), 2u);
  EXPECT_THAT(response.results(3).status().message(), HasSubstr("\"cough\" is given two states"));
  EXPECT_EQ(response.results(4).id(), "fine");
  EXPECT_FALSE(response.results(4).has_status());
  EXPECT_THAT(response.results(4).cause_ids(), testing::ElementsAre(1));
}

TEST(InferTest, ImpossibleEvidenceNamesItsNode) {
  ASSERT_OK_AND_ASSIGN(const auto state, Create("spec { graph { nodes { name: 'rash' value: 0 }"
                                                "edges { parent: 'pox' child: 'rash' } } }"));
  const auto response = Infer(*state, "rows { evidence { present: 'rash' absent: 'pox' } }");
  EXPECT_THAT(response->results(0).status().message(), HasSubstr("impossible: \"rash\""));
}

TEST(InferTest, RefusesWorkPastItsLimits) {
  ASSERT_OK_AND_ASSIGN(const auto state,
                       Create(kClinic, {.row_text_bytes = 5, .effort = 9, .response_entries = 3}));
  EXPECT_TRUE(
      FailsWith(Infer(*state, "options { effort: 10 }"), StatusCode::kResourceExhausted, "effort"));
  EXPECT_TRUE(FailsWith(Infer(*state, "rows { text { rows: ['cough', 'cough'] } }"),
                        StatusCode::kResourceExhausted, "top_causes"));
  EXPECT_THAT(Infer(*state, "rows { text { rows: 'coughs' } }")->results(0).status().message(),
              HasSubstr("the limit is 5"));
}

TEST(EvaluationTest, TwoHalvesCombineToTheWhole) {
  for (const char* family : {"noisy_or {}", "sbn { likelihood: LIKELIHOOD_SOFTMAX }"}) {
    ASSERT_OK_AND_ASSIGN(const auto state,
                         Create(absl::StrCat("spec { warm_up_rows: 300 layers: 4 ", family, "}")));
    ASSERT_OK(state->Train(TopicRows(0, 300)));
    const auto score = [&](uint64_t first, int count) {
      v1::EvaluateRequest request;
      *request.mutable_rows() = TopicRows(first, count).rows();
      return Evaluation(state->TakeSnapshot(), {}, {}).Add(request, {})->total();
    };
    const v1::Score whole = score(1000, 50), a = score(1000, 20), b = score(1020, 30);
    EXPECT_EQ(whole.rows(), 50u);
    EXPECT_NEAR(
        whole.perplexity(),
        std::exp(-(a.log_likelihood_sum() + b.log_likelihood_sum()) / (a.tokens() + b.tokens())),
        1e-9);
    EXPECT_EQ(whole.is_bound(), whole.estimator() == v1::ESTIMATOR_ELBO);
    EXPECT_EQ(whole.denominator(), whole.is_bound() ? v1::DENOMINATOR_PRESENT_FEATURES
                                                    : v1::DENOMINATOR_HELD_OUT_TOKENS);
  }
}

TEST(EvaluationTest, ABadRowOnEitherSideLeavesTheOthersAligned) {
  ASSERT_OK_AND_ASSIGN(const auto state, Create(kClinic));
  Evaluation evaluation(state->TakeSnapshot(), {}, {});
  const auto request = Text{R"pb(
                              rows {
                                sparse {
                                  row_starts: [ 0, 1, 2, 3 ]
                                  feature_ids: [ 9, 0, 0 ]
                                }
                              }
                              held_out {
                                sparse {
                                  row_starts: [ 0, 1, 2, 3 ]
                                  feature_ids: [ 1, 9, 1 ]
                                  counts: [ 5, 1, 2 ]
                                }
                              }
                            )pb"}
                           .As<v1::EvaluateRequest>();
  ASSERT_OK_AND_ASSIGN(const v1::EvaluateResponse response, evaluation.Add(request, {}));
  EXPECT_TRUE(response.results(0).has_status());
  EXPECT_TRUE(response.results(1).has_status());
  EXPECT_EQ(response.results(2).tokens(), 2);
  EXPECT_EQ(response.total().rows(), 1u);
  EXPECT_EQ(response.total().estimator(), v1::ESTIMATOR_HELD_OUT);
}

TEST(TokenizeTest, AModelKeepsItsTokenizerAcrossARestart) {
  ASSERT_OK_AND_ASSIGN(const auto state, Create("spec { tokenizer { stop_words: 'Ticket' } }"));
  ASSERT_OK_AND_ASSIGN(const auto loaded, ModelState::Load(state->Save(), nullptr));
  const auto request = Text{"texts: 'The ticket: Disk full'"}.As<v1::TokenizeRequest>();
  EXPECT_THAT(Tokenize(loaded->TakeSnapshot().get(), request, {})->rows(0).tokens(),
              testing::ElementsAre("disk", "full"));
}

}  // namespace
}  // namespace beliefnet::server
