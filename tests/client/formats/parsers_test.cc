// The formats that are not tables, and one corpus in all formats.

#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/formats/coordinate_parsers.h"
#include "tests/client/formats/scratch_files.h"
#include "tests/status_matchers.h"

namespace beliefnet::formats {
namespace {

using absl::StrAppend;
using absl::StrCat;
using testing::HasSubstr;
using ParsersTest = ScratchFiles;

constexpr char kBanner[] = "%%MatrixMarket matrix coordinate real general\n";

TEST_F(ParsersTest, SvmlightReadsAllThatItsGrammarAllows) {
  EXPECT_EQ(Read("a.svm",
                 "# remark\n+1 qid:7 1:1 3:2.5 # 9:9\n\n-1\n1,2 2:1e1\t5:0 \n4:+3 0000000002:1#x\n"
                 "spam 1:4000000000"),
            (Lines{"0 2:2.5", "", "1:10 4:0", "3:3 1", "0:4e+09"}));
  EXPECT_EQ(features_.count, 5u);
  EXPECT_EQ(features_.first_number, 1u);
  EXPECT_FALSE(features_.declared);
}

TEST_F(ParsersTest, TheIndexBaseIsTheFormatsOrDeclaredAndNeverGuessed) {
  EXPECT_THAT(Error("a.svm", "1 1:1\n1 0:1 2:1\n"),
              HasSubstr("a.svm:2: feature 0 in input that counts from 1; give --index-base 0"));
  EXPECT_THAT(Error("a.uci", "1\n3\n1\n1 0 1\n"), HasSubstr("a.uci:4: column 0 in input that"));
  EXPECT_EQ(Read("a.svm", "1 2:1\n"), Lines{"1"});
  EXPECT_EQ(Read("a.svm", "1 2:1\n", {.index_base = 0}), Lines{"2"});
  EXPECT_EQ(features_.first_number, 0u);
  EXPECT_EQ(Read("a.ldac", "1 2:1\n"), Lines{"2"});
  EXPECT_EQ(Read("a.ldac", "1 2:1\n", {.index_base = 1}), Lines{"1"});
  EXPECT_THAT(Error("a.ldac", "1 3:1\n", {.features = 3}), HasSubstr("--index-base 1"));
}

TEST_F(ParsersTest, ErrorsGiveFileLineAndCause) {
  const std::string banner = kBanner;
  const std::vector<Lines> cases = {
      {"a.svm", "1 1:1\n1 2:-1\n", "a.svm:2: the count \"-1\" is negative"},
      {"a.svm", "1 2:nan\n", "a.svm:1: \"nan\" is not a finite number"},
      {"a.svm", "1 2:1e39\n", "too large"},
      {"a.svm", "1 2:\n", "not a finite number"},
      {"a.svm", "1 2:1x\n", "\"1x\""},
      {"a.svm", "1 word\n", "\"word\" is not a pair"},
      {"a.svm", "Results\n", "not a numeric label"},
      {"a.svm", "1 4294967297:1\n", "limit of 100000000 features"},
      {"a.ldac", "2 1:1\n", "a.ldac:1: the line declares 2 pairs and has 1"},
      {"a.vw", "1 a b\n", "a.vw:1: the line has no |"},
      {"a.vw", "| a:1x\n", "\"1x\" is not a finite number"},
      {"a.mallet", "a b c\nalone\n", "a.mallet:2: the line has no label"},
      {"a.uci", "2\n2\n2\n1 1 1\n", "ends after 1 of the 2 entries"},
      {"a.uci", "2\n2\n1\n1 1 1\n2 2 1\n", "a.uci:5: there are more than the 1 entries"},
      {"a.uci", "2\n2\n1\n3 1 1\n", "row 3 is past the 2 of the header"},
      {"a.uci", "3000000000\n2\n0\n", "limit of 10000000 empty rows"},
      {"a.uci", "1\n200000000\n0\n", "limit of 100000000"},
      {"a.uci", "1\n1\n99999999999999\n", "entries pass the limit"},
      {"a.mtx", "1 1 1\n1 1 1\n", "does not start with"},
      {"a.mtx", "%%MatrixMarket matrix coordinate complex general\n", "\"complex\" are not counts"},
      {"a.mtx", banner + "1 1 1\n1 1 1 7\n", "a.mtx:3: the entry is followed by \"7\""},
      {"a.jsonl", "\"a\"\n{\"text\": \n", "a.jsonl:2: JSON Lines needs one whole JSON value"},
      {"a.jsonl", "{\"text\":\"a\"}\n{\"x\":1}\n", "a.jsonl:2: the object has no field \"text\""},
      {"a.jsonl", "{\"a\":\"x\",\"b\":\"y\"}\n", "give --text-column"},
      {"a.jsonl", "[{\"text\":\"a\"}]\n", "one object a line"},
      {"a.json", R"(["no mail came today", "the disk is full"])", "jq -c '.[]'"},
      {"a.jsonl", "[0,1,1]\n[1,0,0]\n", "hold only 0 and 1"},
      {"a.jsonl", R"({"text":"a","score":NaN})", "null in place of NaN"},
      {"a.jsonl", R"({"text":"a","id":123456789012345678901234})", "past 64 bits"},
      {"a.jsonl", R"("\ud83d")", "surrogate"},
      {"a.jsonl", "\"a\"\n[\"b\"]\n", "earlier rows hold text"},
      {"a.jsonl", std::string(100, '[') + std::string(100, ']'), "limit of 64 levels"},
  };
  for (const Lines& c : cases) EXPECT_THAT(Error(c[0], c[1]), HasSubstr(c[2])) << c[1];
}

TEST_F(ParsersTest, MatrixMarketReadsEachLayout) {
  EXPECT_EQ(Read("a.mtx", StrCat(kBanner, "% remark\n\n 4 3 3\n3 1 2\n1 3 1\n1 2 .5\n")),
            (Lines{"2 1:0.5", "", "0:2", ""}));
  EXPECT_TRUE(features_.declared);
  EXPECT_EQ(Read("a.mtx", "%%matrixmarket MATRIX coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n"),
            (Lines{"0 1", "0"}));
  EXPECT_EQ(Read("a.mtx", "%%MatrixMarket matrix array integer general\n2 3\n1\n0\n0\n2\n3\n0\n"),
            (Lines{"0 2:3", "1:2"}));
  EXPECT_EQ(Read("a.mtx", "%%MatrixMarket matrix array real symmetric\n2 2\n1\n2\n3\n"),
            (Lines{"0 1:2", "0:2 1:3"}));
}

TEST_F(ParsersTest, AVocabularyShowsThatAMatrixIsTransposed) {
  const std::string matrix = StrCat(kBanner, "3 2 2\n3 1 1\n1 2 4\n");
  const std::string vocab = Write("vocab.txt", "a\nb\nc\n");
  EXPECT_THAT(Error("a.mtx", matrix, {.vocab = vocab}), HasSubstr("give --transpose"));
  EXPECT_EQ(Read("a.mtx", matrix, {.vocab = vocab, .transpose = true}), (Lines{"c", "a:4"}));
}

TEST(CoordinateParserTest, SortsMoreEntriesThanFitInMemory) {
  constexpr int kRows = 3000;
  RowBuilder builder({}, {});
  v1::Rows rows;
  builder.StartBatch(rows);
  ASSERT_OK_AND_ASSIGN(const auto parser, MakeUciParser(builder, /*memory_bytes=*/4000));
  ASSERT_OK(parser->ParseLine({StrCat(kRows, " 2 ", 2 * kRows)}));
  for (const int column : {1, 2}) {
    for (int row = kRows; row > 0; --row) {
      ASSERT_OK(parser->ParseLine({StrCat(row, " ", column, " ", row + column)}));
    }
  }
  ASSERT_OK(parser->Finish());
  while (parser->AddHeldRow().value()) continue;
  builder.FinishBatch();
  Lines expected;
  for (int row = 1; row <= kRows; ++row) expected.push_back(StrCat("0:", row + 1, " 1:", row + 2));
  EXPECT_EQ(Describe(rows), expected);
}

TEST_F(ParsersTest, VowpalWabbitKeepsTagsScalesAndNamespaces) {
  EXPECT_EQ(
      Read("a.vw", "1 2.0 zebra|size:2 tall:1.5 |says hi\n'two | plain\n1 2 |\n1:0 2:3 |says x",
           {.with_ids = true}),
      (Lines{"zebra=size^tall:3 says^hi", "two=plain", "3=", "4=says^x"}));
  EXPECT_EQ(Read("a.vw", "|words a b:2\n|words c\n"), (Lines{"a b:2", "c"}));
  EXPECT_EQ(Read("a.vw", "| 0:2 1\n", {.vocab = Write("vocab.txt", "a\nb\n")}), Lines{"a:2 b"});
}

TEST_F(ParsersTest, WhatTheFormatsOwnToolsAlsoTake) {
  EXPECT_EQ(Read("a.svm", "1 qid:1 sid:2 cost:0.5 2:1\n"), Lines{"1"});
  EXPECT_EQ(Read("a.svm", "# Column indices are zero-based\n1 2:1\n"), Lines{"2"});
  EXPECT_EQ(Read("a.vw", "| city:paris n:2\n"), Lines{"city:paris n:2"});
  EXPECT_EQ(Read("a.mallet", "d1, en , one two\n", {.with_ids = true}), Lines{"d1=one two"});
}

TEST_F(ParsersTest, VowpalWabbitNamespacesAreNamedAsInTraining) {
  EXPECT_EQ(Read("a.vw", "|w a b\n",
                 {.known_names =
                      [] {
                        return Lines{"w^b", "x^c"};
                      }}),
            Lines{"w^a w^b"});
  EXPECT_EQ(Read("a.vw", "|w a |x c\n", {.known_names = [] { return Lines{"a"}; }}),
            Lines{"a x^c"});
}

TEST_F(ParsersTest, MalletLinesGiveNamesAndText) {
  EXPECT_EQ(Read("a.mallet", "d1 en  one two\nmy doc\ttwo words\tthree\tfour\n\nd3 en\n",
                 {.with_ids = true}),
            (Lines{"d1=one two", "my doc=three\tfour", "d3="}));
}

TEST_F(ParsersTest, JsonLinesGiveTextTokensOrCounts) {
  EXPECT_EQ(Read("a.jsonl",
                 R"({"id": 7, "label": "x", "Text": "caf\u00e9"})"
                 "\n\n"
                 R"({"text": null})"
                 "\n\"b\"",
                 {.with_ids = true}),
            (Lines{"7=café", "2=", "3=b"}));
  EXPECT_EQ(Read("a.jsonl", R"({"items": ["a", 12]})"
                            "\n"
                            R"({"items": {"b": 2.5}})"
                            "\n[]"),
            (Lines{"a 12", "b:2.5", ""}));
  EXPECT_EQ(Read("a.jsonl", R"({"key": "k", "subject": "s", "mail": {"body": "b"}})",
                 {.text_columns = {"subject", "/mail/body"}, .id_column = "key", .with_ids = true}),
            Lines{"k=s\nb"});
}

TEST_F(ParsersTest, ArraysOfLongNamesOrSmallNumbersAreTokens) {
  EXPECT_EQ(Read("a.jsonl", "[\"bag of ripe pears\"]\n[]"), (Lines{"bag of ripe pears", ""}));
  EXPECT_EQ(Read("a.jsonl", "[0,1,1]\n[2,0,1]"), (Lines{"0 1 1", "2 0 1"}));
}

TEST_F(ParsersTest, WhatGensimSavesBesideACorpusIsSkipped) {
  Write("corpus/a.lda-c", "1 1:2\n");
  Write("corpus/a.lda-c.vocab", "cat\ndog\n");
  Write("corpus/a.lda-c.index", "\x80");
  ASSERT_OK_AND_ASSIGN(const Lines rows, ReadPaths({Path("corpus")}));
  EXPECT_EQ(rows, Lines{"1:2"});
  EXPECT_EQ(report_.skipped_files, 2u);
}

TEST_F(ParsersTest, BlankLinesOfTextAreRowsExceptAtTheEnd) {
  EXPECT_EQ(Read("a.txt", "\none\n\n \ntwo\nthree\n\n\n", {.with_ids = true}),
            (Lines{"1=", "2=one", "3=", "4=", "5=two", "6=three"}));
}

// One corpus, written here in each format by the format's own rules.
class Corpus {
 public:
  static constexpr int kWords = 9;

  explicit Corpus(int seed) : rows_(40) {
    std::mt19937 random(seed);
    for (auto& row : rows_) {
      for (int n = random() % 7; n > 0; --n) row[random() % kWords] += 1 + random() % 2;
    }
    rows_.back()[kWords - 1] = 1;
    rows_[5].clear();
  }

  static std::string Word(int id) { return StrCat("word", std::string(1, 'a' + id)); }

  // Every token of each row, in order.
  Lines Texts(const char* separator = " ") const {
    Lines texts;
    for (const auto& row : rows_) {
      Lines tokens;
      for (const auto& [id, count] : row) tokens.insert(tokens.end(), count, Word(id));
      texts.push_back(absl::StrJoin(tokens, separator));
    }
    return texts;
  }

  // The content of each file, by its name.
  std::map<std::string, std::string> Files() const {
    std::map<std::string, std::string> files = {{"text.csv", "id,text\n"}};
    Lines entries;
    for (int id = 0; id < kWords; ++id) StrAppend(&files["named.csv"], id ? "," : "", Word(id));
    for (size_t i = 0; i < rows_.size(); ++i) {
      AddNumbered(i, files, entries);
      const std::string text = Texts()[i];
      StrAppend(&files["a.txt"], text, "\n");
      StrAppend(&files["a.mallet"], i, " label ", text, "\n");
      StrAppend(&files["text.csv"], i, ",\"", text, "\"\n");
      StrAppend(&files["text.tsv"], "label\t", text, "\n");
      StrAppend(&files["a.jsonl"], "{\"text\": \"", text, "\"}\n");
      StrAppend(&files["a.baskets"], text.empty() ? "\"\"" : Texts(",")[i], "\n");
    }
    files["a.uci"] =
        StrCat(rows_.size(), "\n", kWords, "\n", entries.size(), "\n", absl::StrJoin(entries, ""));
    std::shuffle(entries.begin(), entries.end(), std::mt19937(1));
    files["a.mtx"] = StrCat(kBanner, rows_.size(), " ", kWords, " ", entries.size(), "\n",
                            absl::StrJoin(entries, ""));
    return files;
  }

 private:
  void AddNumbered(size_t i, std::map<std::string, std::string>& files, Lines& entries) const {
    std::string svm = "1", ldac = StrCat(rows_[i].size()), vw = "|";
    std::vector<int> dense(kWords);
    for (const auto& [id, count] : rows_[i]) {
      StrAppend(&svm, " ", id + 1, ":", count);
      StrAppend(&ldac, " ", id, ":", count);
      StrAppend(&vw, " ", Word(id), ":", count);
      entries.push_back(StrCat(i + 1, " ", id + 1, " ", count, "\n"));
      dense[id] = count;
    }
    StrAppend(&files["a.svm"], svm, "\n");
    StrAppend(&files["a.ldac"], ldac, "\n");
    StrAppend(&files["a.vw"], vw, "\n");
    StrAppend(&files["a.data"], absl::StrJoin(dense, " "), "\n");
    StrAppend(&files["named.csv"], "\n", absl::StrJoin(dense, ","));
  }

  std::vector<std::map<int, int>> rows_;
};

// Turns "b a:2" into "a a b".
std::string AllTokens(const std::string& row) {
  Lines tokens;
  for (const absl::string_view entry : absl::StrSplit(row, ' ', absl::SkipEmpty())) {
    const Lines parts = absl::StrSplit(entry, ':');
    tokens.insert(tokens.end(), parts.size() > 1 ? std::stoi(parts[1]) : 1, parts[0]);
  }
  std::sort(tokens.begin(), tokens.end());
  return absl::StrJoin(tokens, " ");
}

TEST_F(ParsersTest, OneCorpusInEveryFormatGivesTheSameRows) {
  std::string words;
  for (int id = 0; id < Corpus::kWords; ++id) StrAppend(&words, Corpus::Word(id), "\n");
  const std::string vocab = Write("vocab.txt", words);
  for (int seed = 0; seed < 8; ++seed) {
    const Corpus corpus(seed);
    for (const auto& [name, content] : corpus.Files()) {
      Lines rows = Read(name, content, {.vocab = vocab});
      ASSERT_GT(rows.size(), 1u) << name << ": " << rows[0];
      std::transform(rows.begin(), rows.end(), rows.begin(), AllTokens);
      EXPECT_EQ(rows, corpus.Texts()) << name << ", seed " << seed;
    }
  }
}

TEST_F(ParsersTest, AFileWithoutATellingNameIsReadRightOrRefusedWithTheOption) {
  for (const auto& [name, content] : Corpus(1).Files()) {
    // A MALLET line with spaces cannot be told from a line of text.
    if (name == "a.mallet") continue;
    const Lines expected = Read(name, content);
    const Lines unnamed = Read("unnamed.txt", content);
    if (unnamed != expected) {
      EXPECT_THAT(unnamed, testing::ElementsAre(HasSubstr("--format"))) << name;
    }
  }
  EXPECT_THAT(Error("a.dat", "1 3:1\n2 1:1 2:1\n"),
              HasSubstr("--format ldac or --format svmlight"));
  EXPECT_EQ(Read("a.txt", "1 3:1\n", {.format = "text"}), Lines{"1 3:1"});
  for (const std::string prose : {"lunch 12:30", "404", "10:00:01,123 disk is full on host two"}) {
    EXPECT_EQ(Read("a.txt", StrCat(prose, "\n", prose, "\n", prose)), Lines(3, prose));
  }
}

}  // namespace
}  // namespace beliefnet::formats
