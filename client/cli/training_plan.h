#ifndef BELIEFNET_CLIENT_CLI_TRAINING_PLAN_H_
#define BELIEFNET_CLIENT_CLI_TRAINING_PLAN_H_

// How long to train on a finite data set, as a policy with no clock and no calls.
//
// The learners take large steps at progress 0 and anneal them to nothing at progress 1.
// - Under a budget, progress is the share of it that is spent.
// - With no budget, progress stays at 0 while the score of some held-out rows rises. When doubling
//   the rows sent has brought little, or has become costly, it rises to 1 over at least as many
//   rows again.
// - Either way, a held-out score that falls shows overfitting. The run ends at once if it can be
//   made again with a better budget, and otherwise after a short annealing.
// The held-out rows join the others for the last part, so that the model has seen every row.

#include <cstdint>
#include <optional>
#include <vector>

namespace beliefnet::cli {

struct Budget {
  // With both, the first to run out ends the run.
  std::optional<uint64_t> epochs;
  std::optional<double> seconds;
  // Whether overfitting may end the run before the budget does.
  bool early_stop = true;
  // False for a model that overfits little, for which a falling score only starts the annealing.
  bool can_overfit = true;
  // Whether the caller would start again from the untrained model after overfitting.
  bool can_restart = false;
  // The input only adjusts a model that knows much more, and so is not called its data set.
  bool adjusts = false;

  bool given() const { return epochs.has_value() || seconds.has_value(); }
};

// A point in a run.
struct Spent {
  uint64_t rows = 0;
  double seconds = 0;
};

// Whether, with no budget, `input_rows` should be shown once rather than fitted: passes over a few
// rows would replace what the model has learned from `earlier_rows`, or been given, by those rows.
bool OnlyAdjusts(uint64_t input_rows, uint64_t earlier_rows);

class TrainingPlan {
 public:
  TrainingPlan(const Budget& budget, uint64_t dataset_rows);

  const Budget& budget() const { return budget_; }
  // How many rows to set aside for scoring; perhaps none.
  uint64_t held_out_rows() const { return held_out_rows_; }
  // Whether they are still set aside.
  bool HoldsOut(const Spent& spent) const;

  // From 0 to 1, at which the run is over.
  double Progress(const Spent& spent) const;
  // The rows after which the run is over at the latest, once that is known.
  std::optional<uint64_t> last_row() const { return last_row_; }
  // The share of the run that is done, once its length is known.
  std::optional<double> Done(const Spent& spent) const;

  // Scores are asked for at geometrically growing intervals, so that they cost little.
  bool WantsScore(const Spent& spent) const;
  // `gain` is the held-out log-likelihood above that of a frequency-only model, or nullopt if the
  // model cannot score yet. The model's `edges` stand for the cost of a row.
  void Record(const Spent& spent, std::optional<double> gain, uint64_t edges);
  // Whether a falling score has cut the run short.
  bool overfitted() const { return overfitted_; }
  // The budget with which to start again after that.
  Budget RestartBudget(const Spent& spent) const;

 private:
  struct Score {
    uint64_t rows = 0;
    double gain = 0;
  };
  // Where the annealing that ends a run early, or a run with no budget, began.
  struct Ending {
    uint64_t rows = 0;
    double progress = 0;
  };

  double BestGainUpTo(uint64_t rows) const;
  bool IsFalling() const;
  bool IsLevel() const;
  void End(const Spent& spent, uint64_t further_rows);

  Budget budget_;
  uint64_t dataset_rows_;
  uint64_t held_out_rows_ = 0;
  uint64_t next_score_row_ = 0;
  std::vector<Score> scores_;
  std::optional<Ending> ending_;
  std::optional<uint64_t> last_row_;
  bool overfitted_ = false;
};

}  // namespace beliefnet::cli

#endif  // BELIEFNET_CLIENT_CLI_TRAINING_PLAN_H_
