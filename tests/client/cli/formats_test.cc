// One corpus in every format, and numbered input against models that name their features.

#include <algorithm>
#include <functional>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tests/client/cli/shell.h"

namespace beliefnet::cli {
namespace {

using Row = std::vector<int>;

std::string Words(const Row& row, const std::string& separator) {
  return absl::StrJoin(row, separator, [](std::string* out, int id) { *out += Corpus::Word(id); });
}

// The contents of a file of each format, by the arguments that read it. Its name comes first.
std::map<std::string, std::string> EveryFormat(const Corpus& corpus) {
  std::map<std::string, std::string> files = {{"c.csv", "id,text\n"}, {"c.tsv", "id\ttext\n"}};
  std::string triples;
  size_t entries = 0;
  int number = 0;
  for (const Row& row : corpus.rows) {
    ++number;
    entries += row.size();
    std::string pairs;
    std::vector<int> dense(Corpus::kWords);
    for (const int id : row) {
      absl::StrAppend(&triples, number, " ", id + 1, " 1\n");
      absl::StrAppend(&pairs, " ", id, ":1");
      dense[id] = 1;
    }
    const std::string text = Words(row, " ");
    absl::StrAppend(&files["c.ldac"], row.size(), pairs, "\n");
    absl::StrAppend(&files["c.vw"], "| ", text, "\n");
    absl::StrAppend(&files["c.mallet --format mallet"], "doc", number, " en ", text, "\n");
    absl::StrAppend(&files["c.csv"], number, ",", text, "\n");
    absl::StrAppend(&files["c.tsv"], number, "\t", text, "\n");
    absl::StrAppend(&files["c.jsonl"], R"({"text": ")", text, "\"}\n");
    absl::StrAppend(&files["baskets.csv --format baskets"], Words(row, ","), "\n");
    absl::StrAppend(&files["matrix.csv --format matrix"], absl::StrJoin(dense, ","), "\n");
  }
  files["c.uci --format uci"] =
      absl::StrCat(number, "\n", Corpus::kWords, "\n", entries, "\n", triples);
  files["c.mtx"] = absl::StrCat("%%MatrixMarket matrix coordinate integer general\n", number, " ",
                                Corpus::kWords, " ", entries, "\n", triples);
  files["c.svm"] = corpus.Svmlight();
  files["c.txt"] = corpus.Text();
  return files;
}

class FormatsTest : public ShellTest {
 protected:
  FormatsTest() {
    for (const auto& [arguments, contents] : files_) {
      Write(arguments.substr(0, arguments.find(' ')), contents);
    }
    Write("vocab.txt", Corpus::Vocabulary());
  }

  double Score(const std::string& arguments) {
    const nlohmann::json score = Json("beliefnet evaluate " + arguments);
    EXPECT_EQ(score.at("rows"), 150) << arguments;
    EXPECT_EQ(score.at("unknown_tokens"), 0) << arguments;
    return score.at("log_likelihood");
  }

  // edges.csv of the planted topics, from the last feature to the first.
  void WriteReversedEdges(const std::function<std::string(int)>& name) {
    std::string edges = "parent,child,probability\n";
    for (int id = Corpus::kWords - 1; id >= 0; --id) {
      absl::StrAppend(&edges, "topic", id / 6, ",", name(id), ",", 0.3 + 0.02 * id, "\n");
    }
    Write("edges.csv", edges);
  }

  const std::map<std::string, std::string> files_ = EveryFormat(Corpus(150, 1));
};

TEST_F(FormatsTest, EveryFormatTrainsAndScoresAlike) {
  ASSERT_EQ(files_.size(), 12);
  Out("beliefnet train reference.bnet c.svm --vocab vocab.txt --epochs 3");
  const double expected = Score("reference.bnet c.svm");
  for (const auto& [arguments, contents] : files_) {
    EXPECT_EQ(Score("reference.bnet " + arguments), expected) << arguments;
    Out("rm -f m.bnet; beliefnet train m.bnet --vocab vocab.txt --epochs 3 " + arguments);
    EXPECT_EQ(Score("m.bnet c.svm"), expected) << arguments;
  }
  Out("gzip -k c.svm");
  EXPECT_EQ(Score("reference.bnet c.svm.gz"), expected);
}

TEST_F(FormatsTest, NumberedFormatsMatchByPositionWhateverTheyCountFrom) {
  Out("beliefnet train m.bnet c.svm --epochs 3; beliefnet export m.bnet --to graph");
  EXPECT_THAT(Read("graph/nodes.csv"), testing::StartsWith("name,role,leak\n1,observed"));
  const double expected = Score("m.bnet c.svm");
  EXPECT_EQ(Score("m.bnet c.ldac"), expected);
  EXPECT_EQ(Score("m.bnet c.svm --vocab vocab.txt"), expected);
}

TEST_F(FormatsTest, AVocabularyMatchesByNameInAnyOrder) {
  WriteReversedEdges(Corpus::Word);
  Out("beliefnet create graph.bnet --edges edges.csv; beliefnet train open.bnet c.txt --epochs 2");
  for (const std::string model : {"graph.bnet", "open.bnet"}) {
    EXPECT_EQ(Score(model + " c.svm --vocab vocab.txt"), Score(model + " c.txt"));
    EXPECT_TRUE(Fails("beliefnet evaluate " + model + " c.svm", 2, "--vocab"));
  }
  EXPECT_TRUE(Fails("beliefnet train m.bnet c.svm --edges edges.csv", 2, "--vocab"));
}

TEST_F(FormatsTest, AGraphOfNumbersMatchesByNumberInAnyOrder) {
  WriteReversedEdges(Corpus::Word);
  Out("beliefnet create words.bnet --edges edges.csv");
  WriteReversedEdges([](int id) { return std::to_string(id + 1); });
  Out("beliefnet create reversed.bnet --edges edges.csv");
  Out("beliefnet train ordered.bnet c.svm --edges edges.csv --epochs 0");
  const double expected = Score("words.bnet c.txt");
  EXPECT_NEAR(Score("reversed.bnet c.svm"), expected, 1e-3);
  EXPECT_NEAR(Score("ordered.bnet c.svm"), expected, 1e-3);
}

TEST_F(FormatsTest, ItemsMatchTheModelsInAnyLetterCase) {
  Out("tr a-z A-Z < baskets.csv > upper.baskets; tr a-z A-Z < vocab.txt > upper.txt");
  WriteReversedEdges(Corpus::Word);
  Out("beliefnet train open.bnet baskets.csv --epochs 2");
  Out("beliefnet train graph.bnet upper.baskets --edges edges.csv --epochs 2 --item-case ignore");
  for (const std::string model : {"open.bnet", "graph.bnet"}) {
    const double expected = Score(model + " baskets.csv");
    EXPECT_EQ(Score(model + " upper.baskets --item-case ignore"), expected);
    EXPECT_EQ(Score(model + " c.svm --vocab upper.txt"), expected);
  }
}

TEST_F(FormatsTest, AModelThatKeepsCaseNeedsNoOptionLater) {
  Write("a.baskets", "Milk,tea\nmilk,jam\nMilk,tea\nmilk,jam\n");
  Out("beliefnet train m.bnet a.baskets --item-case keep --epochs 1");
  EXPECT_EQ(Json("beliefnet evaluate m.bnet a.baskets").at("log_likelihood"),
            Json("beliefnet evaluate m.bnet a.baskets --item-case keep").at("log_likelihood"));
}

TEST_F(FormatsTest, SeedsTakeTheSpellingOfTheItems) {
  Write("a.baskets", "whole milk,tea\nwhole milk,jam\ntea,jam\n");
  Write("seeds.txt", "dairy: Whole\u00A0Milk, TEA\n");
  for (int run = 0; run < 2; ++run)
    Out("beliefnet train m.bnet a.baskets --seed-words seeds.txt --epochs 1");
  Out("beliefnet export m.bnet --to graph");
  EXPECT_THAT(Read("graph/edges.csv"), testing::HasSubstr("dairy,whole milk,"));
  EXPECT_THAT(Read("graph/nodes.csv"), testing::Not(testing::HasSubstr("TEA")));
}

}  // namespace
}  // namespace beliefnet::cli
