// Tables as pandas, R and spreadsheets save them, and the look-alikes that must stay data.

#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tests/client/formats/scratch_files.h"

namespace beliefnet::formats {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;
using SavedTablesTest = ScratchFiles;

// `count` copies of `pattern`, with each one's number from 0 in place of #.
Lines Numbered(const std::string& pattern, int count = 8) {
  Lines lines;
  for (int i = 0; i < count; ++i) {
    lines.push_back(absl::StrReplaceAll(pattern, {{"#", absl::StrCat(i)}}));
  }
  return lines;
}

std::string Rows(const std::string& pattern, int count = 8) {
  std::string text;
  for (const std::string& line : Numbered(pattern, count)) absl::StrAppend(&text, line, "\n");
  return text;
}

TEST_F(SavedTablesTest, SortedItemsOfEqualNumberAreNotTakenForCounts) {
  const std::string rows = "1 4 7 9\n2 4 8 9\n1 5 7 10\n";
  EXPECT_THAT(Error("a.dat", rows), HasSubstr("give --format baskets"));
  EXPECT_EQ(Read("a.baskets", rows), (Lines{"1 4 7 9", "2 4 8 9", "1 5 7 10"}));
  EXPECT_EQ(Read("a.matrix", rows)[0], "0 1:4 2:7 3:9");
}

TEST_F(SavedTablesTest, TheIndexAndPaddingOfBasketsAreNotItems) {
  EXPECT_EQ(Read("a.baskets", ",0,1\n0,tea,jam\n1,jam,\n2,tea,\n", {.with_ids = true}),
            (Lines{"0=tea jam", "1=jam", "2=tea"}));
  EXPECT_EQ(Read("a.baskets", ",V1,V2\n" + Rows("r#,tea,NA"), {.with_ids = true}),
            Numbered("r#=tea"));
  EXPECT_EQ(Read("a.baskets", "tea,NA,NA\ntea,jam,NA\n"), (Lines{"tea", "tea jam"}));
  EXPECT_EQ(Read("a.baskets", "tea,NA\ntea,EU\n"), (Lines{"tea NA", "tea EU"}));
  EXPECT_EQ(Read("a.baskets", ",tea\njam\negg\n"), (Lines{"tea", "jam", "egg"}));
}

TEST_F(SavedTablesTest, OneItemALineIsRefused) {
  for (const char* const table :
       {"TransactionID,Item\n1,tea\n2,tea\n1,jam\n",
        "order_id,product,quantity\n1,tea,2\n1,jam,1\n", "0,tea\n0,jam\n1,tea\n"}) {
    EXPECT_THAT(Error("a.baskets", table), HasSubstr("on one line")) << table;
  }
  EXPECT_THAT(Error("a.csv", "doc_id,word_id,count\n0,5,1\n0,7,2\n"), HasSubstr("on one line"));
  EXPECT_EQ(Read("a.baskets", "0,tea\n0,jam\n", {.id_column = "none"}), (Lines{"0 tea", "0 jam"}));
  EXPECT_EQ(Read("a.baskets", "customer,item1,item2\n1,tea,jam\n1,tea,egg\n"),
            (Lines{"tea jam", "tea egg"}));
}

TEST_F(SavedTablesTest, ItemsThatShareACellAreRefused) {
  EXPECT_THAT(Error("a.baskets", Rows("tea\njam\ntea jam", 3)), HasSubstr("--separator space"));
  EXPECT_EQ(Read("a.baskets", Rows("milk\nwhole milk\nrye bread", 3))[1], "whole milk");
  EXPECT_THAT(Error("a.baskets", "items\n\"['tea', 'jam']\"\n"), HasSubstr("Python list"));
  EXPECT_THAT(Error("a.baskets", "@ITEM=1=tea\n1\n"), HasSubstr("SPMF"));
}

TEST_F(SavedTablesTest, AHeaderOfNumbersIsNotARow) {
  EXPECT_EQ(Read("a.csv", ",101,205\n" + Rows("#,0,1", 3), {.with_ids = true}),
            Numbered("#=205", 3));
  for (const std::string header : {"0,1,2\n", "101,205,317\n"}) {
    EXPECT_THAT(Error("a.csv", header + Rows("1,0,1")), HasSubstr("--header or --no-header"));
  }
  EXPECT_EQ(Read("a.csv", "0,1,2\n" + Rows("1,0,2")).size(), 9u);
  EXPECT_EQ(Read("a.csv", ",1,0\n0,0,1\n1,1,0\n")[0], "1 ?1");
}

TEST_F(SavedTablesTest, OnlyWhatCannotBeARowIsARepeatedHeader) {
  EXPECT_EQ(Read("a.csv", "0,1\n1,0\n0,1\n", {.header = true}), (Lines{"0", "1"}));
  EXPECT_EQ(Read("a.csv", Rows("0,1,2\n1,0,1", 2), {.header = true}), Lines(2, "0 2"));
  EXPECT_EQ(Read("a.csv", Rows("\xEF\xBB\xBF\"text\"\nno mail on day #", 2)),
            Numbered("no mail on day #", 2));
}

TEST_F(SavedTablesTest, SumsInTheMarginsAreNotData) {
  EXPECT_EQ(Read("a.csv", "doc,a,b,All\np,1,0,1\nq,1,1,2\nAll,2,1,3\n"), (Lines{"a", "a b"}));
  EXPECT_EQ(Read("a.csv", "doc,a,b,All\np,1,0,1\nq,1,1,0\nAll,0,1,0\n"),
            (Lines{"a All", "a b", "b"}));
  const std::string table = "a,b,Grand Total\n1,0,1\n1,1,2\n";
  EXPECT_EQ(Read("a.csv", table), (Lines{"a", "a b"}));
  EXPECT_EQ(Read("a.csv", table, {.label_columns = {"none"}})[0], "a Grand Total");
}

TEST_F(SavedTablesTest, LeadingColumnsThatCountUpAreNotFeatures) {
  EXPECT_EQ(Read("a.csv", "index,a,b\n" + Rows("5#,1,0"), {.with_ids = true}), Numbered("5#=a"));
  EXPECT_EQ(Read("a.csv", ",X,a\n" + Rows("#,1#,1"), {.with_ids = true}), Numbered("#=a"));
  EXPECT_EQ(Read("a.csv", ",Unnamed: 0,a\n0,7,1\n1,3,1\n2,9,1\n"), Lines(3, "a"));
  EXPECT_EQ(Read("a.csv", Rows("#,0,1"), {.with_ids = true}), Numbered("#=1"));
  EXPECT_THAT(Error("a.csv", Rows("#,0,1", 4)), HasSubstr("give --id-column 1"));
  EXPECT_EQ(Read("a.csv", ",X,a\n" + Rows("#,1#,0"), {.id_column = "none"}), Numbered("X:1#"));
  const std::string ages = "age,a\n" + Rows("2#,0");
  EXPECT_EQ(Read("a.csv", ages, {.id_column = "none"}), Numbered("age:2#"));
  EXPECT_EQ(Read("a.csv", ages, {.known_names = [] { return Lines{"age"}; }}), Numbered("age:2#"));
}

TEST_F(SavedTablesTest, TheIndexOfTextGivesItsIds) {
  EXPECT_EQ(Read("a.csv", ",text\n7,no mail\n9,disk full\n", {.with_ids = true}),
            (Lines{"7=no mail", "9=disk full"}));
}

TEST_F(SavedTablesTest, LinesOfSeparatorsAboveARowAreReported) {
  EXPECT_EQ(Read("a.csv", "a,b\n1,0\n,\n0,1\n,\n"), (Lines{"a", "b"}));
  EXPECT_THAT(report_.notes, Contains(HasSubstr("passed over 1 line with only separators")));
  EXPECT_EQ(Read("a.csv", "a,b\n1,0\n\n0,1\n,\n"), (Lines{"a", "b"}));
  EXPECT_THAT(report_.notes, Not(Contains(HasSubstr("passed over"))));
}

TEST_F(SavedTablesTest, TheFirstQuoteOfATsvFileMayComeLate) {
  const auto after_head = [this](const std::string& tail) {
    Lines rows = Read("a.tsv", "text\n" + Rows("no mail", 1100) + tail);
    std::erase(rows, "no mail");
    return rows;
  };
  EXPECT_EQ(after_head("\"two\nlines\"\n\"a \"\"b\"\"\"\n"), (Lines{"two\nlines", "a \"b\""}));
  EXPECT_EQ(after_head("\"Hi\" he said\n\"so\"\n"), (Lines{"\"Hi\" he said", "\"so\""}));
  EXPECT_EQ(after_head("\"open\n" + Rows("no mail", 1100)), Lines{"\"open"});
}

TEST_F(SavedTablesTest, AHeaderOneCellShortStandsAboveRowNames) {
  EXPECT_EQ(Read("a.matrix", "\"a\" \"b\"\n" + Rows("\"#\" 0 1", 2), {.with_ids = true}),
            Numbered("#=b", 2));
  EXPECT_EQ(Read("a.tsv", "a\tb\np\t1\t0\nq\t0\t1\n", {.with_ids = true}), (Lines{"p=a", "q=b"}));
  EXPECT_THAT(Error("a.csv", "id,text\n" + Rows("#,one,two")), HasSubstr("the row has 3 cells"));
  EXPECT_THAT(Error("a.csv", "n,a\n" + Rows("#,0,5")), HasSubstr("the row has 3 cells"));
}

TEST_F(SavedTablesTest, OtherCellsSettleADecimalComma) {
  EXPECT_EQ(Read("a.csv", "a;b\n0,5;1,125\n"), Lines{"a:0.5 b:1.125"});
  EXPECT_THAT(Error("a.csv", "a;b\n0,5;0.5\n1;1,125\n"), HasSubstr("\"1,125\""));
}

}  // namespace
}  // namespace beliefnet::formats
