#include "server/hosting/model_name.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"

namespace beliefnet::server {
namespace {

constexpr std::string_view kPrefix = "models/";
constexpr size_t kMaxIdLength = 128;

std::string Quoted(std::string_view text) {
  return absl::StrCat("\"", absl::CHexEscape(std::string(text.substr(0, kMaxIdLength))),
                      text.size() > kMaxIdLength ? "...\"" : "\"");
}

bool FitsAnId(char c) { return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_'; }

}  // namespace

std::string ModelName(std::string_view id) { return std::string(kPrefix).append(id); }

absl::StatusOr<std::string_view> ParseModelName(std::string_view name) {
  if (!name.starts_with(kPrefix)) {
    return absl::InvalidArgumentError(
        absl::StrCat("the model name ", Quoted(name), " is not of the form models/{id}"));
  }
  name.remove_prefix(kPrefix.size());
  RETURN_IF_ERROR(CheckModelId(name));
  return name;
}

absl::Status CheckModelId(std::string_view id) {
  if (!id.empty() && id.size() <= kMaxIdLength && std::all_of(id.begin(), id.end(), FitsAnId)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat("the model id ", Quoted(id), " is not 1 to ", kMaxIdLength,
                   " letters, digits, dots, hyphens and underscores"));
}

}  // namespace beliefnet::server
