#ifndef BELIEFNET_SERVER_MODEL_QUERY_SUPPORT_H_
#define BELIEFNET_SERVER_MODEL_QUERY_SUPPORT_H_

// The steps that several queries share.

#include <span>

#include "absl/status/statusor.h"
#include "beliefnet/v1/rows.pb.h"
#include "core/query.h"
#include "server/model/limits.h"
#include "server/model/row_parser.h"
#include "server/model/snapshot.h"

namespace beliefnet::server {

// FAILED_PRECONDITION while the model warms up.
absl::Status RequireModel(const Snapshot& snapshot);

absl::StatusOr<int> CheckEffort(uint32_t effort, const ModelLimits& limits);

// The rows `first` ... `last` - 1 of a batch that has passed CountRows, without
// ParsedRows::unknown.
ParsedRows ParseRows(const Snapshot& snapshot, const v1::Rows& rows, size_t first, size_t last,
                     const ModelLimits& limits, const WorkContext& work);

// A model's error for one row, with its node called by name.
absl::Status NameNode(const Snapshot& snapshot, const absl::Status& status);

void AddFeatures(const Snapshot& snapshot, std::span<const WeightedFeature> features,
                 google::protobuf::RepeatedPtrField<v1::WeightedFeature>& out);

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_MODEL_QUERY_SUPPORT_H_
