#include "server/model/training_loop.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/base/checksum.h"
#include "core/base/random.h"
#include "core/base/status_macros.h"
#include "server/model/errors.h"

namespace beliefnet::server {

absl::StatusOr<Pace> Pace::From(const v1::Schedule& schedule, const v1::Settings& settings) {
  Pace pace{.step_rows = settings.step_rows()};
  if (settings.half_life_rows() > 0) pace.schedule.half_life_rows = settings.half_life_rows();
  if (schedule.dataset_rows() > 0) pace.schedule.dataset_rows = schedule.dataset_rows();
  if (!schedule.has_progress() && !schedule.has_end_progress()) return pace;
  const double begin = schedule.progress();
  const double end = schedule.has_end_progress() ? schedule.end_progress() : begin;
  if (!(begin >= 0 && begin <= end && end <= 1)) {
    return Invalid("schedule.progress is ", begin, " and end_progress is ", end,
                   ", but they must be in that order from 0 to 1");
  }
  pace.schedule.progress = begin;
  pace.end_progress = end;
  return pace;
}

Schedule Pace::At(double part) const {
  Schedule step = schedule;
  if (step.progress) step.progress = std::lerp(*schedule.progress, end_progress, part);
  return step;
}

TrainingLoop::TrainingLoop(std::unique_ptr<Learner> learner, uint64_t lineage)
    : learner_(std::move(learner)), pending_(learner_->NewStatistics()), state_id_(lineage) {}

void TrainingLoop::Gather(RowSpan rows, const WorkContext& work) {
  if (!rows.empty()) learner_->Expect(rows, pending_->rows(), work, *pending_);
}

TrainingLoop::StepResult TrainingLoop::Step(const Schedule& schedule, const WorkContext& work) {
  const StepResult result = Maximize(*pending_, schedule, work);
  pending_->Clear();
  return result;
}

void TrainingLoop::Stream(RowSpan rows, const Pace& pace, const WorkContext& work) {
  for (size_t done = 0; done < rows.size();) {
    const size_t wanted = pace.step_rows > 0 ? pace.step_rows : learner_->step_rows();
    const size_t left = rows.size() - done;
    const size_t size = left / std::max<size_t>((left + wanted / 2) / wanted, 1);
    Gather(rows.subspan(done, size), work);
    Step(pace.At(static_cast<double>(2 * done + size) / static_cast<double>(2 * rows.size())),
         work);
    done += size;
  }
}

TrainingLoop::StepResult TrainingLoop::Maximize(const Statistics& statistics,
                                                const Schedule& schedule, const WorkContext& work) {
  if (statistics.rows() == 0) return {};
  const bool taken = learner_->Maximize(statistics, schedule, work);
  ++(taken ? updates_ : discarded_updates_);
  if (taken) curve_.AddStep(statistics.rows(), statistics.score());
  state_id_ = StreamKey(state_id_, statistics.rows(), std::bit_cast<uint64_t>(statistics.score()),
                        std::bit_cast<uint64_t>(schedule.progress.value_or(-1)));
  return {statistics.rows(), !taken};
}

absl::StatusOr<TrainingLoop::StepResult> TrainingLoop::Apply(std::string_view bytes,
                                                             const Schedule& schedule,
                                                             const WorkContext& work) {
  RETURN_IF_ERROR(RequireNothingPending());
  ASSIGN_OR_RETURN(const std::unique_ptr<Statistics> statistics, Decode(bytes));
  return Maximize(*statistics, schedule, work);
}

absl::Status TrainingLoop::RequireNothingPending() const {
  if (pending_rows() == 0) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat(pending_rows(), " rows are waiting for Update; call it first"));
}

absl::Status TrainingLoop::RequirePresentState(uint64_t state_id) const {
  if (state_id == state_id_) return absl::OkStatus();
  return absl::AbortedError(
      "the statistics are stale: they were applied already, or computed against another model or "
      "another state of this one");
}

absl::Status TrainingLoop::Begin(StatisticsSum& sum) const {
  if (sum.statistics == nullptr) sum = {state_id_, learner_->NewStatistics()};
  return RequirePresentState(sum.state_id);
}

absl::Status TrainingLoop::AddRows(RowSpan rows, uint64_t first_row, const WorkContext& work,
                                   StatisticsSum& sum) const {
  RETURN_IF_ERROR(Begin(sum));
  if (!rows.empty()) learner_->Expect(rows, first_row, work, *sum.statistics);
  return absl::OkStatus();
}

absl::Status TrainingLoop::AddEncoded(std::string_view bytes, StatisticsSum& sum) const {
  RETURN_IF_ERROR(Begin(sum));
  ASSIGN_OR_RETURN(const std::unique_ptr<Statistics> statistics, Decode(bytes));
  sum.statistics->Add(*statistics);
  return absl::OkStatus();
}

absl::StatusOr<std::string> TrainingLoop::Encode(StatisticsSum& sum) const {
  RETURN_IF_ERROR(Begin(sum));
  ByteWriter out;
  out.Write(state_id_);
  sum.statistics->Save(out);
  out.Write(Checksum(out.bytes()));
  return std::move(out).bytes();
}

absl::StatusOr<std::unique_ptr<Statistics>> TrainingLoop::Decode(std::string_view bytes) const {
  const std::string_view body = bytes.substr(0, bytes.size() - std::min<size_t>(bytes.size(), 8));
  if (ByteReader(bytes.substr(body.size())).Read<uint64_t>() != Checksum(body)) {
    return Invalid("the statistics are damaged or incomplete: their checksum does not match");
  }
  ByteReader in(body);
  RETURN_IF_ERROR(RequirePresentState(in.Read<uint64_t>()));
  absl::StatusOr<std::unique_ptr<Statistics>> statistics = learner_->LoadStatistics(in);
  if (!statistics.ok()) return Invalid("invalid statistics: ", statistics.status().message());
  return statistics;
}

void TrainingLoop::AdmitFeatures(std::span<const FeatureId> features) {
  learner_->AdmitFeatures(features);
  state_id_ = StreamKey(state_id_, features.size(), learner_->num_features());
}

void TrainingLoop::KeepCauses(std::span<const CauseId> causes) {
  // An edit that only keeps causes has nothing to refuse.
  learner_->Edit({.kept_causes = {causes.begin(), causes.end()}}).IgnoreError();
}

absl::Status TrainingLoop::Edit(const Family& family, std::span<const FeatureId> new_features,
                                const NetworkEdit& edit) {
  RETURN_IF_ERROR(RequireNothingPending());
  // The two changes are made to a copy, since the second may fail after the first.
  ByteWriter out;
  learner_->Save(out);
  ByteReader in(out.bytes());
  ASSIGN_OR_RETURN(std::unique_ptr<Learner> edited, family.Load(in));
  if (!new_features.empty()) edited->AdmitFeatures(new_features);
  RETURN_IF_ERROR(edited->Edit(edit));
  learner_ = std::move(edited);
  pending_ = learner_->NewStatistics();
  out = {};
  learner_->Save(out);
  state_id_ = StreamKey(state_id_, Checksum(out.bytes()));
  return absl::OkStatus();
}

void TrainingLoop::CopyTo(v1::Model& model) const {
  model.set_edge_count(learner_->num_edges());
  if (const std::optional<double> dispersion = learner_->dispersion()) {
    model.mutable_spec()->mutable_sbn()->set_dispersion(*dispersion);
  }
  model.set_pending_rows(pending_rows());
  model.set_updates(updates_);
  model.set_discarded_updates(discarded_updates_);
  curve_.CopyTo(model);
}

void TrainingLoop::Save(ByteWriter& out) const {
  learner_->Save(out);
  out.Write(state_id_);
  out.Write(updates_);
  out.Write(discarded_updates_);
  curve_.Save(out);
  out.Write<uint8_t>(pending_rows() > 0 ? 1 : 0);
  if (pending_rows() > 0) pending_->Save(out);
}

absl::StatusOr<TrainingLoop> TrainingLoop::Load(const Family& family, ByteReader& in) {
  ASSIGN_OR_RETURN(std::unique_ptr<Learner> learner, family.Load(in));
  TrainingLoop loop(std::move(learner), in.Read<uint64_t>());
  loop.updates_ = in.Read<uint64_t>();
  loop.discarded_updates_ = in.Read<uint64_t>();
  ASSIGN_OR_RETURN(loop.curve_, LearningCurve::Load(in));
  if (in.Read<uint8_t>() != 0) {
    ASSIGN_OR_RETURN(loop.pending_, loop.learner_->LoadStatistics(in));
  }
  RETURN_IF_ERROR(in.status());
  return loop;
}

}  // namespace beliefnet::server
