#include "client/formats/sparse_parsers.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/formats/errors.h"
#include "client/formats/fields.h"
#include "client/formats/format.h"
#include "client/formats/input_limits.h"
#include "client/formats/status_macros.h"

namespace beliefnet::formats {
namespace {

// Reads up to nine digits, which cannot overflow. Returns false if there are none, or more.
inline bool TakeDigits(const char*& next, uint32_t& value) {
  const char* const start = next;
  value = 0;
  for (uint32_t digit; (digit = *next - '0') < 10; ++next) value = 10 * value + digit;
  return static_cast<size_t>(next - start) - 1 < 9;
}

// Adds a pair in any spelling, or says what is wrong with it.
absl::Status AddPair(absl::string_view pair, RowBuilder& builder) {
  const size_t colon = pair.find(':');
  const std::optional<uint64_t> number = ParseWhole(pair.substr(0, colon));
  if (colon == pair.npos || !number) {
    return Malformed(Quoted(pair), " is not a pair such as 12:3; is --format right?");
  }
  ASSIGN_OR_RETURN(const float count, ParseCount(pair.substr(colon + 1)));
  return builder.AddNumbered(*number, count) ? absl::OkStatus() : builder.RangeError(*number);
}

// Adds the id:count pairs of `text` and returns how many there are. No digit or blank follows
// `text` in memory. Two whole numbers, by far the commonest pair, never leave this loop.
absl::StatusOr<uint64_t> AddPairs(absl::string_view text, RowBuilder& builder) {
  const char* next = text.data();
  const char* const end = next + text.size();
  for (uint64_t pairs = 0;; ++pairs) {
    while (IsBlank(*next)) ++next;
    if (next == end) return pairs;
    const char* const start = next;
    uint32_t number, count;
    if (TakeDigits(next, number) && *next == ':' && TakeDigits(++next, count) &&
        (*next == ' ' || next == end) && builder.AddNumbered(number, count)) {
      continue;
    }
    absl::string_view rest(start, end - start);
    RETURN_IF_ERROR(AddPair(TakeWord(rest), builder));
    next = rest.data();
  }
}

// One number, or several with commas between them, as multi-label files have.
bool IsNumericLabel(absl::string_view label) {
  for (const absl::string_view part : absl::StrSplit(label, ',')) {
    if (!ParseNumber(part)) return false;
  }
  return true;
}

bool IsKeywordPair(absl::string_view word) {
  const size_t colon = word.find(':');
  return colon != word.npos && IsSvmlightKeyword(word.substr(0, colon));
}

class SvmlightParser final : public RowParser {
 public:
  explicit SvmlightParser(RowBuilder& builder) : builder_(builder) {}

  absl::Status ParseLine(const Line& line) override {
    absl::string_view pairs = line.text.substr(0, line.text.find('#'));
    absl::string_view rest = pairs;
    absl::string_view label = TakeWord(rest);
    if (label.empty()) {
      // This is how scikit-learn declares its base, when it writes a comment.
      const bool from_zero = line.text == "# Column indices are zero-based";
      return from_zero ? builder_.UseIds(0) : absl::OkStatus();
    }
    if (absl::StrContains(label, ':')) {
      label = "0";
      rest = pairs;
    }
    do {
      pairs = rest;
    } while (IsKeywordPair(TakeWord(rest)));
    ASSIGN_OR_RETURN(const uint64_t count, AddPairs(pairs, builder_));
    // Any other word alone on a line is far likelier a title than the label of an empty row.
    if (count == 0 && !IsNumericLabel(label)) {
      return Malformed(Quoted(label), " is not a numeric label; is --format right?");
    }
    builder_.EndRow();
    return absl::OkStatus();
  }

 private:
  RowBuilder& builder_;
};

class LdacParser final : public RowParser {
 public:
  explicit LdacParser(RowBuilder& builder) : builder_(builder) {}

  absl::Status ParseLine(const Line& line) override {
    absl::string_view rest = line.text;
    const absl::string_view first = TakeWord(rest);
    if (first.empty()) return absl::OkStatus();
    const std::optional<uint64_t> declared = ParseWhole(first);
    if (!declared) return Malformed(Quoted(first), " is not a number of pairs; is --format right?");
    ASSIGN_OR_RETURN(const uint64_t count, AddPairs(rest, builder_));
    if (count != *declared) {
      return Malformed("the line declares ", *declared, " pairs and has ", count,
                       "; if its first number is a label, give --format svmlight");
    }
    builder_.EndRow();
    return absl::OkStatus();
  }

 private:
  RowBuilder& builder_;
};

struct Weighted {
  absl::string_view name;
  double value = 1;
};

// Reads "name" or "name:value".
absl::StatusOr<Weighted> ParseWeighted(absl::string_view word) {
  const size_t colon = word.find(':');
  if (colon == word.npos) return Weighted{word};
  ASSIGN_OR_RETURN(const float value, ParseCount(word.substr(colon + 1)));
  return Weighted{word.substr(0, colon), value};
}

// A value that is a word, as in "city:paris", is part of the feature's name.
absl::StatusOr<Weighted> ParseFeature(absl::string_view word) {
  const size_t colon = word.find(':');
  if (colon == word.npos) return Weighted{word};
  const absl::string_view value = word.substr(colon + 1);
  const bool is_word = !value.empty() && !absl::ascii_isdigit(value[0]) &&
                       !absl::StrContains("+-.", value[0]) &&
                       !IsOneOf(value, {"nan", "inf", "infinity"});
  return is_word ? Weighted{word} : ParseWeighted(word);
}

// Calls visit(namespace, name, count) for each feature of `text`, which follows a line's first bar.
template <typename Visit>
absl::Status ForEachFeature(absl::string_view text, Visit visit) {
  for (absl::string_view rest : absl::StrSplit(text, '|')) {
    Weighted space;
    if (!rest.empty() && !IsBlank(rest[0])) {
      ASSIGN_OR_RETURN(space, ParseWeighted(TakeWord(rest)));
      if (space.name.size() > kMaxNamespaceBytes) {
        return PastLimit("a namespace's name passes the limit of ", kMaxNamespaceBytes, " bytes");
      }
    }
    for (absl::string_view word; !(word = TakeWord(rest)).empty();) {
      ASSIGN_OR_RETURN(const Weighted feature, ParseFeature(word));
      if (feature.name.empty()) return Malformed("the feature ", Quoted(word), " has no name");
      ASSIGN_OR_RETURN(const float count, CheckCount(feature.value * space.value, word));
      RETURN_IF_ERROR(visit(space.name, feature.name, count));
    }
  }
  return absl::OkStatus();
}

// A tag touches the bar or starts with an apostrophe.
absl::string_view TagOf(absl::string_view before_bar) {
  absl::string_view last;
  const bool touches = !before_bar.empty() && !IsBlank(before_bar.back());
  for (absl::string_view word; !(word = TakeWord(before_bar)).empty();) last = word;
  return absl::ConsumePrefix(&last, "'") || touches ? last : absl::string_view();
}

std::string Qualified(absl::string_view space, absl::string_view name) {
  return absl::StrCat(space, "^", name);
}

// Features as pairs of namespace and name.
using NamedFeatures = std::vector<std::pair<absl::string_view, absl::string_view>>;

// The namespace whose features go by their own names: the only one there is, unless the model's
// names show that its training files had others, or had only one of these.
absl::StatusOr<std::string> PlainSpace(const NamedFeatures& features, RowBuilder& builder) {
  std::map<absl::string_view, size_t> known_plain;
  for (const auto& [space, name] : features) {
    size_t& known = known_plain[space];
    if (space.empty()) continue;
    ASSIGN_OR_RETURN(const bool as_qualified, builder.IsKnown(Qualified(space, name)));
    if (as_qualified) return "";
    ASSIGN_OR_RETURN(const bool as_plain, builder.IsKnown(name));
    known += as_plain;
  }
  const auto best = std::max_element(known_plain.begin(), known_plain.end(),
                                     [](auto& a, auto& b) { return a.second < b.second; });
  const bool clear = known_plain.size() == 1 || (best != known_plain.end() && best->second > 0);
  return clear ? std::string(best->first) : "";
}

class VowpalWabbitParser final : public RowParser {
 public:
  // The features of `plain_space` go by their own names, and all others by "namespace^name".
  VowpalWabbitParser(std::string plain_space, RowBuilder& builder)
      : plain_space_(std::move(plain_space)), builder_(builder) {}

  absl::Status ParseLine(const Line& line) override {
    const size_t bar = line.text.find('|');
    if (bar == line.text.npos) {
      if (Trimmed(line.text).empty()) return absl::OkStatus();
      return Malformed("the line has no | before its features; is --format right?");
    }
    RETURN_IF_ERROR(ForEachFeature(line.text.substr(bar + 1),
                                   [this](auto... feature) { return Add(feature...); }));
    builder_.EndRow(TagOf(line.text.substr(0, bar)));
    return absl::OkStatus();
  }

 private:
  absl::Status Add(absl::string_view space, absl::string_view name, float count) {
    const bool plain = space.empty() || space == plain_space_;
    if (builder_.has_tokens()) {
      return builder_.AddItem(plain ? name : absl::string_view(Qualified(space, name)), count,
                              LetterCase::kKeep);
    }
    const std::optional<uint64_t> number = ParseWhole(name);
    if (!plain || !number) {
      return Malformed("the feature ", Quoted(name), " is not a number in the namespace of the ",
                       "earlier lines");
    }
    return builder_.AddNumbered(*number, count) ? absl::OkStatus() : builder_.RangeError(*number);
  }

  const std::string plain_space_;
  RowBuilder& builder_;
};

}  // namespace

ParserOrError MakeSvmlightParser(RowBuilder& builder) {
  RETURN_IF_ERROR(builder.UseIds(FirstNumber(Format::kSvmlight)));
  return std::make_unique<SvmlightParser>(builder);
}

ParserOrError MakeLdacParser(RowBuilder& builder) {
  RETURN_IF_ERROR(builder.UseIds(FirstNumber(Format::kLdac)));
  return std::make_unique<LdacParser>(builder);
}

ParserOrError MakeVowpalWabbitParser(const Head& head, RowBuilder& builder) {
  NamedFeatures features;
  bool all_numbers = true;  // And of one namespace.
  for (const Line& line : head.lines()) {
    const size_t bar = line.text.find('|');
    if (bar == line.text.npos) continue;
    // The parser meets any error again, and then with its line.
    ForEachFeature(line.text.substr(bar + 1), [&](auto space, auto name, float) {
      features.emplace_back(space, name);
      all_numbers = all_numbers && ParseWhole(name) && space == features[0].first;
      return absl::OkStatus();
    }).IgnoreError();
  }
  const InputOptions& options = builder.options();
  const bool numbered =
      all_numbers && (!options.vocab.empty() || options.features > 0 || options.index_base);
  RETURN_IF_ERROR(numbered ? builder.UseIds(FirstNumber(Format::kVowpalWabbit))
                           : builder.UseTokens());
  ASSIGN_OR_RETURN(std::string plain_space, PlainSpace(features, builder));
  return std::make_unique<VowpalWabbitParser>(std::move(plain_space), builder);
}

}  // namespace beliefnet::formats
