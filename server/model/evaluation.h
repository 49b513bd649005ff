#ifndef BELIEFNET_SERVER_MODEL_EVALUATION_H_
#define BELIEFNET_SERVER_MODEL_EVALUATION_H_

#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "beliefnet/v1/query_service.pb.h"
#include "core/base/work_context.h"
#include "core/data/coherence.h"
#include "core/data/feature_counts.h"
#include "core/data/row_batch.h"
#include "core/query.h"
#include "server/model/limits.h"
#include "server/model/snapshot.h"

namespace beliefnet::server {

// The running totals of one Evaluate stream. Thread-compatible.
class Evaluation {
 public:
  struct Result {
    RowScore score;
    double tokens = 0;
  };

  Evaluation(std::shared_ptr<const Snapshot> snapshot, v1::EvaluateOptions options,
             const ModelLimits& limits);

  absl::StatusOr<v1::EvaluateResponse> Add(const v1::EvaluateRequest& request,
                                           const WorkContext& work);

  // Scores rows that are already parsed. The model must be built.
  absl::StatusOr<std::vector<Result>> AddRows(RowSpan rows, std::optional<RowSpan> held_out,
                                              const WorkContext& work);
  v1::Score Total() const;

 private:
  absl::StatusOr<ScoreOptions> ChooseOptions(bool has_held_out) const;
  std::vector<Result> Accumulate(Scores scores, RowSpan scored);
  absl::Status AddCoherence(RowSpan rows, const WorkContext& work);

  std::shared_ptr<const Snapshot> snapshot_;
  v1::EvaluateOptions options_;
  ModelLimits limits_;
  std::optional<FrequencyBaseline> baseline_;
  std::optional<Coherence> coherence_;
  Estimator estimator_ = Estimator::kAuto;  // Until the first rows settle it.
  uint64_t rows_ = 0;
  double tokens_ = 0;
  double log_likelihood_ = 0;
  std::optional<double> baseline_log_likelihood_;
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_MODEL_EVALUATION_H_
