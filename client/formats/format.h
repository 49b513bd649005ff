#ifndef BELIEFNET_CLIENT_FORMATS_FORMAT_H_
#define BELIEFNET_CLIENT_FORMATS_FORMAT_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "client/formats/input_options.h"
#include "client/formats/line_reader.h"

namespace beliefnet::formats {

enum class Format {
  kSvmlight,
  kUci,
  kMatrixMarket,
  kLdac,
  kVowpalWabbit,
  kMallet,
  kCsv,
  kTsv,
  kMatrix,
  kBaskets,
  kJsonLines,
  kText,
};

// The meaning of the option --format, which is nothing when it is empty.
absl::StatusOr<std::optional<Format>> ParseFormat(const std::string& option);
const char* FormatName(Format format);
// "svmlight, uci, ...".
std::string FormatNames();
// The number that `format` gives its first feature.
uint32_t FirstNumber(Format format);

// Nothing for .txt, .dat, .data and other names that files of many formats have.
std::optional<Format> FormatOfPath(const std::string& path);

// The format of a file whose name says nothing. It is text unless the lines have the shape of
// something else; a shape that two formats share is an error that names both.
absl::StatusOr<Format> FormatOfContent(const Head& head, const InputOptions& options);

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_FORMAT_H_
