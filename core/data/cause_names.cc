#include "core/data/cause_names.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "core/base/status_macros.h"

namespace beliefnet {
namespace {

constexpr char kPrefix[] = "cause_";

}  // namespace

void CauseNames::NameUpTo(size_t count) {
  while (names_.size() < count) {
    std::string name = kPrefix + std::to_string(names_.size());
    while (names_.Find(name)) name += '_';  // A user has given the name to another cause.
    names_.Add(name);
  }
}

std::string CauseNames::Label(CauseId cause) const {
  const auto found = labels_.find(cause);
  return found == labels_.end() ? std::string() : found->second;
}

void CauseNames::SetLabel(CauseId cause, const std::string& label) {
  if (label.empty()) {
    labels_.erase(cause);
  } else {
    labels_[cause] = label;
  }
}

void CauseNames::Save(ByteWriter& out) const {
  names_.Save(out);
  out.Write<uint64_t>(labels_.size());
  for (const auto& [cause, label] : labels_) {
    out.Write(cause);
    out.WriteArray(label);
  }
}

absl::StatusOr<CauseNames> CauseNames::Load(ByteReader& in) {
  CauseNames causes;
  ASSIGN_OR_RETURN(causes.names_, Vocabulary::Load(in));
  in.Require(!causes.names_.numbered(), "the causes have no names");
  for (auto left = in.Read<uint64_t>(); left > 0 && in.ok(); --left) {
    const auto cause = in.Read<CauseId>();
    const std::string label(in.ReadString());
    in.Require(cause < causes.names_.size() && Vocabulary::IsValidName(label),
               "a label is invalid");
    causes.SetLabel(cause, label);
  }
  if (!in.ok()) return in.status();
  return causes;
}

std::vector<CauseId> NamedByUser(const Vocabulary& causes) {
  std::vector<CauseId> named;
  for (CauseId cause = 0; cause < causes.size(); ++cause) {
    const std::string name = causes.Name(cause);
    absl::string_view number = name;
    if (!absl::ConsumePrefix(&number, kPrefix) ||
        !std::ranges::all_of(number, absl::ascii_isdigit)) {
      named.push_back(cause);
    }
  }
  return named;
}

}  // namespace beliefnet
