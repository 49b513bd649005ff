// A ModelState's first rows, from which it builds itself.

#include <algorithm>
#include <utility>

#include "core/base/random.h"
#include "core/base/status_macros.h"
#include "server/model/model_state.h"
#include "server/model/spec.h"

namespace beliefnet::server {
namespace {

// A stream shows its rows once, and the few steps that a small input makes learn almost nothing.
// The warm-up rows are at hand, so they are repeated up to these bounds.
constexpr size_t kWantedSteps = 300;
constexpr size_t kMaxPasses = 150;

}  // namespace

uint64_t ModelState::RowBytes(const RowBatch& rows) {
  return 8 * rows.entries() + 17 * rows.size();
}

uint64_t ModelState::WarmUpRowsLeft() const {
  if (!warming_up()) return 0;
  const uint64_t wanted = spec_.warm_up_rows() > 0 ? spec_.warm_up_rows() : family_->warm_up_rows();
  return wanted > warm_up_rows_.size() ? wanted - warm_up_rows_.size() : 1;
}

absl::Status ModelState::WarmUp(const v1::TrainRequest& request, const RowParser& parser,
                                const Pace& pace, ParsedRows& parsed) {
  if (lexicon_.open() && !request.rows().sparse().feature_ids().empty()) {
    return absl::FailedPreconditionError(
        "rows of feature ids need a model with features: create it with features.count or "
        "features.names, or send tokens or text");
  }
  const bool full =
      parsed.batch.size() >= WarmUpRowsLeft() ||
      RowBytes(warm_up_rows_) + RowBytes(parsed.batch) + lexicon_.bytes() >= limits_.warm_up_bytes;
  const bool any_rows = warm_up_rows_.size() + parsed.batch.size() > 0;
  const bool ends = any_rows && (full || request.flush());
  std::optional<Lexicon> before;
  if (ends) before = lexicon_;
  lexicon_.TakeWarmUpRows(parser, request.rows().has_text() && !parsed.batch.empty(), parsed);
  if (!ends) {
    warm_up_rows_.Append(parsed.batch);
    return absl::OkStatus();
  }
  const absl::Status status = EndWarmUp(parsed.batch, pace);
  if (!status.ok()) lexicon_ = *std::move(before);
  return status;
}

// On failure only `lexicon_` has changed.
absl::Status ModelState::EndWarmUp(const RowBatch& last_rows, const Pace& pace) {
  RowBatch rows = warm_up_rows_;
  rows.Append(last_rows);
  if (!lexicon_.open()) {
    RETURN_IF_ERROR(family_->Check(MakeBlueprint(spec_, lexicon_.features().size(), limits_)));
  }
  RETURN_IF_ERROR(lexicon_.EndWarmUp(spec_, rows));
  Blueprint blueprint = MakeBlueprint(spec_, lexicon_.features().size(), limits_);
  ASSIGN_OR_RETURN(blueprint.seed_features, lexicon_.SeedFeatures(spec_));
  ASSIGN_OR_RETURN(std::unique_ptr<Learner> learner, family_->Build(blueprint, rows, work_));

  uint64_t lineage = spec_fingerprint_;
  for (size_t i = 0; i < rows.size(); ++i) lineage = StreamKey(lineage, rows[i].Fingerprint());
  loop_.emplace(std::move(learner), lineage);
  warm_up_rows_ = {};
  LearnWarmUpRows(rows, pace);
  return absl::OkStatus();
}

void ModelState::LearnWarmUpRows(RowSpan rows, Pace pace) {
  if (settings_.manual_updates()) return loop_->Gather(rows, work_);
  if (pace.schedule.progress) {
    pace.schedule.progress = 0;  // These rows are the start of the sender's run.
    return loop_->Stream(rows, pace, work_);
  }
  const size_t step_rows = pace.step_rows > 0 ? pace.step_rows : loop_->learner().step_rows();
  const size_t passes = std::clamp<size_t>(kWantedSteps * step_rows / rows.size(), 1, kMaxPasses);
  if (passes > 1 && !pace.schedule.dataset_rows) pace.schedule.dataset_rows = rows.size();
  // Each pass has its own order, since the first rows of a stream are often sorted.
  for (size_t pass = 0; pass < passes; ++pass) {
    loop_->Stream(Shuffled(rows, StreamKey(spec_.seed(), pass)), pace, work_);
  }
}

}  // namespace beliefnet::server
