#include "client/cli/training_plan.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>

namespace beliefnet::cli {
namespace {

// The held-out gain after so many rows.
using Curve = std::function<double(double rows)>;

Curve Saturating(double scale) {
  return [=](double rows) { return 10 * (1 - std::exp(-rows / scale)); };
}

// Rises to its peak at `peak` rows, and then falls.
Curve Overfitting(double peak) {
  return [=](double rows) { return 10 - std::pow(std::log(rows / peak), 2); };
}

struct Trace {
  uint64_t rows = 0;
  uint64_t scored_rows = 0;
  uint64_t rows_with_all = 0;
  bool overfitted = false;
};

// Follows the plan in batches of 100 rows, at 10,000 rows a second.
Trace Follow(const Budget& budget, uint64_t dataset_rows, const Curve& curve,
             uint64_t edges = 100'000) {
  TrainingPlan plan(budget, dataset_rows);
  Trace trace;
  for (double progress = 0; progress < 1;) {
    trace.rows += 100;
    const Spent spent = {trace.rows, static_cast<double>(trace.rows) / 10'000};
    if (plan.WantsScore(spent)) {
      trace.scored_rows += plan.held_out_rows();
      plan.Record(spent, curve(static_cast<double>(trace.rows)), edges);
    }
    if (!plan.HoldsOut(spent)) trace.rows_with_all += 100;
    if (plan.Progress(spent) < progress) ADD_FAILURE() << "progress fell at " << trace.rows;
    progress = plan.Progress(spent);
  }
  trace.overfitted = plan.overfitted();
  return trace;
}

TEST(TrainingPlanTest, AShortBudgetHoldsNothingOut) {
  const Trace trace = Follow({.epochs = 3}, 10'000, Overfitting(100));
  EXPECT_EQ(trace.rows, 30'000);
  EXPECT_EQ(trace.rows_with_all, 30'000);
}

TEST(TrainingPlanTest, ABudgetIsSpentWhileTheScoreHolds) {
  EXPECT_EQ(Follow({.epochs = 200}, 5000, Saturating(5000)).rows, 1'000'000);
  EXPECT_EQ(Follow({.seconds = 50}, 5000, Saturating(5000)).rows, 500'000);
  EXPECT_EQ(Follow({.epochs = 200, .seconds = 50}, 5000, Saturating(5000)).rows, 500'000);
  EXPECT_EQ(Follow({.epochs = 200, .early_stop = false}, 5000, Overfitting(1e4)).rows, 1'000'000);
}

TEST(TrainingPlanTest, OverfittingEndsARunSoonAfterItsPeak) {
  for (const Budget& budget : {Budget{}, Budget{.epochs = 1000}, Budget{.seconds = 500}}) {
    const Trace trace = Follow(budget, 2000, Overfitting(20'000));
    EXPECT_GT(trace.rows, 20'000);
    EXPECT_LT(trace.rows, 80'000);
    EXPECT_GE(trace.rows_with_all, 2000);
  }
}

TEST(TrainingPlanTest, ARestartGetsTwiceThePassesOfThePeakAndTheTimeThatIsLeft) {
  TrainingPlan plan({.seconds = 100, .can_restart = true}, 1000);
  Spent spent;
  while (plan.Progress(spent) < 1) {
    spent = {spent.rows + 1000, spent.seconds + 1};
    if (plan.WantsScore(spent)) plan.Record(spent, Overfitting(4000)(spent.rows), /*edges=*/100);
  }
  ASSERT_TRUE(plan.overfitted());
  const Budget budget = plan.RestartBudget(spent);
  EXPECT_EQ(budget.epochs, 8);
  EXPECT_EQ(budget.seconds, 100 - spent.seconds);
}

TEST(TrainingPlanTest, WithNoBudgetTheRunFollowsTheCurveAndScoresLittle) {
  for (const double scale : {1e4, 1e5}) {
    const Trace trace = Follow({}, 50'000, Saturating(scale));
    EXPECT_GT(trace.rows, 8 * scale);
    EXPECT_LT(trace.rows, 40 * scale);
    EXPECT_LT(trace.scored_rows, trace.rows / 30);
    EXPECT_FALSE(trace.overfitted);
  }
}

TEST(TrainingPlanTest, ACreepingScoreIsFollowedOnlyWhileRowsAreCheap) {
  const Curve creeping = [](double rows) { return std::log(rows); };
  EXPECT_LT(Follow({}, 5000, creeping, /*edges=*/10'000).rows, 400'000);
  EXPECT_GT(Follow({}, 5000, creeping, /*edges=*/500).rows, 1'000'000);
}

TEST(TrainingPlanTest, EveryDataSetIsSeenWholeAndEveryRunEnds) {
  const Curve endless = [](double rows) { return std::log(rows); };
  EXPECT_EQ(Follow({}, 10'000'000, Saturating(1e4)).rows, 10'000'000);
  EXPECT_EQ(Follow({}, 10'000'000, endless).rows, 10'000'000);
  EXPECT_LT(Follow({}, 200, endless).rows, 300'000);
  EXPECT_EQ(Follow({}, 5, endless).scored_rows, 0);
}

}  // namespace
}  // namespace beliefnet::cli
