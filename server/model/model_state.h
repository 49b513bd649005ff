#ifndef BELIEFNET_SERVER_MODEL_MODEL_STATE_H_
#define BELIEFNET_SERVER_MODEL_MODEL_STATE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "beliefnet/v1/model_service.pb.h"
#include "beliefnet/v1/training_service.pb.h"
#include "core/base/work_context.h"
#include "core/learner.h"
#include "server/model/lexicon.h"
#include "server/model/limits.h"
#include "server/model/snapshot.h"
#include "server/model/source_offsets.h"
#include "server/model/training_loop.h"

namespace beliefnet::server {

// Everything about one model, as a deterministic state machine with no threads, files or clocks.
// The same commands from the same state give the same bytes from Save(), so a checkpoint and the
// commands that followed it rebuild the model exactly. A command that fails changes nothing, one
// that changes anything raises version(), and none can be cancelled. Model names in requests are
// ignored. Thread-compatible.
class ModelState {
 public:
  static absl::StatusOr<std::unique_ptr<ModelState>> Create(const v1::CreateModelRequest& request,
                                                            const ModelLimits& limits,
                                                            ThreadPool* pool);
  // Reads untrusted bytes written by Save(). They include the limits then in force, under which
  // logged commands must be replayed.
  static absl::StatusOr<std::unique_ptr<ModelState>> Load(std::string_view bytes, ThreadPool* pool);
  std::string Save() const;

  // Commands.
  absl::StatusOr<v1::TrainResponse> Train(const v1::TrainRequest& request);
  absl::StatusOr<v1::UpdateResponse> Update(const v1::UpdateRequest& request);
  // `request.statistics().data()` holds the whole set.
  absl::StatusOr<v1::ApplyStatisticsResponse> ApplyStatistics(
      const v1::ApplyStatisticsRequest& request);
  absl::Status Change(const v1::UpdateModelRequest& request);
  absl::Status EditGraph(const v1::EditGraphRequest& request);

  // These three are not commands: a checkpoint must follow before the next command is logged.
  void set_limits(const ModelLimits& limits) { limits_ = limits; }
  // For a roll back or a replacement, so that a name's version never falls.
  void set_version(uint64_t version) { version_ = version; }
  // For the same, so that it neither drops checkpoints nor resumes training.
  void KeepHostingSettings(const v1::Settings& replaced);

  // The E-step alone. Each fails with ABORTED if `sum` or `bytes` belongs to another state.
  absl::Status AddRows(const v1::Rows& rows, uint64_t first_row, StatisticsSum& sum) const;
  absl::Status AddStatistics(std::string_view bytes, StatisticsSum& sum) const;
  absl::StatusOr<std::string> EncodeStatistics(StatisticsSum& sum) const;

  uint64_t version() const { return version_; }
  const ModelLimits& limits() const { return limits_; }
  const v1::Settings& settings() const { return settings_; }
  bool warming_up() const { return !loop_.has_value(); }
  // Equal to SpecFingerprint of the spec that created the model.
  uint64_t spec_fingerprint() const { return spec_fingerprint_; }
  static uint64_t SpecFingerprint(const v1::ModelSpec& spec);
  // Every field but `name`, `error` and those of a pin. Its cost does not grow with the model.
  v1::Model Describe() const;
  v1::GetOffsetsResponse Offsets() const;
  // Costs a copy of the parameters.
  std::shared_ptr<const Snapshot> TakeSnapshot() const;

 private:
  explicit ModelState(ThreadPool* pool) : work_{.pool = pool, .background = true} {}

  // In model_state_creation.cc.
  absl::Status StartFromGraph(const v1::ModelSpec& given);
  absl::Status StartWarmUp();
  absl::Status LoadParts(ByteReader& in);

  // In model_state_warm_up.cc.
  static uint64_t RowBytes(const RowBatch& rows);
  uint64_t WarmUpRowsLeft() const;
  absl::Status WarmUp(const v1::TrainRequest& request, const RowParser& parser, const Pace& pace,
                      ParsedRows& parsed);
  absl::Status EndWarmUp(const RowBatch& last_rows, const Pace& pace);
  void LearnWarmUpRows(RowSpan rows, Pace pace);

  absl::Status Learn(const v1::TrainRequest& request, const RowParser& parser, const Pace& pace,
                     ParsedRows& parsed, v1::TrainResponse& response);
  absl::Status ScoreFirst(const v1::Rows& rows, const ParsedRows& parsed,
                          v1::TrainResponse& response) const;
  uint64_t Fingerprint() const;
  absl::Status RequireUnpaused() const;
  absl::Status RequireBuilt() const;
  // Ends every command that changed anything.
  void NewVersion();

  WorkContext work_;
  v1::ModelSpec spec_;  // Canonical, and without the graph and the features' names.
  uint64_t spec_fingerprint_ = 0;
  v1::Settings settings_;
  ModelLimits limits_;
  std::unique_ptr<Family> family_;
  uint64_t version_ = 1;
  uint64_t rows_seen_ = 0;
  SourceOffsets sources_;
  Lexicon lexicon_;
  RowBatch warm_up_rows_;
  std::optional<TrainingLoop> loop_;  // Unset during warm-up.
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_MODEL_MODEL_STATE_H_
