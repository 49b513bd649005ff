#include <gmock/gmock.h>

#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "client/formats/csv_cell.h"
#include "tests/client/formats/scratch_files.h"
#include "tests/status_matchers.h"

namespace beliefnet::formats {
namespace {

using absl::StrReplaceAll;
using testing::HasSubstr;
using TablesTest = ScratchFiles;

// `table`, which has no quotes, as people and spreadsheets also save it.
Lines SavedForms(const std::string& table) {
  const std::string quoted = "\"" + StrReplaceAll(table, {{",", "\",\""}, {"\n", "\"\n\""}});
  return {table,
          "\xEF\xBB\xBF" + table,
          table.substr(0, table.size() - 1),
          table + "\n  \n,,\n",
          quoted.substr(0, quoted.size() - 1),
          StrReplaceAll(table, {{"\n", "\r\n"}}),
          StrReplaceAll(table, {{"\n", "\r"}}),
          StrReplaceAll(table, {{"\n", ",\n"}}),
          StrReplaceAll(table, {{",", ";"}}),
          StrReplaceAll(table, {{",", "\t"}}),
          StrReplaceAll(table, {{",", " , "}}),
          "sep=|\n" + StrReplaceAll(table, {{",", "|"}}),
          "Monthly report,,\n,,\n" + table,
          "# Exported: today\n# Source: here\n" + table,
          "```csv\n" + table + "```\n"};
}

TEST_F(TablesTest, TheWayATableIsSavedChangesNothing) {
  const std::vector<std::pair<std::string, Lines>> tables = {
      {"ID,Text,score\na,the printer is broken,1\nb,no mail today,2\n",
       {"a=the printer is broken", "b=no mail today"}},
      {"3,the printer is broken,x\n4,no mail came today,x\n",
       {"1=the printer is broken", "2=no mail came today"}},
      {"id,fever,cough\np,1,0\nq,2,1\n", {"p=fever", "q=fever:2 cough"}},
      {"1,0,0\n0,0,0\n0,2,1\n", {"1=0", "2=", "3=1:2 2"}},
  };
  for (const auto& [table, rows] : tables) {
    for (const std::string& form : SavedForms(table)) {
      EXPECT_EQ(Read("a.CSV", form, {.with_ids = true}), rows) << form;
    }
  }
}

TEST_F(TablesTest, TextColumnsGoByNameOrNumberAndAreJoined) {
  const std::string table = "key,subject,body\nk,no mail today,it has not come since noon\n";
  EXPECT_EQ(Read("a.csv", table), Lines{"no mail today\nit has not come since noon"});
  EXPECT_THAT(report_.notes, testing::ElementsAre(HasSubstr("--text-column")));
  EXPECT_THAT(Error("a.csv", "id,street,body\n1,Old Mill Lane,no mail came today\n"),
              HasSubstr("columns \"street\", \"body\" may all hold text; give --text-column"));
  EXPECT_EQ(Read("a.csv", table, {.text_columns = {"2"}}), Lines{"no mail today"});
  EXPECT_EQ(
      Read("a.csv", table, {.text_columns = {"BODY", "2"}, .id_column = "key", .with_ids = true}),
      Lines{"k=it has not come since noon\nno mail today"});
  EXPECT_THAT(Error("a.csv", table, {.text_columns = {"bdy"}}),
              HasSubstr("no column is called \"bdy\""));
  EXPECT_THAT(Error("a.csv", table, {.text_columns = {"4"}}), HasSubstr("go from 1 to 3"));
  EXPECT_THAT(Error("a.svm", "1 1:1\n", {.text_columns = {"1"}}), HasSubstr("does not apply"));
}

TEST_F(TablesTest, AFirstRowThatMayBeAHeaderIsNeitherDroppedNorKeptByGuess) {
  const std::string table = "red,apple\ngreen,pear\n";
  EXPECT_THAT(Error("a.csv", table, {.text_columns = {"2"}}), HasSubstr("--header or --no-header"));
  EXPECT_EQ(Read("a.csv", table, {.text_columns = {"2"}, .header = true}), Lines{"pear"});
  EXPECT_EQ(Read("a.csv", table, {.text_columns = {"2"}, .header = false}),
            (Lines{"apple", "pear"}));
  EXPECT_THAT(Error("a.csv", "0,1,2,3\n1,0,0,1\n"), HasSubstr("--header or --no-header"));
  EXPECT_THAT(Error("a.csv", "#REF!,one two three four\n1,five six seven eight\n"),
              HasSubstr("--header"));
  EXPECT_THAT(Error("a.csv", "1,x,0,0,1\n1,0,0,1,1\n0,1,1,0,0\n"),
              HasSubstr("a.csv:1: column 2: \"x\""));
}

TEST_F(TablesTest, AHeaderOfUnusualNamesDiffersFromTheRowsBelow) {
  std::string rows;
  for (int i = 0; i < 60; ++i)
    absl::StrAppend(&rows, i % 2 ? "loan" : "card", ",I was charged twice on day ", i, " again\n");
  EXPECT_EQ(Read("a.csv", "Product,Consumer complaint narrative\n" + rows), Read("b.csv", rows));
  EXPECT_EQ(report_.rows, 60u);
}

TEST_F(TablesTest, PunctuationIsNotASeparator) {
  const Lines texts = {"the disk is full, so the job has stopped",
                       "no mail came today, and none went out"};
  EXPECT_EQ(Read("a.tsv", texts[0] + "\n" + texts[1], {.text_columns = {"1"}}), texts);
}

TEST_F(TablesTest, StrayQuotesNeverMergeRows) {
  EXPECT_EQ(
      Read("a.csv", "id,text\n1,a 5\" disk\n\"2,3\",say \"hi\"\n3,\"two\r\nlines \"\"here\"\"\"\n"),
      (Lines{"a 5\" disk", "say \"hi\"", "two\r\nlines \"here\""}));
  EXPECT_THAT(Error("a.csv", "id,text\n1,ok\n2,\"open\n3,\"next\"\n"),
              HasSubstr("a quote on line 3"));
  EXPECT_THAT(Error("a.csv", "id,text\n1,ok\n2,\"open\n3,next\n"), HasSubstr("a quote on line 3"));
  EXPECT_EQ(Read("a.tsv", "id\ttext\n1\t\"open\n2\t\"Hi\" he said\n"),
            (Lines{"\"open", "\"Hi\" he said"}));
  EXPECT_EQ(Read("a.tsv", "id\ttext\n1\t\"a\tb\nc\"\n"), Lines{"a\tb\nc"});
}

TEST_F(TablesTest, AnyTextSurvivesBeingWrittenAsACell) {
  const Lines pieces = {"a", "é", " ", ",", ";", "\t", "\"", "\n", "\r\n", "|", "word"};
  std::mt19937 random(3);
  for (int round = 0; round < 30; ++round) {
    std::string table = "id,text\n";
    Lines texts;
    for (int row = 0; row < 12; ++row) {
      std::string text = "x";
      for (int n = random() % 8; n > 0; --n) text += pieces[random() % pieces.size()];
      texts.push_back(text + "y");
      absl::StrAppend(&table, row, ",", CsvTextCell(texts.back()), "\n");
    }
    EXPECT_EQ(Read("a.csv", table), texts) << table;
  }
}

TEST_F(TablesTest, ARowOfTheWrongWidthIsAnError) {
  EXPECT_THAT(Error("a.csv", "id,text\n1,fine\n2,also fine\n3,one, two\n"),
              HasSubstr("a.csv:4: the row has 3 cells and the table has 2"));
  EXPECT_THAT(Error("a.data", "1,0,1\n0,0,1\n1,1,1\n0,1\n"),
              HasSubstr("a.data:4: the row has 2 cells"));
  EXPECT_THAT(Error("a.data", "1,0,1\n", {.features = 4}), HasSubstr("has 3 columns of numbers"));
  EXPECT_THAT(Error("a.csv", "id,a,b\np,1,0\nq,1,1\nTotal,2,0\n"),
              HasSubstr("a.csv:4: this looks like a row of totals"));
}

TEST_F(TablesTest, UnitsAndTotalsAreNotRows) {
  EXPECT_EQ(Read("a.csv", "id,a,b\n,kg,(m)\np,1,0\nq,1,1\nTotal,2,1\n"), (Lines{"a", "a b"}));
  EXPECT_EQ(Read("a.csv", "a,b\n-,-\n1,0\n1,1\n"), (Lines{"a", "a b"}));
  EXPECT_EQ(Read("a.csv", "text,n\n,%\none,1\ntwo,2\nTotal,3\n"), (Lines{"one", "two"}));
  EXPECT_EQ(Read("a.csv", "text,n\none,1\ntwo,2\nTotal,1\n"), (Lines{"one", "two", "Total"}));
  EXPECT_EQ(Read("a.csv", "a,b\nNA,NA\n1,0\n1,1\n").size(), 3u);
  EXPECT_THAT(Error("a.csv", "id,a,b\np,x,y\nq,1,0\nr,1,1\n"), HasSubstr("a.csv:2: column 2"));
}

TEST_F(TablesTest, AColumnOfClassLabelsIsNotAFeature) {
  const std::string rows = "\n1,1,1\n0,1,0\n";
  EXPECT_EQ(Read("a.csv", "Label,a,b" + rows), (Lines{"a b", "a"}));
  EXPECT_EQ(Read("a.csv", "x1,x2,y" + rows), (Lines{"x1 x2", "x2"}));
  EXPECT_EQ(Read("a.csv", "w,x,y" + rows), (Lines{"w x y", "x"}));
  EXPECT_THAT(Error("a.csv", "a,class,b" + rows), HasSubstr("give --label-column"));
  EXPECT_EQ(Read("a.csv", "a,class,b" + rows, {.label_columns = {"class"}}), (Lines{"a b", ""}));
  const Lines as_feature = {"a b target", "b"};
  EXPECT_EQ(Read("a.csv", "a,b,target" + rows, {.label_columns = {"none"}}), as_feature);
  EXPECT_EQ(Read("a.csv", "a,b,target" + rows, {.known_names = [] { return Lines{"target"}; }}),
            as_feature);
  EXPECT_EQ(Read("a.csv", "7,0,1\n3,1,0\n", {.label_columns = {"1"}}), (Lines{"1", "0"}));
}

TEST_F(TablesTest, AMatrixNamesItsFeaturesInAnyOrder) {
  ASSERT_OK_AND_ASSIGN(const Lines rows, ReadPaths({Write("a.csv", "a,b\n1,0\na,b\n0,3\n"),
                                                    Write("b.csv", "b,a\nTRUE,no\n")}));
  EXPECT_EQ(rows, (Lines{"a", "b:3", "b"}));
  EXPECT_EQ(features_.names, (Lines{"a", "b"}));
  EXPECT_TRUE(FailsWith(ReadPaths({Path("a.csv"), Write("c.csv", "a,c\n1,0\n")}),
                        absl::StatusCode::kInvalidArgument, "\"c\" is not in the first file"));
  EXPECT_THAT(Error("a.csv", "a,a\n1,0\n"), HasSubstr("two columns are called \"a\""));
}

TEST_F(TablesTest, TheIndexThatPandasAndRWriteIsNotAFeature) {
  EXPECT_EQ(Read("a.csv", ",a,b\n0,1,0\n1,1,1\n", {.with_ids = true}), (Lines{"0=a", "1=a b"}));
  EXPECT_EQ(Read("a.csv", ",0,1,2\n0,1,0,0\n1,0,0,1\n"), (Lines{"0", "2"}));
  EXPECT_EQ(Read("a.csv", "\"\",\"a\",\"b\"\n\"r\",1,0\n", {.with_ids = true}), Lines{"r=a"});
  EXPECT_EQ(Read("a.csv", "# a,b\n1,0\n"), Lines{"a"});
  EXPECT_EQ(Read("a.csv", "cat,id,dog\n1,0,0\n0,1,0\n0,0,1\n"), (Lines{"cat", "id", "dog"}));
}

TEST_F(TablesTest, MissingCellsAreUnobservedAndZerosAreAbsent) {
  EXPECT_EQ(Read("a.csv", "a,b,c\n1,0,0\n1,,NA\n0,0,1\n0,0,0\n"), (Lines{"a", "a ?b ?c", "c", ""}));
  // Blanks at the right do not make padded baskets of it.
  EXPECT_EQ(Read("a.csv", "a,b,c\n1,0,1\n0,1,\n1,1,0\n"), (Lines{"a c", "b ?c", "a b"}));
  EXPECT_THAT(Error("a.csv", "a,b\n1,2\u00A0x\n1,0\n0,1\n"), HasSubstr("2<no-break space>x"));
  EXPECT_EQ(Read("a.csv", "1,0,1\n?,1,0\n"), (Lines{"0 2", "1 ?1"}));
  ASSERT_OK_AND_ASSIGN(const auto reader, RowReader::Open({Path("a.csv")}, {}));
  v1::Rows rows;
  ASSERT_OK(reader->Read(10, rows));
  EXPECT_EQ(rows.unlisted(), v1::UNLISTED_ABSENT);
}

TEST_F(TablesTest, NumbersThatCouldMeanTwoThingsAreRefused) {
  EXPECT_EQ(Read("a.csv", "a;b\n0,5;1,25\n"), Lines{"a:0.5 b:1.25"});
  EXPECT_EQ(Read("a.csv", "a;b\n0.5;1.125\n"), Lines{"a:0.5 b:1.125"});
  EXPECT_THAT(Error("a.csv", "a;b\n1;2\n0,5;1.500\n"), HasSubstr("a.csv:3: column 2: \"1.500\""));
  EXPECT_THAT(Error("a.csv", "a;b\n1;2\n1;1,500\n"), HasSubstr("a.csv:3: column 2: \"1,500\""));
}

TEST_F(TablesTest, BasketsMayBeRaggedPaddedOrNumbered) {
  const Lines baskets = {"milk rye bread eggs", "eggs", "rye bread milk", "tea milk", "milk"};
  EXPECT_EQ(Read("a.csv", "milk,rye bread ,eggs\neggs\nrye bread,milk\ntea,milk\nmilk\n"), baskets);
  EXPECT_EQ(Read("a.csv", "milk;rye bread;eggs\neggs;;\nrye bread;milk;\ntea;milk;\nmilk;;\n"),
            baskets);
  EXPECT_EQ(Read("a.dat", "10 20\n30\n", {.format = "baskets"}), (Lines{"10 20", "30"}));
  EXPECT_EQ(Read("a.baskets", "t1,a,b\nt2\n", {.id_column = "1", .with_ids = true}),
            (Lines{"t1=a b", "t2="}));
  EXPECT_THAT(Error("a.csv", "a,b\nc,d\n"), HasSubstr("--format baskets"));
  EXPECT_THAT(Error("a.csv", "tea,dark rye bread\n"), HasSubstr("--format baskets"));
}

TEST_F(TablesTest, AnItemHasOneSpelling) {
  EXPECT_EQ(Read("a.baskets", "MILK,rye\u00A0 bread,cafe\u0301\nmilk,Rye Bread\nmilk,CAF\u00C9\n"),
            (Lines{"milk rye bread caf\u00E9", "milk rye bread", "milk caf\u00E9"}));
  EXPECT_EQ(Read("a.baskets", "Milk\nmilk\n", {.item_case = LetterCase::kKeep}),
            (Lines{"Milk", "milk"}));
  EXPECT_EQ(Read("a.baskets", "ice tea\nIce-Tea.\n"), Lines(2, "ice tea"));
  EXPECT_EQ(Read("a.jsonl", R"(["US","us","e\u0301 "," "])"), Lines{"US us \u00E9  "});
}

TEST_F(TablesTest, IdsThatDifferInCaseAreNeitherMergedNorKeptApartByGuess) {
  EXPECT_THAT(Error("a.baskets", "x7Q\nX7q\n"),
              HasSubstr("a.baskets:2: \"X7q\" differs from \"x7Q\""));
  EXPECT_EQ(Read("a.baskets", "x7Q\nX7q\n", {.item_case = LetterCase::kIgnore}), Lines(2, "x7Q"));
  EXPECT_EQ(Read("a.csv", "a,A\n1,1\n"), Lines{"a A"});
}

TEST_F(TablesTest, WhatStandsAboveBasketsIsNotTakenForOne) {
  std::string baskets;
  for (int i = 0; i < 5; ++i) baskets += "a,b,c\nb\n";
  EXPECT_EQ(Read("a.baskets", "Item 1,Item 2,Item 3\n" + baskets).size(), 10u);
  EXPECT_THAT(Error("a.baskets", "Sales\n\n" + baskets), HasSubstr("may be a title"));
  EXPECT_EQ(Read("a.baskets", "Sales\n\n" + baskets, {.skip_lines = 1}).size(), 10u);
  EXPECT_THAT(Error("a.baskets", "Sales,,\n" + baskets), HasSubstr("may be a title"));
  EXPECT_EQ(Read("a.baskets", "First product,Second product\n" + baskets).size(), 10u);
  EXPECT_EQ(Read("a.baskets", "Order,what\n7,a,b\n", {.with_ids = true}), Lines{"7=a b"});
  EXPECT_THAT(Error("a.baskets", "Order,what\n7,a\n7,b\n"), HasSubstr("on one line"));
  EXPECT_THAT(Error("a.baskets", "one,two,three\n" + baskets), HasSubstr("line 1: nothing on it"));
  EXPECT_EQ(Read("a.baskets", "one,two,three\n" + baskets, {.header = false}).size(), 11u);
  EXPECT_EQ(Read("a.baskets", "hygiene articles\na,b\n").size(), 2u);
  // Where most items are rare, so may those of the first basket be.
  EXPECT_EQ(Read("a.baskets", "a,b\nc\nd,e\nf\ng,h\ni\nj,k\nl\nm\n").size(), 9u);
}

TEST_F(TablesTest, RowsBeyondTheHeadAreReadAlike) {
  std::string table = "id,text\n";
  for (int i = 0; i < 700; ++i) absl::StrAppend(&table, i, ",\"first\nsecond\"\n");
  EXPECT_EQ(Read("a.csv", table), Lines(700, "first\nsecond"));
}

TEST_F(TablesTest, TooManyColumnsAreRefused) {
  EXPECT_THAT(Error("a.baskets", "a" + std::string(5'000'000, ',')),
              HasSubstr("limit of 4194304 columns"));
}

}  // namespace
}  // namespace beliefnet::formats
