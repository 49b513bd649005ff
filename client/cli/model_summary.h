#ifndef BELIEFNET_CLIENT_CLI_MODEL_SUMMARY_H_
#define BELIEFNET_CLIENT_CLI_MODEL_SUMMARY_H_

// How models and their causes read to people.

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "beliefnet/v1/model.pb.h"
#include "client/cli/output.h"

namespace beliefnet::cli {

using Causes = google::protobuf::RepeatedPtrField<v1::Cause>;
using WeightedFeatures = google::protobuf::RepeatedPtrField<v1::WeightedFeature>;

// "noisy-or", or "sbn" with its likelihood.
std::string KindName(const v1::ModelSpec& spec);
// "noisy-or, 1,994 features, 128 causes, 14,969 edges", or how much warm-up is left.
std::string OneLineSummary(const v1::Model& model);
// The model as a table of facts or as JSON.
absl::Status PrintModel(const v1::Model& model, OutputFormat format);
// As a table, CSV or JSON Lines.
absl::Status PrintCheckpoints(const std::vector<v1::Checkpoint>& checkpoints, OutputFormat format);

// The cause's name, and its label if it has one.
std::string Title(const v1::Cause& cause);
// "space, nasa, orbit".
std::string NameList(const WeightedFeatures& features);
// {"space":0.9,"nasa":0.5}.
std::string WeightsJson(const WeightedFeatures& features);

// Fails unless `layer` is 0, for all, or some cause is in it.
absl::Status CheckLayer(const Causes& causes, uint32_t layer);

// A line of the hierarchy, in which each cause stands once, under its strongest parent.
struct OutlineEntry {
  const v1::Cause* cause = nullptr;
  int depth = 0;
};
// Depth first, with the commonest of siblings first. Dead causes are left out unless asked for.
std::vector<OutlineEntry> Outline(const Causes& causes, bool with_dead);

}  // namespace beliefnet::cli

#endif  // BELIEFNET_CLIENT_CLI_MODEL_SUMMARY_H_
