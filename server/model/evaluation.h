#ifndef BELIEFNET_SERVER_MODEL_EVALUATION_H_
#define BELIEFNET_SERVER_MODEL_EVALUATION_H_

#include <memory>

#include "absl/status/statusor.h"
#include "beliefnet/v1/query_service.pb.h"
#include "core/base/work_context.h"
#include "server/model/limits.h"
#include "server/model/snapshot.h"

namespace beliefnet::server {

// The running totals of one Evaluate stream. Thread-compatible.
class Evaluation {
 public:
  Evaluation(std::shared_ptr<const Snapshot> snapshot, v1::EvaluateOptions options,
             const ModelLimits& limits);

  absl::StatusOr<v1::EvaluateResponse> Add(const v1::EvaluateRequest& request,
                                           const WorkContext& work);
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_MODEL_EVALUATION_H_
