#include <algorithm>
#include <string>
#include <vector>

#include "tests/server/model/fixture.h"

namespace beliefnet::server {
namespace {

using absl::StatusCode;

TEST(EditGraphTest, KeepsWhatItDoesNotMentionAndIsAllOrNothing) {
  ASSERT_OK_AND_ASSIGN(const auto state, Create(kClinic));
  const auto edit = [&](const char* text) {
    return state->EditGraph(Text{text}.As<v1::EditGraphRequest>());
  };
  ASSERT_OK(edit(R"pb(set {
                        nodes { name: "rash" role: ROLE_OBSERVED value: 0.02 }
                        nodes { name: "winter" role: ROLE_HIDDEN value: 0.25 }
                        edges { parent: "winter" child: "flu" value: 0.3 }
                        edges { parent: "flu" child: "rash" value: 0.1 locked: true }
                      }
                      remove_edges { parent: "flu" child: "cough" })pb"));
  std::vector<std::string> edges;
  const v1::Graph graph = ExportedGraph(*state);
  for (const v1::Edge& edge : graph.edges()) {
    edges.push_back(
        absl::StrCat(edge.parent(), ">", edge.child(), edge.locked() ? "!" : " ", edge.value()));
  }
  EXPECT_THAT(edges, testing::UnorderedElementsAre("flu>fever 0.9", "cold>cough 0.7",
                                                   "winter>flu 0.3", "flu>rash!0.1"));
  const std::string before = state->Save();
  EXPECT_TRUE(FailsWith(edit("set { nodes { name: 'x' role: ROLE_OBSERVED }"
                             "      edges { parent: 'flu' child: 'winter' } }"),
                        StatusCode::kInvalidArgument, "cycle"));
  EXPECT_TRUE(FailsWith(edit("remove_edges { parent: 'flu' child: 'cough' }"),
                        StatusCode::kNotFound, "cough"));
  EXPECT_TRUE(state->Save() == before);
  EXPECT_OK(ModelState::Load(before, nullptr));
}

absl::Status Edit(ModelState& state, const std::string& request) {
  return state.EditGraph(Text{request}.As<v1::EditGraphRequest>());
}

TEST(EditGraphTest, ALockStaysUntilItIsNamed) {
  ASSERT_OK_AND_ASSIGN(const auto state, Create(kClinic));
  const auto locks_after = [&](const std::string& fields) {
    EXPECT_OK(Edit(*state, "set { nodes { name: 'flu' " + fields +
                               " } edges { parent: 'flu' child: 'fever' " + fields + " } }"));
    const v1::Graph graph = ExportedGraph(*state);
    return std::ranges::count_if(graph.nodes(), &v1::Node::locked) +
           std::ranges::count_if(graph.edges(), &v1::Edge::locked);
  };
  EXPECT_EQ(locks_after("value: 0.3"), 0);
  EXPECT_EQ(locks_after("locked: true"), 2);
  EXPECT_EQ(locks_after("value: 0.4"), 2);
  EXPECT_EQ(locks_after("locked: false"), 0);
}

TEST(EditGraphTest, ACauseNamedLikeAFeatureGoesByItsExportedName) {
  ASSERT_OK_AND_ASSIGN(const auto state,
                       Create("spec { layers: 3 seed_topics { name: 'xaa' tokens: 'xaa' } }"));
  v1::TrainRequest rows = TopicRows(0, 300);
  rows.set_flush(true);
  ASSERT_OK(state->Train(rows));
  v1::EditGraphRequest everything;
  *everything.mutable_set() = ExportedGraph(*state);
  ASSERT_OK(state->EditGraph(everything));
  EXPECT_EQ(ExportedGraph(*state).DebugString(), everything.set().DebugString());

  ASSERT_OK(Edit(*state, "set { edges { parent: 'cause_1' child: 'xaa' value: 0.5 } }"));
  EXPECT_THAT(ExportedGraph(*state).ShortDebugString(),
              testing::HasSubstr(R"(parent: "cause_1" child: "xaa" value: 0.5)"));
  EXPECT_OK(Edit(*state, "remove_edges { parent: 'xaa (cause)' child: 'xaa' }"));

  const auto answer = [&](const std::string& evidence) {
    return Infer(*state, "rows { evidence { " + evidence + " } }").value().results(0).DebugString();
  };
  EXPECT_EQ(answer("present: 'xaa (cause)'"), answer("present: 'xaa'"));
  EXPECT_NE(answer("unobserved: 'xaa'"), answer(""));
}

}  // namespace
}  // namespace beliefnet::server
