#ifndef BELIEFNET_CLIENT_CLI_MODEL_SETUP_H_
#define BELIEFNET_CLIENT_CLI_MODEL_SETUP_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "beliefnet/v1/model.pb.h"
#include "client/cli/model_flags.h"
#include "client/cli/session.h"
#include "client/formats/input_options.h"
#include "client/formats/row_reader.h"

namespace beliefnet::cli {

// What is known of the input of a model.
struct InputFeatures {
  formats::FeatureInfo info;
  // Its rows are ids, not tokens or text.
  bool numbered = false;
  // `info` has seen every row.
  bool whole = false;
};

// What --vocab and --features say, for when there are no rows.
absl::StatusOr<InputFeatures> DeclaredFeatures(const formats::InputOptions& options);

// Finds or creates the model that the options describe, in two steps, so that a mistake in the
// options shows before a long input is read.
class ModelSetup {
 public:
  // The arguments must outlive the object.
  static absl::StatusOr<ModelSetup> Start(const Session& session, const ModelFlags& flags);

  bool exists() const { return existing_.has_value(); }

  // The features and causes of the graph that a new model is given.
  const std::vector<std::string>& graph_names() const { return graph_names_; }

  // Creates the model, or gives the existing one the settings that the options name.
  absl::StatusOr<v1::Model> Finish(const InputFeatures& input);

 private:
  ModelSetup(const Session& session, const ModelFlags& flags) : session_(session), flags_(flags) {}

  const Session& session_;
  const ModelFlags& flags_;
  std::optional<v1::Model> existing_;
  // A new model's spec, serialised: as a message a large graph takes eight times the memory.
  std::string spec_;
  std::vector<std::string> graph_names_;
};

}  // namespace beliefnet::cli

#endif  // BELIEFNET_CLIENT_CLI_MODEL_SETUP_H_
