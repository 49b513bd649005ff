#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unicode/brkiter.h>

#include <memory>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "core/base/random.h"
#include "core/data/token_admission.h"
#include "core/data/tokenizer.h"
#include "core/data/vocabulary.h"
#include "tests/status_matchers.h"

namespace beliefnet {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::string> Split(const std::string& text, const Tokenizer::Options& options = {}) {
  std::vector<std::string> tokens;
  Tokenizer(options).Split(text, [&](absl::string_view token) { tokens.emplace_back(token); });
  return tokens;
}

TEST(TokenizerTest, FoldsCaseAndDropsStopWordsNumbersAndPossessives) {
  EXPECT_THAT(Split("The Kernel's 3 disks DON’T spin: it's x86-64, (v2.1) in 1999!"),
              ElementsAre("kernel", "disks", "spin", "x86", "v2.1"));
}

TEST(TokenizerTest, EquivalentSpellingsMatch) {
  EXPECT_THAT(Split("caf\u00e9 cafe\u0301 CAF\u00c9 Stra\u00dfe \ufb01le \uff21\uff22"),
              ElementsAre("café", "café", "café", "strasse", "file", "ab"));
}

TEST(TokenizerTest, SplitsScriptsWrittenWithoutSpaces) {
  EXPECT_THAT(Split("我喜欢北京。"), ElementsAre("我", "喜欢", "北京"));
  EXPECT_THAT(Split("ภาษาไทยง่าย"), ElementsAre("ภาษา", "ไทย", "ง่าย"));
  EXPECT_THAT(Split("Привет, мир"), ElementsAre("привет", "мир"));
}

TEST(TokenizerTest, SplitsAtAZeroWidthSpaceAndAtAnAtSign) {
  EXPECT_THAT(Split("alpha\u200bbeta bob@example.com"),
              ElementsAre("alpha", "beta", "bob", "example.com"));
}

TEST(TokenizerTest, CutsOffARunOfCombiningMarks) {
  std::string marks;
  for (int i = 0; i < 15; ++i) marks += "\u0301\u0316";
  const std::vector<std::string> longest = Split("zq" + marks + " disk");
  ASSERT_EQ(longest.size(), 2);
  for (int i = 0; i < 15; ++i) marks += marks;
  EXPECT_EQ(Split("zq" + marks + " disk"), longest);
}

TEST(TokenizerTest, HonoursItsOptions) {
  EXPECT_THAT(Split("The Élan a 42 Disk DISK", {.english_stop_words = false,
                                                .stop_words = {"disk", "éLAN"},
                                                .fold_case = false,
                                                .keep_numbers = true,
                                                .min_length = 1}),
              ElementsAre("The", "a", "42"));
  EXPECT_THAT(Split(std::string(500, 'q') + " " + std::string(500, 'q') + "1"), IsEmpty());
}

// The shortcut for plain words must find what ICU finds in the uncut text.
TEST(TokenizerTest, AgreesWithIcuAloneOnRandomAscii) {
  UErrorCode error = U_ZERO_ERROR;
  const std::unique_ptr<icu::BreakIterator> breaks(
      icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), error));
  const Tokenizer::Options all{.english_stop_words = false, .keep_numbers = true, .min_length = 1};
  Random random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text;
    for (int i = 0; i < 24; ++i) {
      const auto any = static_cast<char>(1 + random.Below(126));
      // The tokeniser has rules of its own for 's and @.
      const bool special = any == 's' || any == 'S' || any == '@';
      text += random.Bernoulli(0.6) || special ? "abZ7.' "[random.Below(7)] : any;
    }
    const icu::UnicodeString unicode = icu::UnicodeString::fromUTF8(text);
    breaks->setText(unicode);
    std::vector<std::string> expected;
    for (int begin = 0, end = 0; (end = breaks->next()) != icu::BreakIterator::DONE; begin = end) {
      if (breaks->getRuleStatus() < UBRK_WORD_NONE_LIMIT) continue;
      expected.push_back(absl::AsciiStrToLower(text.substr(begin, end - begin)));
    }
    ASSERT_EQ(Split(text, all), expected) << text;
  }
}

TEST(VocabularyTest, NumberedNamesFollowTheFirstNumber) {
  const Vocabulary vocabulary = Vocabulary::Numbered(3, 1);
  EXPECT_EQ(vocabulary.Name(2), "3");
  EXPECT_EQ(vocabulary.Find("1"), 0u);
  for (const char* name : {"0", "4", "", "1x", "-1"}) EXPECT_FALSE(vocabulary.Find(name)) << name;
}

TEST(VocabularyTest, SuggestsOnlyCloseNames) {
  Vocabulary vocabulary;
  vocabulary.Add("fever");
  vocabulary.Add("cough");
  for (const char* typo : {"Cough", "cuogh", "coug", "coughs"}) {
    EXPECT_EQ(vocabulary.FindSimilar(typo), "cough") << typo;
  }
  EXPECT_FALSE(vocabulary.FindSimilar("rash"));
  EXPECT_FALSE(Vocabulary::IsValidName("\xff"));
}

class AdmissionTest : public testing::Test {
 protected:
  // Starts from warm-up rows in which "all" is everywhere, "some" in four and "once" in one.
  void Start(const TokenAdmission::Options& options, const std::vector<std::string>& kept = {}) {
    Vocabulary seen;
    for (const char* token : {"once", "some", "all"}) seen.Add(token);
    for (FeatureId i = 0; i < 10; ++i) {
      rows_.Add(std::vector<FeatureId>{2, i == 0 ? 0 : 1 + i % 2});
    }
    admission_.emplace(options);
    vocabulary_ = admission_->Start(seen, kept, rows_);
  }

  std::vector<FeatureId> See(const std::vector<std::string>& row) {
    RowBatch batch;
    std::vector<FeatureId> known;
    std::vector<UnknownToken> unknown;
    for (const std::string& token : row) {
      const std::optional<FeatureId> id = vocabulary_.Find(token);
      id ? known.push_back(*id) : unknown.push_back({0, token});
    }
    batch.Add(known);
    return admission_->Observe(batch, unknown, vocabulary_);
  }

  RowBatch rows_;
  std::optional<TokenAdmission> admission_;
  Vocabulary vocabulary_;
};

TEST_F(AdmissionTest, StartAppliesTheFrequencyLimitsAndRenumbersTheRows) {
  Start({.min_rows = 2, .max_size = 10, .max_row_share = 0.9}, {"seed"});
  ASSERT_EQ(vocabulary_.size(), 2u);
  EXPECT_EQ(vocabulary_.Name(1), "some");
  EXPECT_THAT(rows_[0].features, IsEmpty());
  EXPECT_THAT(rows_[2].features, ElementsAre(1));
  EXPECT_THAT(See({"once", "all"}), ElementsAre(2));  // Its warm-up row counts.
  EXPECT_THAT(See({"all"}), IsEmpty());
}

TEST_F(AdmissionTest, CountsRowsAndNotOccurrences) {
  Start({.min_rows = 2, .max_size = 10});
  EXPECT_THAT(See({"new", "new", "new"}), IsEmpty());
  EXPECT_THAT(See({"new"}), ElementsAre(2));
}

TEST_F(AdmissionTest, AtTheCapOnlyTheRarestGivesUpItsId) {
  Start({.min_rows = 1, .max_size = 4}, {"seed"});
  EXPECT_THAT(See({"new"}), IsEmpty());  // It is no commoner than "once".
  EXPECT_THAT(See({"new"}), ElementsAre(3));
  EXPECT_FALSE(vocabulary_.Find("once"));
  EXPECT_EQ(vocabulary_.Find("seed"), 0u);
  EXPECT_EQ(vocabulary_.Find("all"), 1u);
  EXPECT_EQ(vocabulary_.Find("some"), 2u);
}

TEST_F(AdmissionTest, EndlessUniqueTokensTakeBoundedMemoryAndLetARealOneIn) {
  Start({.min_rows = 3, .max_size = 10});
  std::vector<std::string> row(2000);
  uint64_t most_bytes = 0;
  for (int i = 0; i < 900; ++i) {
    for (size_t k = 0; k < row.size(); ++k) row[k] = std::to_string(i * row.size() + k);
    if (i > 500 && i % 50 == 0) row[0] = "real";
    See(row);
    if (i < 450) most_bytes = std::max(most_bytes, admission_->bytes());
    ASSERT_LE(admission_->bytes(), most_bytes + 100'000);
  }
  EXPECT_EQ(vocabulary_.size(), 3u);
  EXPECT_TRUE(vocabulary_.Find("real"));
}

}  // namespace
}  // namespace beliefnet
