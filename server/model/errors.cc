#include "server/model/errors.h"

#include "absl/strings/escaping.h"
#include "core/data/node_error.h"

namespace beliefnet::server {

std::string Quote(absl::string_view text) {
  constexpr size_t kMaxBytes = 80;
  if (text.size() <= kMaxBytes) return absl::StrCat("\"", absl::Utf8SafeCEscape(text), "\"");
  size_t end = kMaxBytes;
  while (end > 0 && (text[end] & 0xC0) == 0x80) --end;  // Not within a character.
  return absl::StrCat("\"", absl::Utf8SafeCEscape(text.substr(0, end)), "...\"");
}

absl::Status CheckLimit(uint64_t amount, uint64_t limit, absl::string_view what) {
  if (amount <= limit) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat(amount, " ", what, ": the limit is ", limit));
}

absl::Status CheckName(absl::string_view name, absl::string_view what) {
  if (Vocabulary::IsValidName(name)) return absl::OkStatus();
  if (name.empty()) return Invalid(what, " is empty");
  return Invalid(what, " is not UTF-8 of at most ", Vocabulary::kMaxNameBytes,
                 " bytes: ", Quote(name));
}

std::string DidYouMean(absl::string_view name, std::initializer_list<const Vocabulary*> known) {
  for (const Vocabulary* names : known) {
    if (const std::optional<std::string> similar = names->FindSimilar(name)) {
      return absl::StrCat("; did you mean ", Quote(*similar), "?");
    }
  }
  return "";
}

absl::Status NameNodes(const absl::Status& status, const Vocabulary& features,
                       const Vocabulary& causes) {
  return WithNodeNames(status, [&](NodeId node) {
    return Quote((node.hidden() ? causes : features).Name(node.index));
  });
}

absl::Status StillWarmingUp(uint64_t rows_left) {
  return absl::FailedPreconditionError(absl::StrCat(
      "the model is still warming up: it builds itself after ", rows_left,
      " more rows, or when a training stream ends or Update (\"beliefnet update\") is called"));
}

void SetRowStatus(const absl::Status& status, v1::RowStatus& out) {
  out.set_code(static_cast<int32_t>(status.code()));
  out.set_message(std::string(status.message()));
}

}  // namespace beliefnet::server
