#include "client/cli/training_run.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "client/cli/table.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {
namespace {

// Powers of two, so that a batch is a whole number of a learner's steps.
constexpr size_t kBatchRows = 2048;
// A noisy-OR network learns rows with fewer entries than this so quickly that its threads would
// wait between such batches.
constexpr uint64_t kShortRowEntries = 16;
constexpr size_t kShortRowsBatchRows = 8192;
constexpr size_t kFewestTimedBatchRows = 256;
// A budget in time is kept to within one batch, so it spans at least this many.
constexpr double kBatchesPerBudget = 50;
// Building a model cannot be cut short, and goes through its warm-up rows at roughly 10 MB/s. With
// this much for each second of a budget, most of the budget is left to anneal in.
constexpr double kWarmUpBytesPerSecond = 3e6;

// A slow stream would keep queries waiting for hours. Noisy-OR can be built from a few rows, since
// it adds causes as more arrive.
constexpr double kLongestWarmUpSeconds = 5;
constexpr uint64_t kFewestWarmUpRows = 200;

// The most of the time that saving the model file may take.
constexpr double kSavingShare = 0.01;

// Text has not been split yet, so its words are guessed from its length.
uint64_t Entries(const v1::Rows& rows) {
  constexpr uint64_t kBytesPerWord = 7;
  uint64_t entries = rows.sparse().feature_ids_size();
  for (const v1::TokenRow& row : rows.tokens().rows()) entries += row.tokens_size();
  for (const std::string& text : rows.text().rows()) entries += text.size() / kBytesPerWord;
  return entries;
}

absl::Status PrintScores(const v1::TrainResponse& response) {
  Table table(OutputFormat::kCsv, {});
  for (const auto& row : response.scored_rows()) {
    table.Add({row.id(), Table::Cell::Real(row.log_likelihood(), 0)});
  }
  return table.Print();
}

}  // namespace

TrainingRun::TrainingRun(const Session& session, const v1::Model& model, const RunOptions& options)
    : session_(session),
      options_(options),
      step_rows_(std::max(model.settings().step_rows(), 1U)),
      is_noisy_or_(!model.spec().has_sbn()),
      warm_up_end_row_(model.warm_up_rows_left()),
      next_save_seconds_(options.save_seconds),
      warming_up_(model.state() == v1::Model::STATE_WARMING_UP),
      print_status_(options.score_first ? Print("id,log_likelihood\n") : absl::OkStatus()),
      stream_(session.client().OpenTrainingStream(session.id(), StreamOptions())) {}

client::TrainingOptions TrainingRun::StreamOptions() {
  client::TrainingOptions stream;
  stream.source = options_.source;
  // In this process no connection can break, and a random source would make each run's file differ.
  stream.reconnect_for =
      session_.embedded() ? std::chrono::milliseconds(0) : options_.reconnect_for;
  // A short queue keeps the trainer busy and still answers Ctrl-C promptly.
  stream.window_batches = session_.embedded() ? 4 : 8;
  stream.on_acknowledged = [this](const v1::TrainResponse& response, uint64_t first_row) {
    Acknowledge(response, first_row);
  };
  stream.on_reconnect = [](const absl::Status& cause) {
    Say(absl::StrCat("Lost the server (", cause.message(), "); reconnecting."));
  };
  return stream;
}

size_t TrainingRun::BatchRows() const {
  if (options_.batch_rows > 0) return options_.batch_rows;
  const bool short_rows = is_noisy_or_ && entries_sent_ < kShortRowEntries * rows_sent_;
  size_t rows = short_rows ? kShortRowsBatchRows : kBatchRows;
  if (options_.seconds.has_value()) {
    const std::lock_guard lock(mutex_);
    const double rate = recent_seconds_ > 0 ? recent_rows_ / recent_seconds_ : 0;
    const double wanted = rate * *options_.seconds / kBatchesPerBudget;
    while (rows > kFewestTimedBatchRows && static_cast<double>(rows) > wanted) rows /= 2;
  }
  return (rows + step_rows_ - 1) / step_rows_ * step_rows_;
}

absl::Status TrainingRun::Send(v1::Rows rows, const v1::Schedule& schedule, bool flush) {
  entries_sent_ += Entries(rows);
  bool rate_unknown = false;
  {
    const std::lock_guard lock(mutex_);
    RETURN_IF_ERROR(print_status_);
    rows_sent_ += client::RowCount(rows);
    unacknowledged_.push_back({rows_sent_, clock_.seconds(), schedule.repeat()});
    rate_unknown = recent_rows_ == 0;
  }
  const bool timed = options_.seconds.has_value();
  if (timed && rows_sent_ < warm_up_end_row_) {
    warm_up_bytes_ += static_cast<double>(rows.ByteSizeLong());
    flush = flush || warm_up_bytes_ > kWarmUpBytesPerSecond * *options_.seconds;
    if (flush) warm_up_end_row_ = rows_sent_;
  }
  const bool trickles = schedule.dataset_rows() == 0 && clock_.seconds() > kLongestWarmUpSeconds;
  flush = flush || (is_noisy_or_ && trickles && rows_sent_ >= kFewestWarmUpRows && warming_up());
  RETURN_IF_ERROR(
      stream_.Send(std::move(rows),
                   {.schedule = schedule, .flush = flush, .score_first = options_.score_first}));
  // Nothing is queued behind work of unknown length, which might use up the budget.
  return timed && rate_unknown && rows_sent_ >= warm_up_end_row_ ? Wait().status()
                                                                 : absl::OkStatus();
}

void TrainingRun::Acknowledge(const v1::TrainResponse& response, uint64_t first_row) {
  constexpr double kDecay = 0.9;
  const uint64_t rows =
      uint64_t{response.accepted_rows()} + response.skipped_rows() + response.rejected_rows_size();
  const absl::Status printed = options_.score_first ? PrintScores(response) : absl::OkStatus();
  const std::lock_guard lock(mutex_);
  print_status_.Update(printed);
  const double now = clock_.seconds();
  if (rows > 0) {
    const SentBatch batch = unacknowledged_.front();
    // Batches of the warm-up, and the one that ends it, say nothing about the rate of learning.
    if (!warming_up_) {
      recent_rows_ = kDecay * recent_rows_ + static_cast<double>(rows);
      recent_seconds_ =
          kDecay * recent_seconds_ + now - std::max(learned_at_seconds_, batch.seconds);
    }
    if (!batch.repeat) {
      for (const auto& row : response.rejected_rows()) rejected_.Add(row.id(), row.status());
    }
    if (first_row + rows == batch.end_row) unacknowledged_.pop_front();
  }
  rows_learned_ = first_row + rows;
  learned_at_seconds_ = now;
  warming_up_ = response.warming_up();
}

double TrainingRun::ExpectedSeconds(size_t further_rows) const {
  const std::lock_guard lock(mutex_);
  const double row_seconds = recent_rows_ > 0 ? recent_seconds_ / recent_rows_ : 0;
  double idle_at = clock_.seconds();
  if (!unacknowledged_.empty()) {
    const double busy_since = std::max(learned_at_seconds_, unacknowledged_.front().seconds);
    const auto queued = static_cast<double>(rows_sent_ - rows_learned_);
    idle_at = std::max(idle_at, busy_since + queued * row_seconds);
  }
  return idle_at + static_cast<double>(further_rows) * row_seconds;
}

double TrainingRun::seconds() const {
  const std::lock_guard lock(mutex_);
  return learned_at_seconds_;
}

bool TrainingRun::warming_up() const {
  const std::lock_guard lock(mutex_);
  return warming_up_;
}

absl::Status TrainingRun::Tick(std::optional<double> done, const std::string& detail) {
  bar_.Show(rows_sent_, done, warming_up() ? "warming up" : detail);
  if (!session_.embedded() || rows_saved_ == rows_sent_ || clock_.seconds() < next_save_seconds_) {
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(Wait().status());
  const Stopwatch saving;
  RETURN_IF_ERROR(session_.Save());
  rows_saved_ = rows_sent_;
  next_save_seconds_ =
      clock_.seconds() + std::max(options_.save_seconds, saving.seconds() / kSavingShare);
  return absl::OkStatus();
}

absl::StatusOr<uint64_t> TrainingRun::Wait() {
  ASSIGN_OR_RETURN(const client::TrainingSummary summary, stream_.Wait());
  return summary.version;
}

absl::StatusOr<client::TrainingSummary> TrainingRun::Finish() {
  absl::StatusOr<client::TrainingSummary> summary = stream_.Finish();
  // What was learned before a failure is kept too.
  if (summary.ok() || stream_.summary().accepted_rows > 0) RETURN_IF_ERROR(session_.Save());
  RETURN_IF_ERROR(print_status_);
  return summary;
}

}  // namespace beliefnet::cli
