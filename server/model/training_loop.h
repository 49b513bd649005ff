#ifndef BELIEFNET_SERVER_MODEL_TRAINING_LOOP_H_
#define BELIEFNET_SERVER_MODEL_TRAINING_LOOP_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "beliefnet/v1/model.pb.h"
#include "beliefnet/v1/training_service.pb.h"
#include "core/learner.h"
#include "server/model/learning_curve.h"

namespace beliefnet::server {

// How the rows of one request are learned.
struct Pace {
  // Its progress is that before the first row, and `end_progress` that after the last.
  Schedule schedule;
  double end_progress = 0;
  // 0 leaves it to the learner.
  size_t step_rows = 0;

  static absl::StatusOr<Pace> From(const v1::Schedule& schedule, const v1::Settings& settings);

  // The schedule of a step whose middle is at `part`, from 0 to 1, of the rows.
  Schedule At(double part) const;
};

// Statistics that one ComputeStatistics call is adding up, and the state they belong to.
struct StatisticsSum {
  uint64_t state_id = 0;
  std::unique_ptr<Statistics> statistics;

  uint64_t rows() const { return statistics == nullptr ? 0 : statistics->rows(); }
};

// Drives a learner of any family through E-steps and M-steps, and keeps their record.
// Thread-compatible.
class TrainingLoop {
 public:
  struct StepResult {
    uint64_t rows = 0;
    bool discarded = false;
  };

  // `lineage` tells this model's statistics from those of any other.
  TrainingLoop(std::unique_ptr<Learner> learner, uint64_t lineage);

  const Learner& learner() const { return *learner_; }
  uint64_t state_id() const { return state_id_; }
  uint64_t pending_rows() const { return pending_->rows(); }

  // Adds the rows to the pending statistics.
  void Gather(RowSpan rows, const WorkContext& work);
  // Takes an M-step with the pending statistics, if there are any.
  StepResult Step(const Schedule& schedule, const WorkContext& work);
  // Cuts the rows into steps and takes them.
  void Stream(RowSpan rows, const Pace& pace, const WorkContext& work);
  // Takes an M-step with statistics that Encode wrote for the present state.
  absl::StatusOr<StepResult> Apply(std::string_view bytes, const Schedule& schedule,
                                   const WorkContext& work);

  // The E-step alone. Each fails with ABORTED if `sum` or `bytes` belongs to another state.
  absl::Status AddRows(RowSpan rows, uint64_t first_row, const WorkContext& work,
                       StatisticsSum& sum) const;
  absl::Status AddEncoded(std::string_view bytes, StatisticsSum& sum) const;
  absl::StatusOr<std::string> Encode(StatisticsSum& sum) const;

  void AdmitFeatures(std::span<const FeatureId> features);
  void KeepCauses(std::span<const CauseId> causes);
  // Adds `new_features` and applies the edit, or fails and does neither.
  absl::Status Edit(const Family& family, std::span<const FeatureId> new_features,
                    const NetworkEdit& edit);

  // Sets the fields that tell of training.
  void CopyTo(v1::Model& model) const;

  void Save(ByteWriter& out) const;
  static absl::StatusOr<TrainingLoop> Load(const Family& family, ByteReader& in);

 private:
  StepResult Maximize(const Statistics& statistics, const Schedule& schedule,
                      const WorkContext& work);
  absl::Status RequireNothingPending() const;
  absl::Status RequirePresentState(uint64_t state_id) const;
  absl::Status Begin(StatisticsSum& sum) const;
  absl::StatusOr<std::unique_ptr<Statistics>> Decode(std::string_view bytes) const;

  std::unique_ptr<Learner> learner_;
  std::unique_ptr<Statistics> pending_;
  // A hash of the changes so far. Unlike a version, it is the same in a copy of the model and
  // differs between copies that have since gone different ways.
  uint64_t state_id_;
  uint64_t updates_ = 0;
  uint64_t discarded_updates_ = 0;
  LearningCurve curve_;
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_MODEL_TRAINING_LOOP_H_
