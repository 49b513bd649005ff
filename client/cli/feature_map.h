#ifndef BELIEFNET_CLIENT_CLI_FEATURE_MAP_H_
#define BELIEFNET_CLIENT_CLI_FEATURE_MAP_H_

#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "beliefnet/v1/model.pb.h"
#include "client/cli/node_names.h"
#include "client/formats/row_reader.h"

namespace beliefnet::cli {

// Gives the seed tokens of `spec` the spellings that they have in `spellings`.
void RespellSeeds(const formats::Spellings& spellings, v1::ModelSpec& spec);

// Sets the features of a new model, whose spec may have a graph, to those of its input, so that the
// input's ids are the model's. `whole` says that `input` has seen every row. If the features cannot
// be known yet, the vocabulary stays open and numbers join it as any tokens do.
absl::Status AdoptFeatures(const formats::FeatureInfo& input, bool numbered, bool whole,
                           v1::ModelSpec& spec);

// Matches the features of numbered input to a model's. Tokens and text pass through.
//
// Features match by name where the names allow: those of --vocab, or else the numbers as the file
// writes them. They match by position if the model took its features in order from a numbered file
// or a list, and only one of the two sides has words for names.
class FeatureMap {
 public:
  // `nodes` and `input` must outlive the map, and the nodes are fetched before Apply.
  FeatureMap(const ModelNodes& nodes, const formats::FeatureInfo& input);

  // Leaves ids that are the model's already, and otherwise turns them into names.
  absl::Status Apply(v1::Rows& rows);

 private:
  absl::StatusOr<bool> IdsAreTheModels() const;
  void RenameUnobserved(v1::Rows& rows);

  const ModelNodes& nodes_;
  const formats::FeatureInfo& input_;
  std::optional<bool> ids_are_the_models_;
  // The model's name for each of the input's, once a matrix has had a cell with no value.
  absl::flat_hash_map<std::string, std::string> models_names_;
};

}  // namespace beliefnet::cli

#endif  // BELIEFNET_CLIENT_CLI_FEATURE_MAP_H_
