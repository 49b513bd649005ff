// The graph tables, the cells that they are written in, and the word lists.

#include "client/formats/graph_tables.h"

#include <gmock/gmock.h>

#include <cmath>
#include <random>
#include <sstream>

#include "client/formats/csv_cell.h"
#include "client/formats/word_lists.h"
#include "tests/client/formats/scratch_files.h"
#include "tests/status_matchers.h"

namespace beliefnet::formats {
namespace {

constexpr absl::StatusCode kInvalid = absl::StatusCode::kInvalidArgument;

class GraphTablesTest : public ScratchFiles {
 protected:
  absl::StatusOr<GraphTables> Edges(const std::string& content) {
    return ReadGraphTables("", Write("edges.csv", content));
  }
};

TEST(CsvCellTest, FormulasStayText) {
  EXPECT_EQ(CsvTextCell("=1+1"), "'=1+1");
  EXPECT_EQ(CsvTextCell("@SUM(A1)"), "'@SUM(A1)");
  EXPECT_EQ(CsvTextCell("-2"), "'-2");
  EXPECT_EQ(CsvTextCell(" +cmd"), "\"' +cmd\"");
  EXPECT_EQ(CsvTextCell("'=1"), "''=1");
  EXPECT_EQ(CsvTextCell("a;=\"1\""), "\"a;=\"\"1\"\"\"");
  EXPECT_EQ(CsvTextCell("'tis"), "'tis");
  EXPECT_EQ(WithoutFormulaGuard("'tis"), "'tis");
  EXPECT_EQ(WithoutFormulaGuard("=1"), "=1");
}

v1::Graph RandomGraph(std::mt19937& random, Family family) {
  const Lines pieces = {
      "a", "é",       "=",   "-",  "+", "@",   "'",        " ",    "\"", ",",
      ";", "\t",      "\n",  "\r", "#", "```", "\xC2\xA0", "name", "NA", "\xEF\xBB\xBF",
      "A", "e\u0301", {'\0'}};
  const auto name = [&] {
    std::string text;
    for (int n = 1 + random() % 4; n > 0; --n) text += pieces[random() % pieces.size()];
    return text;
  };
  const auto set_value = [&](auto& message) {
    const double chance = std::ldexp(random() / 4294967297.0, -static_cast<int>(random() % 60));
    if (random() % 4) message.set_value(family == Family::kSbn ? std::log(chance) : chance);
    message.set_locked(random() % 2);
  };
  v1::Graph graph;
  for (int i = 0; i < 40; ++i) {
    v1::Node& node = *graph.add_nodes();
    node.set_name(name());
    node.set_role(static_cast<v1::Role>(random() % 3));
    set_value(node);
    v1::Edge& edge = *graph.add_edges();
    edge.set_parent(graph.nodes(static_cast<int>(random() % (i + 1))).name());
    edge.set_child(node.name());
    set_value(edge);
  }
  return graph;
}

TEST_F(GraphTablesTest, AnyGraphComesBackBitForBit) {
  std::mt19937 random(7);
  for (int round = 0; round < 30; ++round) {
    const Family family = round % 2 ? Family::kSbn : Family::kNoisyOr;
    std::ostringstream nodes, edges;
    const v1::Graph whole = RandomGraph(random, family);
    WriteGraphHeaders(family, /*locked=*/true, nodes, edges);
    WriteGraphPart(whole, /*locked=*/true, nodes, edges);
    ASSERT_OK_AND_ASSIGN(const GraphTables tables,
                         ReadGraphTables(Write("n.csv", nodes.str()), Write("e.csv", edges.str())));
    EXPECT_EQ(tables.family, family);
    ASSERT_EQ(tables.graph.DebugString(), whole.DebugString());
  }
}

TEST_F(GraphTablesTest, TablesAreReadAsPeopleSaveThem) {
  for (const char* const content : {
           "parent,child,probability\nflu,fever,0.25\n",
           "\xEF\xBB\xBFNote,PROBABILITY , Child,Parent\r\nx, 2.5e-1,fever ,flu\r\n,,,\r\n",
           "My graph;;\n;;\nparent;child;probability;\n\nflu;fever;0,25;",
           "\"parent\"\t\"child\"\t\"probability\"\tweight\nflu\tfever\t25%\t9\n",
           "\"parent\"\t\"child\"\t\"probability\"\n\"1\"\t\"flu\"\t\"fever\"\t0.25\n",
           "parent,child,probability\n,,(%)\nflu,fever,0.25\nTotal,,0.25\n",
       }) {
    ASSERT_OK_AND_ASSIGN(const GraphTables tables, Edges(content));
    std::ostringstream nodes, edges;
    WriteGraphPart(tables.graph, /*locked=*/false, nodes, edges);
    EXPECT_EQ(edges.str(), "flu,fever,0.25\n") << content;
    EXPECT_EQ(tables.family, Family::kNoisyOr);
  }
  ASSERT_OK_AND_ASSIGN(const GraphTables bare, Edges("parent,child\na,b\n"));
  EXPECT_FALSE(bare.family);
  EXPECT_FALSE(bare.graph.edges(0).has_value());
}

TEST_F(GraphTablesTest, ValuesAreReadAsRWritesThem) {
  ASSERT_OK_AND_ASSIGN(const GraphTables tables,
                       Edges("parent;child;weight;locked\na;b;-1,125;TRUE\na;NA;NA;NA\n"));
  EXPECT_EQ(tables.graph.edges(0).value(), -1.125);
  EXPECT_EQ(tables.graph.edges(1).child(), "NA");
  EXPECT_FALSE(tables.graph.edges(1).has_value());
  EXPECT_FALSE(tables.graph.edges(1).has_locked());
  EXPECT_TRUE(FailsWith(Edges("parent\tchild\n\"1\"\ta\tb\nc\td\n"), kInvalid, "edges.csv:3"));
}

TEST_F(GraphTablesTest, ANodeCalledTotalIsNotARowOfTotals) {
  const auto nodes = [this](const std::string& last) {
    return ReadGraphTables(Write("n.csv", "name,role,leak\n,,-\na,,0.1\nb,,0.2\n" + last), "")
        .value()
        .graph.nodes_size();
  };
  EXPECT_EQ(nodes("Total,,0.3\n"), 2);
  EXPECT_EQ(nodes("Total,,0.5\n"), 3);
  EXPECT_EQ(nodes("total,observed,0.3\n"), 3);
}

TEST_F(GraphTablesTest, NamesMatchWhateverTheirSpacesAndAccentsButNotInAnotherCase) {
  ASSERT_OK_AND_ASSIGN(
      const GraphTables tables,
      Edges("parent,child\na,sore\u00A0throat\nb,\"sore  throat \"\nb,cafe\u0301\n"));
  EXPECT_EQ(tables.graph.edges(0).child(), "sore throat");
  EXPECT_EQ(tables.graph.edges(1).child(), "sore throat");
  EXPECT_EQ(tables.graph.edges(2).child(), "caf\u00E9");
  EXPECT_TRUE(FailsWith(Edges("parent,child\nflu,a\nFLU,b\n"), kInvalid,
                        "edges.csv:3: \"FLU\" differs from \"flu\" only in case"));
  EXPECT_TRUE(ReadGraphTables(Write("n.csv", "name\nflu\nFLU\n"), Path("edges.csv")).ok());
  EXPECT_TRUE(ReadGraphTables("", Path("edges.csv"), Family::kSbn, GraphUse::kEdit).ok());
  EXPECT_TRUE(Edges("parent,child\nFever,fever\n").ok());
  EXPECT_TRUE(FailsWith(Edges(std::string("parent,child\na,b\0\n", 18)), kInvalid, "NUL"));
}

TEST_F(GraphTablesTest, ErrorsGiveLineAndCause) {
  EXPECT_TRUE(FailsWith(Edges("a,b\n"), kInvalid, "columns parent and child"));
  EXPECT_TRUE(FailsWith(Edges("parent,child\na\n"), kInvalid, "edges.csv:2: the child is empty"));
  EXPECT_TRUE(FailsWith(Edges("parent,child,probability\na,b,80\n"), kInvalid, "between 0 and 1"));
  EXPECT_TRUE(FailsWith(Edges("parent,child,probability\na,b,0,5\n"), kInvalid, "has 4 cells"));
  EXPECT_TRUE(FailsWith(Edges("parent,child,weight\na,b,inf\n"), kInvalid, "not a finite number"));
  EXPECT_TRUE(
      FailsWith(Edges("parent,child,probabilty\na,b,1\n"), kInvalid, "call it probability"));
  EXPECT_TRUE(FailsWith(Edges("parent,child,locked\na,b,maybe\n"), kInvalid, "not true or false"));
  EXPECT_TRUE(FailsWith(ReadGraphTables(Write("n.csv", "name,role\na,seen\n"), ""), kInvalid,
                        "n.csv:2: the role is \"seen\""));
  EXPECT_TRUE(FailsWith(
      ReadGraphTables(Write("n.csv", "name,leak\n"), Write("e.csv", "parent,child,weight\n")),
      kInvalid, "different kinds of model"));
}

using WordListsTest = ScratchFiles;

TEST_F(WordListsTest, AVocabularyNeverShiftsItsIds) {
  EXPECT_EQ(ReadVocabulary(Write("v", "a \r\n#\r\nnew york\r\n\r\n")).value(),
            (Lines{"a", "#", "new york"}));
  EXPECT_TRUE(FailsWith(ReadVocabulary(Write("v", "a\n\nb\n")), kInvalid, "line 2 is empty"));
  EXPECT_TRUE(
      FailsWith(ReadVocabulary(Write("v", "a\nb\na\n")), kInvalid, "v:3: \"a\" is also on line 1"));
  EXPECT_TRUE(FailsWith(ReadVocabulary(Write("v", "1\ta\n")), kInvalid, "several columns"));
}

TEST_F(WordListsTest, StopWordsAndSeedsMayBePartedInAnyUsualWay) {
  EXPECT_EQ(ReadStopWords(Write("s", "# mine\na b, \"c\";d\n\ne")).value(),
            (Lines{"a", "b", "c", "d", "e"}));
  ASSERT_OK_AND_ASSIGN(
      const auto topics,
      ReadSeedTopics(Write("s", "ball games: bat \u00A0goal\n\nfood : whole\u00A0milk, tea\n")));
  ASSERT_EQ(topics.size(), 2u);
  EXPECT_EQ(topics[0].name, "ball games");
  EXPECT_EQ(topics[0].words, (Lines{"bat", "goal"}));
  EXPECT_EQ(topics[1].words, (Lines{"whole milk", "tea"}));
  EXPECT_TRUE(FailsWith(ReadSeedTopics(Write("s", "bat goal\n")), kInvalid, "s:1:"));
}

}  // namespace
}  // namespace beliefnet::formats
