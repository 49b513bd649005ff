#ifndef BELIEFNET_CLIENT_CLI_TRAINING_PASSES_H_
#define BELIEFNET_CLIENT_CLI_TRAINING_PASSES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/input.h"
#include "client/cli/session.h"
#include "client/cli/training_plan.h"
#include "client/cli/training_run.h"
#include "client/formats/row_spool.h"

namespace beliefnet::cli {

// Sends a spooled data set in shuffled passes, for as long as a TrainingPlan says or until Ctrl-C.
class TrainingPasses {
 public:
  // The arguments must outlive the object. Rows that `run` has sent already count as a first pass.
  // With `full_batch`, the model is under manual updates for the run, and takes a step of batch EM
  // after each pass.
  TrainingPasses(const Session& session, const v1::Model& model, Input& input,
                 formats::RowSpool& spool, TrainingRun& run, const Budget& budget, bool full_batch);

  // Appends the mean log-likelihood of the held-out rows to `curve` each time they are scored.
  absl::Status Run(std::vector<v1::CurvePoint>& curve);

  const TrainingPlan& plan() const { return plan_; }

 private:
  Spent SpentAfter(size_t further_rows) const;
  uint64_t FirstEpoch() const { return streamed_first_ ? 1 : 0; }
  bool Over() const;
  absl::Status SetManualUpdates(bool manual) const;
  absl::Status RunEpochs(std::vector<v1::CurvePoint>& curve);
  absl::Status RunEpoch(std::vector<v1::CurvePoint>& curve);
  // Sends the next batch of `pass`, of which `rows_left` are unsent. With `flush_at_end`, the last
  // one ends warm-up.
  absl::Status SendBatch(formats::RowSpool::Pass& pass, uint64_t& rows_left, bool repeat,
                         bool flush_at_end);
  absl::Status SendHeldOutRows();
  absl::StatusOr<std::optional<double>> HeldOutGain(std::vector<v1::CurvePoint>& curve);
  absl::Status TakeFullBatchStep();

  const Session& session_;
  const v1::Model& model_;
  Input& input_;
  formats::RowSpool& spool_;
  TrainingRun& run_;
  const bool full_batch_;
  const bool streamed_first_;
  const uint64_t dataset_rows_;
  TrainingPlan plan_;
  uint64_t epoch_ = 0;
  std::optional<uint64_t> held_out_sent_in_epoch_;
  double progress_ = 0;
  std::string held_out_score_;
};

}  // namespace beliefnet::cli

#endif  // BELIEFNET_CLIENT_CLI_TRAINING_PASSES_H_
