#include "server/hosting/model_name.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "server/model/errors.h"

namespace beliefnet::server {
namespace {

constexpr std::string_view kPrefix = "models/";
constexpr size_t kMaxIdLength = 128;

bool FitsAnId(char c) { return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_'; }

}  // namespace

std::string ModelName(std::string_view id) { return std::string(kPrefix).append(id); }

absl::StatusOr<std::string_view> ParseModelName(std::string_view name) {
  if (!name.starts_with(kPrefix)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the model name ", Quote({name.data(), name.size()}), " is not of the form models/{id}"));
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
      absl::StrCat("the model id ", Quote({id.data(), id.size()}), " is not 1 to ", kMaxIdLength,
                   " letters, digits, dots, hyphens and underscores"));
}

}  // namespace beliefnet::server
