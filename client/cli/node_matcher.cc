#include "client/cli/node_matcher.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/cli/output.h"

namespace beliefnet::cli {
namespace {

std::string FirstOf(const Names& names) {
  return absl::StrCat("\"", names.front(), "\"",
                      names.size() > 1 ? absl::StrCat(" and ", names.size() - 1, " more") : "");
}

}  // namespace

absl::Status CheckHeader(const NodeNames& nodes, const Names& columns, v1::Unlisted unlisted) {
  const Names unknown = Missing(columns, nodes.All());
  if (!unknown.empty()) Say("The model has no node for the column " + FirstOf(unknown) + ".");
  const Names missing = Missing(nodes.features, columns);
  if (missing.empty() || unlisted != v1::UNLISTED_UNSPECIFIED) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("the input has no column for the model's feature ", FirstOf(missing),
                   "; mend the header, or give --unlisted absent or --unlisted unobserved"));
}

absl::Status CheckWidth(const NodeNames& nodes, size_t columns, v1::Unlisted unlisted) {
  const size_t features = nodes.features.size();
  if (columns == features || (columns < features && unlisted != v1::UNLISTED_UNSPECIFIED)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "the matrix has ", Counted(columns, "column"), " and the model ",
      Counted(features, "feature"),
      columns > features
          ? "; name the others with --id-column or --label-column"
          : "; if the last are left out, give --unlisted absent or --unlisted unobserved"));
}

NodeMatcher::NodeMatcher(const NodeNames& nodes, const Names& columns)
    : causes_(nodes.causes.begin(), nodes.causes.end()) {
  for (std::string& name : Missing(columns, nodes.features)) {
    if (causes_.contains(name)) {
      cause_columns_.push_back(std::move(name));
    } else {
      other_columns_.insert(std::move(name));
    }
  }
}

void NodeMatcher::Apply(v1::Rows& rows) const {
  for (v1::Evidence& evidence : *rows.mutable_evidence()) {
    auto& names = *evidence.mutable_unobserved();
    const auto is_other = [&](const std::string& name) { return other_columns_.contains(name); };
    names.erase(std::remove_if(names.begin(), names.end(), is_other), names.end());
  }
  const auto names_cause = [&](const v1::TokenRow& row) {
    return std::ranges::any_of(row.tokens(), [&](auto& token) { return causes_.contains(token); });
  };
  auto& token_rows = *rows.mutable_tokens()->mutable_rows();
  if (cause_columns_.empty() &&
      (causes_.empty() || std::ranges::none_of(token_rows, names_cause))) {
    return;
  }
  while (rows.evidence_size() < token_rows.size()) rows.add_evidence();
  for (int i = 0; i < token_rows.size(); ++i) {
    AddEvidence(token_rows[i], rows.unlisted() == v1::UNLISTED_ABSENT, *rows.mutable_evidence(i));
  }
}

void NodeMatcher::AddEvidence(v1::TokenRow& row, bool zeros_unlisted,
                              v1::Evidence& evidence) const {
  const v1::TokenRow all = std::exchange(row, {});
  for (int i = 0; i < all.tokens_size(); ++i) {
    const bool counted = !all.counts().empty();
    if (!causes_.contains(all.tokens(i))) {
      row.add_tokens(all.tokens(i));
      if (counted) row.add_counts(all.counts(i));
    } else if (counted && all.counts(i) == 0) {
      evidence.add_absent(all.tokens(i));
    } else {
      evidence.add_present(all.tokens(i));
    }
  }
  if (!zeros_unlisted) return;
  for (const std::string& cause : cause_columns_) {
    const bool stated = std::ranges::count(evidence.present(), cause) > 0 ||
                        std::ranges::count(evidence.unobserved(), cause) > 0;
    if (!stated) evidence.add_absent(cause);
  }
}

}  // namespace beliefnet::cli
