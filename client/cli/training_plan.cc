#include "client/cli/training_plan.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace beliefnet::cli {
namespace {

// A twentieth of the rows is held out, within these bounds. Fewer would say nothing, and such a
// small data set simply gets a fixed number of passes.
constexpr uint64_t kRowsPerHeldOutRow = 20;
constexpr uint64_t kFewestHeldOut = 10;
constexpr uint64_t kMostHeldOut = 512;
constexpr uint64_t kSmallDataEpochs = 100;

// A budget of no more passes than this is not watched for overfitting, and a longer one from the
// given pass on. The held-out rows join at the given progress: a later peak would not shorten the
// run by much, and rows that join when the steps are small are not learned well.
constexpr uint64_t kSafeEpochs = 10;
constexpr uint64_t kFirstWatchedEpoch = 2;
constexpr double kJoiningProgress = 0.4;

// The rows sent grow by this factor between scores, and by at least this many for each held-out
// row.
constexpr double kScoreSpacing = 1.3;
constexpr uint64_t kRowsPerScoredRow = 19;

// As shares of the best gain: a fall that is more than noise, and a rise that is worth doubling the
// time for.
constexpr double kClearFall = 0.01;
constexpr double kWorthwhileRise = 0.02;

// With no budget, a score may be level before this many rows because learning has yet to start.
constexpr uint64_t kFewestSearchRows = 20'000;
// A score that still rises after this many passes and rows is creeping towards what annealing
// reaches anyway, so the search for a level score goes on only while rows times edges are few.
constexpr uint64_t kUsualSearchEpochs = 20;
constexpr uint64_t kUsualSearchRows = 60'000;
constexpr uint64_t kCheapSearchWork = 300'000'000;
// It ends at the latest after these many passes or rows.
constexpr uint64_t kMostSearchEpochs = 300;
constexpr uint64_t kMostSearchRows = 1'000'000;
// A level score is held down by the noise of large steps, and slow annealing gains much more. It
// takes this many times the rows of the search while that is cheap, and otherwise as many.
constexpr uint64_t kAnnealingFactor = 4;
constexpr uint64_t kCheapRows = 200'000;

uint64_t SearchLimit(uint64_t dataset_rows, uint64_t edges) {
  const uint64_t cheap_rows = kCheapSearchWork / std::max<uint64_t>(edges, 1);
  const uint64_t wanted =
      std::max({kUsualSearchEpochs * dataset_rows, kUsualSearchRows, cheap_rows});
  return std::min({wanted, kMostSearchEpochs * dataset_rows, kMostSearchRows});
}

}  // namespace

bool OnlyAdjusts(uint64_t input_rows, uint64_t earlier_rows) {
  return input_rows < kFewestHeldOut * kRowsPerHeldOutRow || 2 * input_rows < earlier_rows;
}

TrainingPlan::TrainingPlan(const Budget& budget, uint64_t dataset_rows)
    : budget_(budget), dataset_rows_(dataset_rows) {
  const bool watched = !budget.given() || (budget.early_stop && budget.can_overfit &&
                                           budget.epochs.value_or(kSafeEpochs + 1) > kSafeEpochs);
  if (watched && dataset_rows / kRowsPerHeldOutRow >= kFewestHeldOut) {
    held_out_rows_ = std::min(dataset_rows / kRowsPerHeldOutRow, kMostHeldOut);
  } else if (!budget.given()) {
    budget_.epochs = kSmallDataEpochs;
  }
  if (budget_.epochs.has_value()) {
    last_row_ = std::min(*budget_.epochs, UINT64_MAX / (dataset_rows + 1)) * dataset_rows;
  }
  next_score_row_ =
      budget.given() ? kFirstWatchedEpoch * dataset_rows : kRowsPerScoredRow * held_out_rows_;
}

double TrainingPlan::Progress(const Spent& spent) const {
  double progress = 0;
  if (last_row_.has_value()) {
    if (spent.rows >= *last_row_) return 1;
    const Ending from = ending_.value_or(Ending{});
    const double share =
        static_cast<double>(spent.rows - from.rows) / static_cast<double>(*last_row_ - from.rows);
    progress = std::lerp(from.progress, 1.0, share);
  }
  if (budget_.seconds.has_value()) {
    if (spent.seconds >= *budget_.seconds) return 1;
    progress = std::max(progress, spent.seconds / *budget_.seconds);
  }
  return progress;
}

std::optional<double> TrainingPlan::Done(const Spent& spent) const {
  if (ending_.has_value()) return static_cast<double>(spent.rows) / static_cast<double>(*last_row_);
  return budget_.given() ? std::optional(Progress(spent)) : std::nullopt;
}

bool TrainingPlan::HoldsOut(const Spent& spent) const {
  return held_out_rows_ > 0 && !overfitted_ && Progress(spent) < kJoiningProgress;
}

bool TrainingPlan::WantsScore(const Spent& spent) const {
  return HoldsOut(spent) && spent.rows >= next_score_row_;
}

void TrainingPlan::Record(const Spent& spent, std::optional<double> gain, uint64_t edges) {
  next_score_row_ = std::max(static_cast<uint64_t>(kScoreSpacing * static_cast<double>(spent.rows)),
                             spent.rows + kRowsPerScoredRow * held_out_rows_);
  if (gain.has_value()) scores_.push_back({spent.rows, *gain});
  const bool falling = IsFalling();
  overfitted_ = budget_.can_overfit && falling;
  if (overfitted_) {
    End(spent, budget_.can_restart ? 0 : spent.rows / 4);
  } else if (falling && !ending_.has_value()) {
    End(spent, spent.rows);
  } else if (!budget_.given() && !ending_.has_value() &&
             (IsLevel() || spent.rows >= SearchLimit(dataset_rows_, edges))) {
    End(spent, std::max(spent.rows, std::min(kAnnealingFactor * spent.rows, kCheapRows)));
  }
}

Budget TrainingPlan::RestartBudget(const Spent& spent) const {
  const Score best =
      *std::max_element(scores_.begin(), scores_.end(),
                        [](const Score& a, const Score& b) { return a.gain < b.gain; });
  // Annealed steps are half as large on average, so twice as many go as far.
  Budget budget = {.epochs = (2 * best.rows + dataset_rows_ - 1) / dataset_rows_,
                   .early_stop = false};
  if (budget_.epochs.has_value()) budget.epochs = std::min(budget.epochs, budget_.epochs);
  if (budget_.seconds.has_value()) budget.seconds = *budget_.seconds - spent.seconds;
  return budget;
}

double TrainingPlan::BestGainUpTo(uint64_t rows) const {
  double best = -std::numeric_limits<double>::infinity();
  for (const Score& score : scores_) {
    if (score.rows <= rows) best = std::max(best, score.gain);
  }
  return best;
}

// One low score may be noise, so it takes two in a row. Nothing overfits within its first pass.
bool TrainingPlan::IsFalling() const {
  if (scores_.size() < 3 || scores_.back().rows <= dataset_rows_) return false;
  const double best = BestGainUpTo(scores_.back().rows);
  return std::all_of(scores_.end() - 2, scores_.end(), [&](const Score& score) {
    return score.gain < best - kClearFall * std::abs(best);
  });
}

bool TrainingPlan::IsLevel() const {
  if (scores_.empty() || scores_.back().rows < kFewestSearchRows) return false;
  const double best = BestGainUpTo(scores_.back().rows);
  return best - BestGainUpTo(scores_.back().rows / 2) <= kWorthwhileRise * std::abs(best);
}

void TrainingPlan::End(const Spent& spent, uint64_t further_rows) {
  ending_ = Ending{spent.rows, Progress(spent)};
  const uint64_t last_row = std::max(spent.rows + further_rows, dataset_rows_);
  last_row_ = std::min(last_row_.value_or(last_row), last_row);
}

}  // namespace beliefnet::cli
