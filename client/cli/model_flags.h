#ifndef BELIEFNET_CLIENT_CLI_MODEL_FLAGS_H_
#define BELIEFNET_CLIENT_CLI_MODEL_FLAGS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "beliefnet/v1/model.pb.h"
#include "client/cli/command_line.h"
#include "client/cli/session.h"
#include "client/formats/graph_tables.h"

namespace beliefnet::cli {

// Declares the options for what can change in a model's life.
void DeclareSettings(CommandLine& line, v1::Settings& settings);

// Reads nodes.csv and edges.csv, either of which may be unnamed, for a model of `spec`'s family.
// If it has none yet, it takes that of the tables' value columns.
absl::StatusOr<v1::Graph> ReadGraph(const std::string& nodes_path, const std::string& edges_path,
                                    v1::ModelSpec& spec,
                                    formats::GraphUse use = formats::GraphUse::kEdit);

// The options that say how text is split.
class TokenizerFlags {
 public:
  void Declare(CommandLine& line);
  bool any() const { return given_.ByteSizeLong() > 0 || !stop_words_path_.empty(); }
  // Changes what the options name, and leaves the rest.
  absl::Status Apply(v1::Tokenizer& tokenizer) const;

 private:
  v1::Tokenizer given_;
  std::string stop_words_path_;
};

// The options that say what a model is.
class ModelFlags {
 public:
  explicit ModelFlags(CommandLine& line);

  // The spec of a new model, less what its input says about the features.
  absl::StatusOr<v1::ModelSpec> NewSpec() const;
  // Fails with INVALID_ARGUMENT if an option contradicts the session's existing `model`.
  absl::Status CheckAgainst(const Session& session, const v1::Model& model) const;

  v1::Settings settings;
  uint64_t seed = 0;

 private:
  void SpecOption(CommandLine& line, const std::string& usage, const std::string& path,
                  const std::string& help);
  absl::Status AddField(const std::string& path, const std::string& text);
  absl::Status AddAssignment(const std::string& text);
  absl::Status Apply(v1::ModelSpec& spec) const;

  std::string kind_;
  // Paths in ModelSpec, with their values.
  std::vector<std::pair<std::string, std::string>> fields_;
  std::string edges_path_;
  std::string nodes_path_;
  TokenizerFlags tokenizer_;
  std::string seed_words_path_;
};

formats::Family FamilyOf(const v1::ModelSpec& spec);
// Whether a model takes token counts rather than present and absent features.
bool IsOfCounts(const v1::ModelSpec& spec);

}  // namespace beliefnet::cli

#endif  // BELIEFNET_CLIENT_CLI_MODEL_FLAGS_H_
