#include "client/cli/training_passes.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/interruption.h"
#include "client/cli/model_flags.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {
namespace {

// The cheapest estimator that follows the likelihood. An SBN's ELBO does not: it scores the
// recognition network.
v1::EvaluateOptions QuickScore(const v1::ModelSpec& spec) {
  v1::EvaluateOptions options;
  if (IsOfCounts(spec)) {
    options.set_estimator(v1::ESTIMATOR_HELD_OUT);
    options.set_effort(4);
  } else if (spec.has_sbn()) {
    options.set_estimator(v1::ESTIMATOR_AIS);
    options.set_effort(16);
  } else {
    options.set_estimator(v1::ESTIMATOR_ELBO);
    options.set_effort(5);
  }
  return options;
}

}  // namespace

TrainingPasses::TrainingPasses(const Session& session, const v1::Model& model, Input& input,
                               formats::RowSpool& spool, TrainingRun& run, const Budget& budget,
                               bool full_batch)
    : session_(session),
      model_(model),
      input_(input),
      spool_(spool),
      run_(run),
      full_batch_(full_batch),
      streamed_first_(run.rows_sent() > 0),
      dataset_rows_(spool.training_rows() + spool.held_out_rows()),
      plan_(budget, dataset_rows_) {}

Spent TrainingPasses::SpentAfter(size_t further_rows) const {
  return {run_.rows_sent() + further_rows, run_.ExpectedSeconds(further_rows)};
}

bool TrainingPasses::Over() const {
  return progress_ >= 1 || run_.rows_sent() >= plan_.last_row().value_or(UINT64_MAX) ||
         Interrupted();
}

absl::Status TrainingPasses::Run(std::vector<v1::CurvePoint>& curve) {
  if (!full_batch_ || model_.settings().manual_updates()) return RunEpochs(curve);
  RETURN_IF_ERROR(SetManualUpdates(true));
  absl::Status status = RunEpochs(curve);
  status.Update(run_.Wait().status());
  status.Update(SetManualUpdates(false));
  return status;
}

absl::Status TrainingPasses::SetManualUpdates(bool manual) const {
  v1::Settings settings;
  settings.set_manual_updates(manual);
  return session_.client().UpdateModel(session_.id(), settings).status();
}

absl::Status TrainingPasses::RunEpochs(std::vector<v1::CurvePoint>& curve) {
  if (plan_.held_out_rows() > 0) RETURN_IF_ERROR(spool_.HoldOut(plan_.held_out_rows()));
  for (epoch_ = FirstEpoch(); !Over(); ++epoch_) {
    RETURN_IF_ERROR(RunEpoch(curve));
    if (full_batch_ && !Interrupted()) RETURN_IF_ERROR(TakeFullBatchStep());
  }
  return absl::OkStatus();
}

absl::Status TrainingPasses::RunEpoch(std::vector<v1::CurvePoint>& curve) {
  // A model that is continued gets other orders than it had before.
  const auto pass = spool_.TrainingPass(model_.rows_seen() + epoch_);
  for (uint64_t rows_left = spool_.training_rows(); rows_left > 0 && !Over();) {
    RETURN_IF_ERROR(SendBatch(*pass, rows_left, epoch_ > 0, epoch_ == FirstEpoch()));
    if (plan_.WantsScore(SpentAfter(0))) {
      ASSIGN_OR_RETURN(const std::optional<double> gain, HeldOutGain(curve));
      // Training outlasts a server that restarts.
      const absl::StatusOr<v1::Model> now = session_.GetModel();
      plan_.Record(SpentAfter(0), gain, now.ok() ? now->edge_count() : UINT64_MAX);
    }
    if (!plan_.HoldsOut(SpentAfter(0)) && held_out_sent_in_epoch_ != epoch_) {
      held_out_score_.clear();
      RETURN_IF_ERROR(SendHeldOutRows());
    }
  }
  return absl::OkStatus();
}

absl::Status TrainingPasses::SendHeldOutRows() {
  const bool repeat = std::exchange(held_out_sent_in_epoch_, epoch_).has_value() || streamed_first_;
  const auto pass = spool_.HeldOutPass();
  for (uint64_t rows_left = spool_.held_out_rows(); rows_left > 0 && !Over();) {
    RETURN_IF_ERROR(SendBatch(*pass, rows_left, repeat, /*flush_at_end=*/false));
  }
  return absl::OkStatus();
}

absl::Status TrainingPasses::SendBatch(formats::RowSpool::Pass& pass, uint64_t& rows_left,
                                       bool repeat, bool flush_at_end) {
  const uint64_t allowed = plan_.last_row().value_or(UINT64_MAX) - run_.rows_sent();
  v1::Rows rows;
  ASSIGN_OR_RETURN(const bool more, pass.Read(std::min<uint64_t>(run_.BatchRows(), allowed), rows));
  if (!more) return absl::InternalError("a pass over the input ended early");
  RETURN_IF_ERROR(input_.Prepare(rows));
  if (run_.rows_sent() == 0 && !model_.open_vocabulary()) {
    RETURN_IF_ERROR(input_.CheckSomeAreKnown(rows));
  }
  const size_t count = client::RowCount(rows);
  rows_left -= count;

  v1::Schedule schedule;
  schedule.set_progress(std::max(progress_, plan_.Progress(SpentAfter(0))));
  progress_ = std::max(schedule.progress(), plan_.Progress(SpentAfter(count)));
  schedule.set_end_progress(progress_);
  if (!plan_.budget().adjusts) schedule.set_dataset_rows(dataset_rows_);
  schedule.set_repeat(repeat);

  RETURN_IF_ERROR(run_.Send(std::move(rows), schedule, flush_at_end && rows_left == 0));
  return run_.Tick(plan_.Done(SpentAfter(0)), absl::StrCat("pass ", epoch_ + 1, held_out_score_));
}

absl::StatusOr<std::optional<double>> TrainingPasses::HeldOutGain(
    std::vector<v1::CurvePoint>& curve) {
  ASSIGN_OR_RETURN(const uint64_t version, run_.Wait());
  if (run_.warming_up()) return std::nullopt;
  const auto pass = spool_.HeldOutPass();
  const auto next = [&]() -> absl::StatusOr<std::optional<client::EvaluationBatch>> {
    client::EvaluationBatch batch;
    ASSIGN_OR_RETURN(const bool more, pass->Read(spool_.held_out_rows(), batch.rows));
    if (!more) return std::nullopt;
    RETURN_IF_ERROR(input_.Prepare(batch.rows));
    return batch;
  };
  v1::Score score;
  const auto keep = [&](const v1::EvaluateResponse& response) {
    score = response.total();
    return absl::OkStatus();
  };
  const absl::Status status = session_.client().EvaluateStream(session_.id(), next, keep,
                                                               QuickScore(model_.spec()), version);
  // Training outlasts a server that restarts, or that answers queries from a pinned version.
  if (absl::IsUnavailable(status) || absl::IsFailedPrecondition(status)) return std::nullopt;
  RETURN_IF_ERROR(status);
  if (!score.has_log_likelihood()) return std::nullopt;
  curve.emplace_back().set_rows_seen(run_.rows_sent());
  curve.back().set_score(score.log_likelihood());
  held_out_score_ = IsOfCounts(model_.spec())
                        ? absl::StrFormat(", held-out perplexity %.0f", score.perplexity())
                        : absl::StrFormat(", held-out %.2f", score.log_likelihood());
  return score.log_likelihood() - score.baseline_log_likelihood();
}

absl::Status TrainingPasses::TakeFullBatchStep() {
  RETURN_IF_ERROR(run_.Wait().status());
  v1::Schedule schedule;
  schedule.set_dataset_rows(dataset_rows_);
  return session_.client().Update(session_.id(), schedule, /*full_batch=*/true).status();
}

}  // namespace beliefnet::cli
