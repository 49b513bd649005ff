#include "client/cli/feature_map.h"

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "client/cli/output.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {
namespace {

bool IsNumber(const std::string& name) {
  uint32_t number = 0;
  return absl::SimpleAtoi(name, &number) && std::to_string(number) == name;
}

bool AreNumbers(const Names& names) { return std::all_of(names.begin(), names.end(), IsNumber); }

bool ListsObservedNodes(const v1::Graph& graph, const Names& observed) {
  return !observed.empty() &&
         std::any_of(graph.nodes().begin(), graph.nodes().end(),
                     [&](const v1::Node& node) { return node.name() == observed.front(); });
}

void FixNames(const Names& names, v1::ModelSpec& spec) {
  spec.mutable_features()->mutable_names()->Assign(names.begin(), names.end());
  spec.mutable_features()->set_count(names.size());
}

absl::Status AdoptNames(Names names, const Names& observed, v1::ModelSpec& spec) {
  const Names missing = Missing(observed, names);
  if (!missing.empty() && missing.size() == observed.size()) {
    return absl::InvalidArgumentError(
        absl::StrCat("the input names none of the graph's observed nodes, such as \"",
                     missing.front(), "\"; its first feature is \"", names.front(), "\""));
  }
  if (!missing.empty()) {
    Say(absl::StrCat("The input never has ", Counted(missing.size(), "observed node"),
                     " of the graph, such as \"", missing.front(), "\"."));
  }
  names.insert(names.end(), missing.begin(), missing.end());
  FixNames(names, spec);
  return absl::OkStatus();
}

absl::Status AdoptNumbers(const formats::FeatureInfo& input, const Names& observed,
                          v1::ModelSpec& spec) {
  uint64_t count = input.count;
  for (const std::string& name : observed) {
    const uint64_t number = std::stoull(name);
    if (number < input.first_number || (input.declared && number >= input.first_number + count)) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the graph has a feature ", name, ", but the input's are numbered from ",
          input.first_number, " to ", input.first_number + count - 1, "; see --index-base"));
    }
    count = std::max(count, number + 1 - input.first_number);
  }
  if (count == 0) return absl::InvalidArgumentError("no row of the input has a feature");
  spec.mutable_features()->set_count(count);
  spec.mutable_features()->set_first_number(input.first_number);
  return absl::OkStatus();
}

absl::Status NeedsVocabulary(const Names& names) {
  return absl::InvalidArgumentError(
      absl::StrCat("the input's features are numbers, but the model's are names such as \"",
                   *std::find_if_not(names.begin(), names.end(), IsNumber),
                   "\": give --vocab FILE to name them"));
}

}  // namespace

void RespellSeeds(const formats::Spellings& spellings, v1::ModelSpec& spec) {
  for (v1::SeedTopic& topic : *spec.mutable_seed_topics()) {
    for (std::string& token : *topic.mutable_tokens()) {
      if (const std::string* const spelling = spellings.FindInAnyCase(token)) token = *spelling;
    }
  }
}

absl::Status AdoptFeatures(const formats::FeatureInfo& input, bool numbered, bool whole,
                           v1::ModelSpec& spec) {
  RespellSeeds(input.spellings, spec);
  if (spec.features().count() > 0 || !spec.features().names().empty()) return absl::OkStatus();
  const auto [observed, causes] = NodeNamesOf(spec.graph());
  if (!input.names.empty()) {
    // A column that names a cause is evidence on it, and no feature.
    const Names features = Missing(input.names, causes);
    return AdoptNames(features.empty() ? input.names : features, observed, spec);
  }
  if (numbered && AreNumbers(observed)) {
    return whole || input.declared ? AdoptNumbers(input, observed, spec) : absl::OkStatus();
  }
  if (ListsObservedNodes(spec.graph(), observed)) {
    FixNames(observed, spec);
  } else if (numbered) {
    return NeedsVocabulary(observed);
  }
  return absl::OkStatus();
}

FeatureMap::FeatureMap(const ModelNodes& nodes, const formats::FeatureInfo& input)
    : nodes_(nodes), input_(input) {}

absl::StatusOr<bool> FeatureMap::IdsAreTheModels() const {
  const v1::Model& model = nodes_.model();
  const bool in_order = model.spec().features().count() > 0;
  const Names& names = nodes_.names().features;
  if (names.empty()) return false;
  if (!input_.names.empty()) {
    if (input_.names.size() <= names.size() &&
        std::equal(input_.names.begin(), input_.names.end(), names.begin())) {
      return !model.open_vocabulary();
    }
    if (in_order && AreNumbers(names) && !AreNumbers(input_.names)) return true;
    if (model.open_vocabulary() || Missing(names, input_.names).size() < names.size()) return false;
    return absl::InvalidArgumentError("--vocab names none of the model's features");
  }
  if (!AreNumbers(names)) return in_order ? absl::StatusOr<bool>(true) : NeedsVocabulary(names);
  // Consecutive numbers match by position, since formats count from 0 or from 1 as they please.
  for (size_t i = 1; i < names.size(); ++i) {
    if (std::stoull(names[i]) != std::stoull(names[0]) + i) return false;
  }
  return in_order && std::stoull(names[0]) <= 1;
}

// Evidence goes by name, even beside ids.
void FeatureMap::RenameUnobserved(v1::Rows& rows) {
  if (rows.evidence().empty()) return;
  const Names& names = nodes_.names().features;
  for (size_t id = models_names_.size(); id < std::min<size_t>(input_.count, names.size()); ++id) {
    models_names_.emplace(input_.NameOf(id), names[id]);
  }
  for (v1::Evidence& evidence : *rows.mutable_evidence()) {
    for (const std::string& name : std::exchange(*evidence.mutable_unobserved(), {})) {
      const auto found = models_names_.find(name);
      if (found != models_names_.end()) evidence.add_unobserved(found->second);
    }
  }
}

absl::Status FeatureMap::Apply(v1::Rows& rows) {
  if (!rows.has_sparse()) return absl::OkStatus();
  if (!ids_are_the_models_.has_value()) {
    ASSIGN_OR_RETURN(ids_are_the_models_, IdsAreTheModels());
  }
  if (*ids_are_the_models_) {
    RenameUnobserved(rows);
    return absl::OkStatus();
  }
  const v1::SparseRows sparse = std::move(*rows.mutable_sparse());
  v1::TokenRows& tokens = *rows.mutable_tokens();
  for (int row = 1; row < sparse.row_starts_size(); ++row) {
    v1::TokenRow& named = *tokens.add_rows();
    for (uint32_t i = sparse.row_starts(row - 1); i < sparse.row_starts(row); ++i) {
      named.add_tokens(input_.NameOf(sparse.feature_ids(i)));
      if (!sparse.counts().empty()) named.add_counts(sparse.counts(i));
    }
  }
  return absl::OkStatus();
}

}  // namespace beliefnet::cli
