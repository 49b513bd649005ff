#include "server/model/evaluation.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/base/status_macros.h"
#include "core/data/cause_names.h"
#include "core/data/held_out_split.h"
#include "core/model.h"
#include "server/model/errors.h"
#include "server/model/query_support.h"

namespace beliefnet::server {
namespace {

static_assert(static_cast<int>(Estimator::kAuto) == v1::ESTIMATOR_UNSPECIFIED &&
              static_cast<int>(Estimator::kExact) == v1::ESTIMATOR_EXACT &&
              static_cast<int>(Estimator::kElbo) == v1::ESTIMATOR_ELBO &&
              static_cast<int>(Estimator::kAis) == v1::ESTIMATOR_AIS &&
              static_cast<int>(Estimator::kHeldOut) == v1::ESTIMATOR_HELD_OUT);

// Few present features among very many can give a perplexity too large for a double.
double Perplexity(double log_likelihood, double tokens) {
  return std::min(std::exp(-log_likelihood / tokens), std::numeric_limits<double>::max());
}

// Gives the rows of `parsed` whose result has no error yet.
RowBatch GoodRows(const ParsedRows& parsed, const v1::EvaluateResponse& response) {
  RowBatch rows;
  for (size_t i = 0; i < parsed.batch.size(); ++i) {
    const int index = static_cast<int>(parsed.origins[i].index);
    if (!response.results(index).has_status()) rows.Add(parsed.batch[i]);
  }
  return rows;
}

// Parses one of a request's two batches, and notes in the results what is wrong with its rows.
ParsedRows Parse(const Snapshot& snapshot, const v1::Rows& rows, const ModelLimits& limits,
                 const WorkContext& work, v1::EvaluateResponse& response) {
  ParsedRows parsed = ParseRows(snapshot, rows, 0, response.results_size(), limits, work);
  for (const auto& [index, status] : parsed.rejected) {
    SetRowStatus(status, *response.mutable_results(static_cast<int>(index))->mutable_status());
  }
  for (const auto& [index, unknown_tokens] : parsed.origins) {
    v1::EvaluateResponse::Result& result = *response.mutable_results(static_cast<int>(index));
    result.set_unknown_tokens(result.unknown_tokens() + unknown_tokens);
  }
  return parsed;
}

}  // namespace

Evaluation::Evaluation(std::shared_ptr<const Snapshot> snapshot, v1::EvaluateOptions options,
                       const ModelLimits& limits)
    : snapshot_(std::move(snapshot)), options_(std::move(options)), limits_(limits) {
  if (snapshot_->counts->rows() > 0) baseline_.emplace(*snapshot_->counts);
}

absl::StatusOr<v1::EvaluateResponse> Evaluation::Add(const v1::EvaluateRequest& request,
                                                     const WorkContext& work) {
  RETURN_IF_ERROR(RequireModel(*snapshot_));
  ASSIGN_OR_RETURN(const size_t size, CountRows(request.rows(), limits_));
  ASSIGN_OR_RETURN(const size_t held_out_size, CountRows(request.held_out(), limits_));
  if (request.has_held_out() && held_out_size != size) {
    return Invalid("there are ", held_out_size, " held-out rows for ", size, " rows");
  }
  v1::EvaluateResponse response;
  response.set_version(snapshot_->version);
  for (size_t i = 0; i < size; ++i) response.add_results()->set_id(RowId(request.rows(), i));

  const ParsedRows parsed = Parse(*snapshot_, request.rows(), limits_, work, response);
  std::optional<RowBatch> held_out;
  if (request.has_held_out()) {
    held_out = GoodRows(Parse(*snapshot_, request.held_out(), limits_, work, response), response);
  }
  const RowBatch rows = GoodRows(parsed, response);
  if (size > 0) {
    ASSIGN_OR_RETURN(const std::vector<Result> results, AddRows(rows, held_out, work));
    auto next = results.begin();
    for (v1::EvaluateResponse::Result& out : *response.mutable_results()) {
      if (out.has_status()) continue;
      const Result& result = *next++;
      if (!result.score.status.ok()) {
        SetRowStatus(NameNode(*snapshot_, result.score.status), *out.mutable_status());
      }
      out.set_log_likelihood(result.score.log_likelihood);
      out.set_tokens(result.tokens);
    }
  }
  *response.mutable_total() = Total();
  if (options_.coherence()) {
    RETURN_IF_ERROR(AddCoherence(rows, work));
    if (const std::optional<double> mean = coherence_->Mean()) response.set_coherence(*mean);
  }
  return response;
}

absl::StatusOr<ScoreOptions> Evaluation::ChooseOptions(bool has_held_out) const {
  if (!v1::Estimator_IsValid(options_.estimator())) {
    return Invalid("options.estimator has the unknown value ", options_.estimator());
  }
  ScoreOptions options{.estimator = static_cast<Estimator>(options_.estimator())};
  ASSIGN_OR_RETURN(options.effort, CheckEffort(options_.effort(), limits_));
  if (options.estimator == Estimator::kAuto &&
      (has_held_out || snapshot_->model->models_counts())) {
    options.estimator = Estimator::kHeldOut;
  }
  const bool holds_out = options.estimator == Estimator::kHeldOut;
  if (has_held_out && !holds_out) return Invalid("held-out rows need ESTIMATOR_HELD_OUT");
  if (estimator_ != Estimator::kAuto && holds_out != (estimator_ == Estimator::kHeldOut)) {
    return Invalid("either every request of a stream has held-out rows, or none has");
  }
  return options;
}

absl::StatusOr<std::vector<Evaluation::Result>> Evaluation::AddRows(RowSpan rows,
                                                                    std::optional<RowSpan> held_out,
                                                                    const WorkContext& work) {
  ASSIGN_OR_RETURN(const ScoreOptions options, ChooseOptions(held_out.has_value()));
  HeldOutSplit split;
  if (options.estimator == Estimator::kHeldOut && !held_out) {
    split = SplitTokens(rows, snapshot_->model->models_counts());
    rows = split.observed;
    held_out = split.held_out;
  }
  ASSIGN_OR_RETURN(Scores scores, snapshot_->model->Score(rows, held_out, options, work));
  return Accumulate(std::move(scores), held_out.value_or(rows));
}

std::vector<Evaluation::Result> Evaluation::Accumulate(Scores scores, RowSpan scored) {
  estimator_ = scores.estimator;
  const bool held_out = estimator_ == Estimator::kHeldOut;
  const bool counts = held_out || snapshot_->model->models_counts();
  std::vector<Result> results;
  results.reserve(scored.size());
  for (size_t i = 0; i < scored.size(); ++i) {
    Result& result = results.emplace_back(Result{std::move(scores.rows[i])});
    if (!result.score.status.ok()) continue;
    const Row row = scored[i];
    result.tokens = counts ? row.TotalCount() : static_cast<double>(row.features.size());
    ++rows_;
    tokens_ += result.tokens;
    log_likelihood_ += result.score.log_likelihood;
    if (baseline_ && (held_out || !counts)) {
      baseline_log_likelihood_ =
          baseline_log_likelihood_.value_or(0) +
          (held_out ? baseline_->TokenLogLikelihood(row) : baseline_->BinaryLogLikelihood(row));
    }
  }
  return results;
}

v1::Score Evaluation::Total() const {
  v1::Score score;
  score.set_estimator(static_cast<v1::Estimator>(estimator_));
  score.set_is_bound(estimator_ == Estimator::kElbo || estimator_ == Estimator::kAis);
  score.set_denominator(estimator_ == Estimator::kHeldOut   ? v1::DENOMINATOR_HELD_OUT_TOKENS
                        : snapshot_->model->models_counts() ? v1::DENOMINATOR_TOKENS
                                                            : v1::DENOMINATOR_PRESENT_FEATURES);
  score.set_rows(rows_);
  score.set_tokens(tokens_);
  score.set_log_likelihood_sum(log_likelihood_);
  const auto rows = static_cast<double>(rows_);
  if (rows_ > 0) score.set_log_likelihood(log_likelihood_ / rows);
  if (tokens_ > 0) score.set_perplexity(Perplexity(log_likelihood_, tokens_));
  if (baseline_log_likelihood_) {
    score.set_baseline_log_likelihood_sum(*baseline_log_likelihood_);
    score.set_baseline_log_likelihood(*baseline_log_likelihood_ / rows);
    if (tokens_ > 0) score.set_baseline_perplexity(Perplexity(*baseline_log_likelihood_, tokens_));
  }
  return score;
}

absl::Status Evaluation::AddCoherence(RowSpan rows, const WorkContext& work) {
  if (!coherence_) {
    const Model& model = *snapshot_->model;
    ASSIGN_OR_RETURN(const std::vector<CauseSummary> causes,
                     model.Describe(0, model.num_causes(), Coherence::kTopFeatures, work));
    coherence_.emplace();
    for (const CauseSummary& cause : causes) {
      if (cause.layer != 1 || cause.dead) continue;
      std::vector<FeatureId> features;
      for (const WeightedFeature& top : cause.top_features) features.push_back(top.feature);
      coherence_->AddTopic(features);
    }
  }
  coherence_->AddRows(rows);
  return absl::OkStatus();
}

}  // namespace beliefnet::server
