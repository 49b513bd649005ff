#include "server/model/model_state.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

#include "core/base/status_macros.h"
#include "server/model/errors.h"
#include "server/model/evaluation.h"
#include "server/model/graph_names.h"
#include "server/model/graph_resolver.h"
#include "server/model/spec.h"

namespace beliefnet::server {
namespace {

void ReportRows(const v1::Rows& rows, const ParsedRows& parsed, v1::TrainResponse& response) {
  response.set_accepted_rows(parsed.batch.size());
  response.set_unknown_tokens(parsed.unknown.size());
  for (const auto& [index, status] : parsed.rejected) {
    v1::TrainResponse::RejectedRow& row = *response.add_rejected_rows();
    row.set_index(index);
    row.set_id(RowId(rows, index));
    SetRowStatus(status, *row.mutable_status());
  }
}

template <typename Request>
absl::StatusOr<Schedule> StepSchedule(const Request& request, const v1::Settings& settings) {
  ASSIGN_OR_RETURN(const Pace pace, Pace::From(request.schedule(), settings));
  Schedule schedule = pace.At(0.5);
  schedule.full_batch = request.full_batch();
  return schedule;
}

template <typename Response>
Response StepResponse(const TrainingLoop::StepResult& step, uint64_t version) {
  Response response;
  response.set_version(version);
  response.set_rows(step.rows);
  response.set_discarded(step.discarded);
  return response;
}

std::vector<FeatureId> FeaturesNamedBy(const NetworkEdit& edit) {
  std::vector<FeatureId> features;
  for (const NetworkEdit::NodeChange& change : edit.set_nodes) {
    if (!change.node.hidden()) features.push_back(change.node.index);
  }
  for (const Network::Edge& edge : edit.set_edges) {
    if (!edge.child.hidden()) features.push_back(edge.child.index);
  }
  return features;
}

}  // namespace

absl::StatusOr<v1::TrainResponse> ModelState::Train(const v1::TrainRequest& request) {
  RETURN_IF_ERROR(RequireUnpaused());
  ASSIGN_OR_RETURN(const Pace pace, Pace::From(request.schedule(), settings_));
  ASSIGN_OR_RETURN(const size_t size, CountRows(request.rows(), limits_));
  ASSIGN_OR_RETURN(const size_t skipped,
                   sources_.CountTaken(request.position(), size, limits_.sources));
  const RowParser parser(request.rows(), skipped, size, lexicon_.tokenizer(), limits_, work_);
  ParsedRows parsed = lexicon_.Resolve(parser);

  v1::TrainResponse response;
  const bool was_warming_up = warming_up();
  // Rows that admit tokens have changed the model, even if an eviction then has them rejected.
  const bool had_rows = !parsed.batch.empty();
  RETURN_IF_ERROR(was_warming_up ? WarmUp(request, parser, pace, parsed)
                                 : Learn(request, parser, pace, parsed, response));
  rows_seen_ += parsed.batch.size();
  const bool advances = skipped < size && !request.position().source().empty();
  if (advances) sources_.Advance(request.position(), size, limits_.sources);
  if (advances || had_rows || !parsed.batch.empty() || was_warming_up != warming_up()) NewVersion();

  response.set_version(version_);
  response.set_skipped_rows(skipped);
  response.set_warming_up(warming_up());
  if (const auto offset = sources_.Find(request.position().source())) response.set_offset(*offset);
  ReportRows(request.rows(), parsed, response);
  return response;
}

absl::Status ModelState::Learn(const v1::TrainRequest& request, const RowParser& parser,
                               const Pace& pace, ParsedRows& parsed, v1::TrainResponse& response) {
  if (parsed.batch.empty()) return absl::OkStatus();
  if (request.score_first()) RETURN_IF_ERROR(ScoreFirst(request.rows(), parsed, response));
  if (!request.schedule().repeat()) {
    const std::vector<FeatureId> admitted = lexicon_.TakeRows(parser, parsed);
    if (!admitted.empty()) loop_->AdmitFeatures(admitted);
  }
  if (settings_.manual_updates()) {
    loop_->Gather(parsed.batch, work_);
  } else {
    loop_->Stream(parsed.batch, pace, work_);
  }
  return absl::OkStatus();
}

absl::Status ModelState::ScoreFirst(const v1::Rows& rows, const ParsedRows& parsed,
                                    v1::TrainResponse& response) const {
  const std::shared_ptr<const Snapshot> snapshot = TakeSnapshot();
  v1::EvaluateOptions options;
  if (!snapshot->model->models_counts()) options.set_estimator(v1::ESTIMATOR_ELBO);
  Evaluation evaluation(snapshot, options, limits_);
  ASSIGN_OR_RETURN(const std::vector<Evaluation::Result> results,
                   evaluation.AddRows(parsed.batch, std::nullopt, work_));
  for (size_t i = 0; i < results.size(); ++i) {
    if (!results[i].score.status.ok()) continue;
    v1::TrainResponse::ScoredRow& row = *response.add_scored_rows();
    row.set_index(parsed.origins[i].index);
    row.set_id(RowId(rows, row.index()));
    row.set_log_likelihood(results[i].score.log_likelihood);
  }
  *response.mutable_score() = evaluation.Total();
  return absl::OkStatus();
}

absl::StatusOr<v1::UpdateResponse> ModelState::Update(const v1::UpdateRequest& request) {
  RETURN_IF_ERROR(RequireUnpaused());
  ASSIGN_OR_RETURN(const Schedule schedule, StepSchedule(request, settings_));
  TrainingLoop::StepResult step;
  if (warming_up()) {
    step.rows = warm_up_rows_.size();
    v1::TrainRequest flush;
    flush.set_flush(true);
    *flush.mutable_schedule() = request.schedule();
    RETURN_IF_ERROR(Train(flush).status());
  }
  if (!warming_up() && loop_->pending_rows() > 0) {
    step = loop_->Step(schedule, work_);
    NewVersion();
  }
  return StepResponse<v1::UpdateResponse>(step, version_);
}

absl::StatusOr<v1::ApplyStatisticsResponse> ModelState::ApplyStatistics(
    const v1::ApplyStatisticsRequest& request) {
  RETURN_IF_ERROR(RequireUnpaused());
  RETURN_IF_ERROR(RequireBuilt());
  ASSIGN_OR_RETURN(const Schedule schedule, StepSchedule(request, settings_));
  ASSIGN_OR_RETURN(const TrainingLoop::StepResult step,
                   loop_->Apply(request.statistics().data(), schedule, work_));
  rows_seen_ += step.rows;
  if (step.rows > 0) NewVersion();
  return StepResponse<v1::ApplyStatisticsResponse>(step, version_);
}

absl::Status ModelState::Change(const v1::UpdateModelRequest& request) {
  RETURN_IF_ERROR(CheckSettings(request.settings()));
  std::map<CauseId, std::string> labels;  // The request's own order differs between processes.
  for (const auto& [name, label] : request.labels()) {
    const std::optional<CauseId> cause = FindCause(name, lexicon_.features(), lexicon_.causes());
    if (!cause) {
      RETURN_IF_ERROR(RequireBuilt());
      return absl::NotFoundError(absl::StrCat("the model has no cause ", Quote(name),
                                              DidYouMean(name, {&lexicon_.causes()})));
    }
    if (!label.empty()) RETURN_IF_ERROR(CheckName(label, "a label"));
    if (!labels.emplace(*cause, label).second) {
      return Invalid("the cause ", Quote(name), " is labelled under both of its names");
    }
  }
  std::vector<CauseId> labelled;
  for (const auto& [cause, label] : labels) {
    lexicon_.SetLabel(cause, label);
    if (!label.empty()) labelled.push_back(cause);
  }
  if (!warming_up() && !labelled.empty()) loop_->KeepCauses(labelled);
  settings_.MergeFrom(request.settings());
  NewVersion();
  return absl::OkStatus();
}

absl::Status ModelState::EditGraph(const v1::EditGraphRequest& request) {
  RETURN_IF_ERROR(RequireBuilt());
  Vocabulary features = lexicon_.features();
  Vocabulary causes = lexicon_.causes();
  ASSIGN_OR_RETURN(
      const NetworkEdit edit,
      ResolveEdit(request, loop_->learner().Snapshot()->ToNetwork(), features, causes));
  std::vector<FeatureId> new_features(features.size() - lexicon_.features().size());
  std::iota(new_features.begin(), new_features.end(), lexicon_.features().size());
  // A new cause costs at most what the present ones do on average.
  const Learner& learner = loop_->learner();
  const uint64_t growth =
      new_features.size() *
          family_->BytesPerFeature(MakeBlueprint(spec_, features.size(), limits_)) +
      edit.added_causes * (learner.bytes() / std::max<size_t>(learner.num_causes(), 1));
  RETURN_IF_ERROR(CheckLimit(learner.bytes() + growth, limits_.model_bytes, "bytes for the model"));
  RETURN_IF_ERROR(NameNodes(loop_->Edit(*family_, new_features, edit), features, causes));
  lexicon_.AdoptEdit(std::move(features), std::move(causes), FeaturesNamedBy(edit));
  NewVersion();
  return absl::OkStatus();
}

absl::Status ModelState::AddRows(const v1::Rows& rows, uint64_t first_row,
                                 StatisticsSum& sum) const {
  RETURN_IF_ERROR(RequireBuilt());
  ASSIGN_OR_RETURN(const size_t size, CountRows(rows, limits_));
  const RowParser parser(rows, 0, size, lexicon_.tokenizer(), limits_, work_);
  const ParsedRows parsed = lexicon_.Resolve(parser);
  if (!parsed.rejected.empty()) return parsed.rejected.front().status;
  return loop_->AddRows(parsed.batch, first_row, work_, sum);
}

absl::Status ModelState::AddStatistics(std::string_view bytes, StatisticsSum& sum) const {
  RETURN_IF_ERROR(RequireBuilt());
  return loop_->AddEncoded(bytes, sum);
}

absl::StatusOr<std::string> ModelState::EncodeStatistics(StatisticsSum& sum) const {
  RETURN_IF_ERROR(RequireBuilt());
  return loop_->Encode(sum);
}

v1::Model ModelState::Describe() const {
  v1::Model model;
  *model.mutable_spec() = spec_;
  *model.mutable_settings() = settings_;
  model.set_state(warming_up() ? v1::Model::STATE_WARMING_UP : v1::Model::STATE_READY);
  model.set_version(version_);
  model.set_fingerprint(Fingerprint());
  model.set_feature_count(lexicon_.features().size());
  model.set_cause_count(lexicon_.causes().size());
  model.set_rows_seen(rows_seen_);
  model.set_fresh_rows_seen(lexicon_.counted_rows());
  model.set_pending_rows(warm_up_rows_.size());
  model.set_warm_up_rows_left(WarmUpRowsLeft());
  model.set_size_bytes(lexicon_.bytes() +
                       (warming_up() ? RowBytes(warm_up_rows_) : loop_->learner().bytes()));
  model.set_open_vocabulary(lexicon_.open());
  if (!warming_up()) loop_->CopyTo(model);
  return model;
}

v1::GetOffsetsResponse ModelState::Offsets() const {
  v1::GetOffsetsResponse response;
  response.set_version(version_);
  sources_.CopyTo(response);
  return response;
}

std::shared_ptr<const Snapshot> ModelState::TakeSnapshot() const {
  auto snapshot = std::make_shared<Snapshot>();
  snapshot->version = version_;
  snapshot->fingerprint = Fingerprint();
  snapshot->warm_up_rows_left = WarmUpRowsLeft();
  if (!warming_up()) snapshot->model = loop_->learner().Snapshot();
  lexicon_.CopyTo(*snapshot);
  return snapshot;
}

void ModelState::KeepHostingSettings(const v1::Settings& replaced) {
  settings_.clear_paused();
  settings_.clear_kept_checkpoints();
  if (replaced.has_paused()) settings_.set_paused(replaced.paused());
  if (replaced.has_kept_checkpoints()) settings_.set_kept_checkpoints(replaced.kept_checkpoints());
}

uint64_t ModelState::Fingerprint() const {
  return warming_up() ? spec_fingerprint_ : loop_->state_id();
}

absl::Status ModelState::RequireUnpaused() const {
  if (!settings_.paused()) return absl::OkStatus();
  return absl::FailedPreconditionError("training is paused; set settings.paused to false");
}

absl::Status ModelState::RequireBuilt() const {
  return warming_up() ? StillWarmingUp(WarmUpRowsLeft()) : absl::OkStatus();
}

void ModelState::NewVersion() {
  ++version_;
  if (!warming_up()) lexicon_.NameCausesUpTo(loop_->learner().num_causes());
}

}  // namespace beliefnet::server
