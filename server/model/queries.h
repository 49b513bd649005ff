#ifndef BELIEFNET_SERVER_MODEL_QUERIES_H_
#define BELIEFNET_SERVER_MODEL_QUERIES_H_

// Validates queries and answers them from a snapshot. The caller has chosen the snapshot, so model
// names and `min_version` in requests are ignored. All are thread-safe.

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "beliefnet/v1/model_service.pb.h"
#include "beliefnet/v1/query_service.pb.h"
#include "core/base/work_context.h"
#include "server/model/limits.h"
#include "server/model/snapshot.h"

namespace beliefnet::server {

// Takes one response of a stream, of about a megabyte at most. An error ends the call.
template <typename Response>
using Emit = absl::FunctionRef<absl::Status(const Response&)>;

absl::Status Infer(const Snapshot& snapshot, const v1::InferRequest& request,
                   const ModelLimits& limits, const WorkContext& work, v1::InferResponse& response);

absl::Status Sample(const Snapshot& snapshot, const v1::SampleRequest& request,
                    const ModelLimits& limits, const WorkContext& work,
                    Emit<v1::SampleResponse> emit);

absl::Status DescribeCauses(const Snapshot& snapshot, const v1::DescribeCausesRequest& request,
                            const WorkContext& work, Emit<v1::DescribeCausesResponse> emit);

absl::StatusOr<v1::FindNeighboursResponse> FindNeighbours(const Snapshot& snapshot,
                                                          const v1::FindNeighboursRequest& request);

absl::Status ExportGraph(const Snapshot& snapshot, const v1::ExportGraphRequest& request,
                         Emit<v1::ExportGraphResponse> emit);

// `snapshot` is null when the request names no model.
absl::StatusOr<v1::TokenizeResponse> Tokenize(const Snapshot* snapshot,
                                              const v1::TokenizeRequest& request,
                                              const ModelLimits& limits);

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_MODEL_QUERIES_H_
