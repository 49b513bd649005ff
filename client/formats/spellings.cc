#include "client/formats/spellings.h"

#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "client/formats/errors.h"
#include "client/formats/input_limits.h"

namespace beliefnet::formats {
namespace {

// What the two maps take for a name, besides its characters.
constexpr size_t kEntryBytes = 256;

// ASCII that is tidy already, as most names are.
bool IsPlain(absl::string_view name) {
  char previous = ' ';
  for (const char c : name) {
    if (!absl::ascii_isprint(c) || (c == ' ' && previous == ' ')) return false;
    previous = c;
  }
  return previous != ' ';
}

std::string Normalized(absl::string_view name, const icu::Normalizer2* (*form)(UErrorCode&)) {
  // No model takes so long a name, and ICU sorts a run of combining marks in quadratic time.
  constexpr size_t kLongestNormalized = 4096;
  if (name.size() > kLongestNormalized) return std::string(name);
  const auto text = icu::UnicodeString::fromUTF8({name.data(), static_cast<int32_t>(name.size())});
  icu::UnicodeString spaced;
  bool after_space = false;
  for (int32_t i = 0; i < text.length(); ++i) {  // All white space is in the basic plane.
    const bool is_space = u_isUWhiteSpace(text[i]);
    if (!is_space && after_space && !spaced.isEmpty()) spaced.append(u' ');
    if (!is_space) spaced.append(text[i]);
    after_space = is_space;
  }
  UErrorCode error = U_ZERO_ERROR;
  std::string normal;
  return form(error)->normalize(spaced, error).toUTF8String(normal);
}

std::string Folded(absl::string_view name) {
  std::string folded = IsPlain(name) ? absl::AsciiStrToLower(name)
                                     : Normalized(name, icu::Normalizer2::getNFKCCasefoldInstance);
  std::replace_if(
      folded.begin(), folded.end(), [](char c) { return c == '-' || c == '_'; }, ' ');
  if (folded.size() > 1 && folded.back() == '.') folded.pop_back();
  return folded;
}

// "Milk", "MILK" and "Vitamin C" are words, while "Ab", "b7x" and "aBcD" may be ids.
bool LooksLikeWords(absl::string_view name) {
  const auto rises = [](char a, char b) {
    return absl::ascii_islower(a) && absl::ascii_isupper(b);
  };
  return absl::StrContains(name, ' ') ||
         (name.size() >= 3 && std::none_of(name.begin(), name.end(), absl::ascii_isdigit) &&
          std::adjacent_find(name.begin(), name.end(), rises) == name.end());
}

}  // namespace

std::string Tidied(absl::string_view name) {
  return IsPlain(name) ? std::string(name) : Normalized(name, icu::Normalizer2::getNFCInstance);
}

void Spellings::Add(absl::string_view name) {
  const bool is_new = Find(name) == nullptr;
  by_form_[name] = std::string(name);
  if (!is_new) return;
  if (!IsPlain(name)) by_form_.try_emplace(Tidied(name), name);
  if (!by_folded_.try_emplace(Folded(name), name).second) case_matters_ = true;
}

const std::string* Spellings::Find(absl::string_view name) const {
  auto found = by_form_.find(name);
  if (found == by_form_.end() && !IsPlain(name)) found = by_form_.find(Tidied(name));
  return found == by_form_.end() ? nullptr : &found->second;
}

const std::string* Spellings::FindInAnyCase(absl::string_view name) const {
  if (const std::string* spelling = Find(name); spelling || case_matters_) return spelling;
  const auto found = by_folded_.find(Folded(name));
  return found == by_folded_.end() ? nullptr : &found->second;
}

absl::StatusOr<absl::string_view> Spellings::Match(absl::string_view name, LetterCase letter_case) {
  if (const std::string* spelling = Find(name)) return *spelling;
  const std::string tidy = Tidied(name);
  if (tidy.empty()) return name;
  const std::string* const other = letter_case == LetterCase::kKeep ? nullptr : FindInAnyCase(tidy);
  if (other && letter_case == LetterCase::kIgnoreInWords &&
      !(LooksLikeWords(tidy) && LooksLikeWords(*other))) {
    return Malformed(Quoted(tidy), " differs from ", Quoted(*other),
                     " only in case or punctuation; give ",
                     "--item-case ignore if they are one item, or --item-case keep if two");
  }
  last_match_ = other ? *other : tidy;
  matched_bytes_ += kEntryBytes + 4 * tidy.size();
  if (matched_bytes_ > kMaxSpellingBytes) return last_match_;
  if (other) {
    by_form_.emplace(tidy, last_match_);
  } else {
    Add(tidy);
  }
  return last_match_;
}

void Spellings::MatchList(std::vector<std::string>& names) {
  absl::flat_hash_set<std::string> folded(names.size());
  for (const std::string& name : names) folded.insert(Folded(name));
  const bool exact = folded.size() < names.size() || folded.contains("");
  for (std::string& name : names) {
    if (!exact) {
      const std::string* const spelling = FindInAnyCase(name);
      name = spelling ? *spelling : Tidied(name);
    }
    Add(name);
  }
}

}  // namespace beliefnet::formats
