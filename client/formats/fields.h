#ifndef BELIEFNET_CLIENT_FORMATS_FIELDS_H_
#define BELIEFNET_CLIENT_FORMATS_FIELDS_H_

#include <cstdint>
#include <initializer_list>
#include <optional>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace beliefnet::formats {

inline constexpr absl::string_view kNoBreakSpace = "\xC2\xA0";

inline bool IsBlank(char c) { return c == ' ' || c == '\t'; }

absl::string_view TrimmedSlowly(absl::string_view text);
// `text` without the white space at its ends, no-break spaces included.
inline absl::string_view Trimmed(absl::string_view text) {
  const auto is_visible_ascii = [](signed char c) { return c > ' '; };
  const bool clean =
      !text.empty() && is_visible_ascii(text.front()) && is_visible_ascii(text.back());
  return clean ? text : TrimmedSlowly(text);
}

// Whether `text` is one of `words`, in any letter case.
bool IsOneOf(absl::string_view text, std::initializer_list<absl::string_view> words);

// Takes the next run of characters other than spaces and tabs off `rest`. Empty at the end.
absl::string_view TakeWord(absl::string_view& rest);

// These read all of `text`, whatever the locale, or give nothing.
std::optional<uint64_t> ParseWhole(absl::string_view text);
// Infinity and NaN are not numbers.
std::optional<double> ParseNumber(absl::string_view text);
// Also reads "0,5". "1,234" could be either of two numbers, and is none unless `comma_is_decimal`.
std::optional<double> ParseNumberWithDecimalComma(absl::string_view text,
                                                  bool comma_is_decimal = false);
// true or yes, false or no, in any letter case.
std::optional<bool> ParseTruth(absl::string_view text);

// `value` as a count, which is not negative and fits a float. `text` is how the input wrote it.
absl::StatusOr<float> CheckCount(std::optional<double> value, absl::string_view text);
inline absl::StatusOr<float> ParseCount(absl::string_view text) {
  return CheckCount(ParseNumber(text), text);
}

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_FIELDS_H_
