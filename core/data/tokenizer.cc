#include "core/data/tokenizer.h"

#include <unicode/brkiter.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <array>
#include <memory>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "core/data/stop_words.h"

namespace beliefnet {
namespace {

constexpr std::array<bool, 256> ByteSet(std::string_view members) {
  std::array<bool, 256> set{};
  for (const char member : members) set[static_cast<unsigned char>(member)] = true;
  return set;
}

// ICU is many times slower than a scan of bytes, so text is first cut into runs at the ASCII
// characters that the word-break rules never join to a word. A run of plain letters, perhaps with
// punctuation that joins only between letters at its ends, is one word and needs no ICU. ICU 72
// alone counts @ as a letter, and cutting there makes all versions agree.
constexpr std::array<bool, 256> kNeverInWord = ByteSet(" \t\n\v\f\r!#$%&()*+-/<=>?@[\\]^`{|}~");
constexpr std::array<bool, 256> kOnlyInsideWord = ByteSet("\"',.:;");

bool Has(const std::array<bool, 256>& set, char byte) {
  return set[static_cast<unsigned char>(byte)];
}

// Normalisation sorts each run of combining marks in quadratic time, so a run is cut off at the
// length of Unicode's stream-safe format (UAX 15), which no real text reaches. It would also delete
// the zero-width space, which parts words.
icu::UnicodeString Prepare(const icu::UnicodeString& text, const icu::Normalizer2& normalizer) {
  constexpr int kMostMarks = 30;
  icu::UnicodeString prepared;
  for (int32_t i = 0, marks = 0; i < text.length(); i = text.moveIndex32(i, 1)) {
    const UChar32 character = text.char32At(i) == u'\u200b' ? u' ' : text.char32At(i);
    marks = normalizer.hasBoundaryBefore(character) != 0 ? 0 : marks + 1;
    if (marks <= kMostMarks) prepared.append(character);
  }
  return prepared;
}

icu::UnicodeString Normalize(absl::string_view text, bool fold_case) {
  UErrorCode error = U_ZERO_ERROR;
  const icu::Normalizer2* normalizer = fold_case ? icu::Normalizer2::getNFKCCasefoldInstance(error)
                                                 : icu::Normalizer2::getNFKCInstance(error);
  const icu::StringPiece bytes(text.data(), static_cast<int32_t>(text.size()));
  icu::UnicodeString normal =
      normalizer->normalize(Prepare(icu::UnicodeString::fromUTF8(bytes), *normalizer), error);
  for (int32_t i = 0; i < normal.length(); ++i) {
    if (normal[i] == u'\u2019') normal.setCharAt(i, u'\'');  // The typographer's apostrophe.
  }
  return normal;
}

std::string Fold(absl::string_view text) {
  std::string folded;
  return Normalize(text, true).toUTF8String(folded);
}

icu::BreakIterator& WordBreaks() {
  thread_local const std::unique_ptr<icu::BreakIterator> breaks = [] {
    UErrorCode error = U_ZERO_ERROR;
    return std::unique_ptr<icu::BreakIterator>(
        icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), error));
  }();
  return *breaks;
}

bool HasLetter(const icu::UnicodeString& word) {
  for (int32_t i = 0; i < word.length(); i = word.moveIndex32(i, 1)) {
    if (u_isUAlphabetic(word.char32At(i)) != 0) return true;
  }
  return false;
}

}  // namespace

Tokenizer::Tokenizer(const Options& options)
    : fold_case_(options.fold_case),
      keep_numbers_(options.keep_numbers),
      min_length_(options.min_length) {
  if (options.english_stop_words) {
    stop_words_ = absl::StrSplit(kEnglishStopWords, ' ', absl::SkipEmpty());
  }
  for (const std::string& word : options.stop_words) stop_words_.insert(Fold(word));
}

void Tokenizer::Split(absl::string_view text, Sink sink) const {
  std::string scratch;
  for (size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    for (end = begin; end < text.size() && !Has(kNeverInWord, text[end]);) ++end;
    if (end > begin) SplitRun(text.substr(begin, end - begin), scratch, sink);
  }
}

void Tokenizer::SplitRun(absl::string_view run, std::string& scratch, Sink sink) const {
  absl::string_view word = run;
  while (!word.empty() && Has(kOnlyInsideWord, word.front())) word.remove_prefix(1);
  while (!word.empty() && Has(kOnlyInsideWord, word.back())) word.remove_suffix(1);
  if (!std::ranges::all_of(word, absl::ascii_isalpha)) return SplitWithIcu(run, scratch, sink);

  if (word.empty() || word.size() < static_cast<size_t>(min_length_)) return;
  if (word.size() > kMaxTokenBytes) return;
  scratch.resize(word.size());
  std::ranges::transform(word, scratch.begin(), absl::ascii_tolower);
  if (!stop_words_.contains(scratch)) sink(fold_case_ ? absl::string_view(scratch) : word);
}

void Tokenizer::SplitWithIcu(absl::string_view run, std::string& scratch, Sink sink) const {
  const icu::UnicodeString text = Normalize(run, fold_case_);
  icu::BreakIterator& breaks = WordBreaks();
  breaks.setText(text);
  for (int32_t begin = 0, end = 0; (end = breaks.next()) != icu::BreakIterator::DONE; begin = end) {
    const int32_t kind = breaks.getRuleStatus();
    if (kind < UBRK_WORD_NONE_LIMIT) continue;
    icu::UnicodeString word = text.tempSubStringBetween(begin, end);
    if (word.endsWith(u"'s", 2) != 0) word.truncate(word.length() - 2);
    const bool unspaced = kind >= UBRK_WORD_KANA;
    if (!unspaced && word.countChar32() < min_length_) continue;
    if (!keep_numbers_ && !HasLetter(word)) continue;
    scratch.clear();
    word.toUTF8String(scratch);
    if (scratch.size() <= kMaxTokenBytes && !IsStopWord(scratch)) sink(scratch);
  }
}

bool Tokenizer::IsStopWord(absl::string_view token) const {
  return fold_case_ ? stop_words_.contains(token) : stop_words_.contains(Fold(token));
}

}  // namespace beliefnet
