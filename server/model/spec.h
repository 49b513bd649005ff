#ifndef BELIEFNET_SERVER_MODEL_SPEC_H_
#define BELIEFNET_SERVER_MODEL_SPEC_H_

// Checks of a model's spec and settings, and the parts that are made from them alone.

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "beliefnet/v1/model.pb.h"
#include "core/data/tokenizer.h"
#include "core/learner.h"
#include "server/model/limits.h"

namespace beliefnet::server {

// Checks all but the family's options and the names of nodes.
absl::Status CheckSpec(const v1::ModelSpec& spec);
// Refuses options that would have no effect. A stored spec is not held to this.
absl::Status CheckAllUsed(const v1::ModelSpec& spec);
absl::Status CheckSettings(const v1::Settings& settings);

// A copy in which specs that mean the same are equal: the family is set and seeds are sorted. It
// leaves out the graph, which may be huge.
v1::ModelSpec CanonicalSpec(const v1::ModelSpec& spec);

// Without a network or seed features.
Blueprint MakeBlueprint(const v1::ModelSpec& spec, size_t num_features, const ModelLimits& limits);

// The bound on an open vocabulary: the spec's own, or else one that the learner has room for.
uint32_t MaxVocabularySize(const v1::ModelSpec& spec, const Family& family,
                           const ModelLimits& limits);

absl::StatusOr<std::shared_ptr<const Tokenizer>> MakeTokenizer(const v1::Tokenizer& spec);

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_MODEL_SPEC_H_
