#include "client/formats/fields.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "client/formats/errors.h"

namespace beliefnet::formats {

absl::string_view TrimmedSlowly(absl::string_view text) {
  do {
    text = absl::StripAsciiWhitespace(text);
  } while (absl::ConsumePrefix(&text, kNoBreakSpace) || absl::ConsumeSuffix(&text, kNoBreakSpace));
  return text;
}

bool IsOneOf(absl::string_view text, std::initializer_list<absl::string_view> words) {
  return std::any_of(words.begin(), words.end(), [=](absl::string_view word) {
    return word.size() == text.size() && absl::EqualsIgnoreCase(text, word);
  });
}

absl::string_view TakeWord(absl::string_view& rest) {
  size_t start = 0;
  while (start < rest.size() && IsBlank(rest[start])) ++start;
  size_t end = start;
  while (end < rest.size() && !IsBlank(rest[end])) ++end;
  const absl::string_view word(rest.data() + start, end - start);
  rest.remove_prefix(end);
  return word;
}

std::optional<uint64_t> ParseWhole(absl::string_view text) {
  uint64_t value = 0;
  const char* const end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return value;
}

std::optional<double> ParseNumber(absl::string_view text) {
  if (text.size() == 1 && absl::ascii_isdigit(text[0])) return text[0] - '0';
  if (!absl::StartsWith(text, "+-")) absl::ConsumePrefix(&text, "+");
  double value = 0;
  const char* const end = text.data() + text.size();
  const auto result = fast_float::from_chars(text.data(), end, value);
  if (result.ec != std::errc() || result.ptr != end || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::optional<double> ParseNumberWithDecimalComma(absl::string_view text, bool comma_is_decimal) {
  if (const std::optional<double> value = ParseNumber(text)) return value;
  const size_t comma = text.find(',');
  if (comma == text.npos) return std::nullopt;
  const std::optional<double> whole = ParseNumber(text.substr(0, comma));
  const absl::string_view fraction = text.substr(comma + 1);
  if (!comma_is_decimal && whole != 0.0 && fraction.size() == 3 && ParseWhole(fraction))
    return std::nullopt;
  std::string with_point(text);
  with_point[comma] = '.';
  return ParseNumber(with_point);
}

std::optional<bool> ParseTruth(absl::string_view text) {
  if (IsOneOf(text, {"true", "yes"})) return true;
  if (IsOneOf(text, {"false", "no"})) return false;
  return std::nullopt;
}

absl::StatusOr<float> CheckCount(std::optional<double> value, absl::string_view text) {
  if (!value) return Malformed(Quoted(text), " is not a finite number written like 1234.5");
  if (*value < 0) return Malformed("the count ", Quoted(text), " is negative");
  if (*value > std::numeric_limits<float>::max()) {
    return Malformed("the count ", Quoted(text), " is too large");
  }
  return static_cast<float>(*value);
}

}  // namespace beliefnet::formats
