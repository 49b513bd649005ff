#ifndef BELIEFNET_CLIENT_FORMATS_ERRORS_H_
#define BELIEFNET_CLIENT_FORMATS_ERRORS_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace beliefnet::formats {

// The input, or an option, is wrong. Only errors of this kind can be skipped.
template <typename... Parts>
absl::Status Malformed(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

template <typename... Parts>
absl::Status PastLimit(const Parts&... parts) {
  return absl::ResourceExhaustedError(absl::StrCat(parts...));
}

// `status` with "file:line: " before its message, or "file: " when `line` is 0.
absl::Status At(const std::string& file, uint64_t line, const absl::Status& status);

// A piece of the input for a message: in quotes, shortened, and safe to print on a terminal.
std::string Quoted(absl::string_view text);

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_ERRORS_H_
