#include "core/sbn/step_plan.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/kernels/gibbs_sweep.h"

namespace beliefnet::sbn {
namespace {

// Small steps get training going, and larger ones later have less noise and less overhead.
constexpr double kFirstStepRows = 96;
constexpr double kLastStepRows = 512;
// Upper layers need many steps to find their roles, and their sweeps outweigh the overhead. Counts
// keep large steps, because the overhead grows with the vocabulary.
constexpr double kLastDeepStepRows = 256;
constexpr double kRowsPerGrowth = 8000;
// Steps are whole tiles of chains, in an even number for two threads.
constexpr size_t kTwoTiles = 2 * kernels::kSweepChains;
// A Polya-Gamma step costs a solve for every unit, whatever its rows.
constexpr double kPolyaGammaStepRows = 512;

// Burn-in grows as the square root of the rows seen, in these units, up to a limit.
constexpr double kRowsPerSweep = 30000;
constexpr double kCountRowsPerSweep = 300000;
constexpr double kMostSweeps = 8;

// The rate rises over the first rows, while Adam's moments are guesses, and then falls as the
// inverse square root of the rows seen. A budget takes it on to zero. Without one it falls sooner,
// but only to a floor, so that an endless stream never stops learning.
constexpr double kRampRows = 1000;
constexpr double kDecayRows = 1e6;
constexpr double kCountDecayRows = 40000;
constexpr double kStreamDecayRows = 10000;
constexpr double kStreamFloor = 0.1;

constexpr double kRecognitionRate = 0.01;
constexpr double kCountRecognitionRate = 0.025;
constexpr double kNvilRate = 0.06;

// On much binary data a run ends before the model fits, so steps are bolder, from none at the first
// of these numbers of distinct rows to fully at the second. On less, their noise costs more than
// their speed gains. Bold steps are twice as large and have little momentum, which would overshoot.
// They also make the weights of an upper cause that is seldom on wander, which its fitted prior
// would take for signal, so that prior is stronger for as long as the steps are large.
constexpr double kTimidRows = 10000;
constexpr double kBoldRows = 30000;
constexpr double kBoldMomentum = 0.3;
constexpr double kBoldUpperPriorGain = 3;

// At a full step the causes' biases rise before the causes have found their roles, and training
// ends in a dense code that is several nats worse. A short budget on binary data, which starts very
// sparse, must hurry them all the same: they get a full step when it is this many rows.
constexpr double kSlowestBiasPace = 0.25;
constexpr double kFastestBiasPace = 1.5;
constexpr double kFullPaceBudgetRows = 100000;

// The first rows of a stream would otherwise face a prior that flattens every weight.
constexpr double kLeastPriorRows = 100;
// The paper's alpha.
constexpr double kBlendPower = 0.501;

// The learning rate as a part of the largest.
double Pace(const Recipe& recipe, double rows_seen, const Schedule& schedule) {
  const double ramp = schedule.full_batch ? 1 : std::min(1.0, rows_seen / kRampRows);
  if (schedule.progress) {
    return ramp * (1 - *schedule.progress) /
           std::sqrt(1 + rows_seen / (OfCounts(recipe.likelihood) ? kCountDecayRows : kDecayRows));
  }
  const double memory = std::min(rows_seen, schedule.half_life_rows.value_or(rows_seen));
  return ramp * std::max(kStreamFloor, 1 / std::sqrt(1 + memory / kStreamDecayRows));
}

// The number of distinct rows that the parameters stand for.
double PriorRows(double rows, double rows_seen, const Schedule& schedule) {
  if (schedule.full_batch) return rows;
  double distinct = schedule.dataset_rows ? *schedule.dataset_rows : rows_seen;
  if (schedule.half_life_rows) {
    distinct = std::min(distinct, *schedule.half_life_rows / std::numbers::ln2);
  }
  return std::max(distinct, kLeastPriorRows);
}

double PolyaGammaShare(double full_steps, double rows, double weight, const Schedule& schedule) {
  if (schedule.full_batch) return 1;
  double blend = 1 - std::pow(1 - std::pow(full_steps + 2, -kBlendPower), weight);
  if (schedule.half_life_rows) {
    blend = std::max(blend, 1 - std::exp2(-rows / *schedule.half_life_rows));
  }
  return blend;
}

double CauseBiasPace(const Recipe& recipe, double rows_seen, const Schedule& schedule) {
  if (OfCounts(recipe.likelihood)) return kSlowestBiasPace;
  // The budget is rows_seen / progress.
  return std::clamp(kFullPaceBudgetRows * schedule.progress.value_or(0) / rows_seen,
                    kSlowestBiasPace, kFastestBiasPace);
}

// From 0 to 1. A run without a budget cannot count on annealing the noise away.
double Boldness(const Recipe& recipe, const Schedule& schedule) {
  if (!recipe.fits_rate || !schedule.progress || schedule.full_batch) return 0;
  const double rows = schedule.dataset_rows.value_or(0);
  return std::clamp((rows - kTimidRows) / (kBoldRows - kTimidRows), 0.0, 1.0);
}

double RecognitionRate(const Recipe& recipe) {
  if (recipe.e_step == EStep::kRecognition) return kNvilRate;
  return OfCounts(recipe.likelihood) ? kCountRecognitionRate : kRecognitionRate;
}

}  // namespace

size_t StepRows(const Recipe& recipe, size_t depth, Age age) {
  if (recipe.m_step == MStep::kPolyaGamma) return kPolyaGammaStepRows;
  const double rows = kFirstStepRows * std::sqrt(1 + age.rows / kRowsPerGrowth);
  const double last = depth > 1 && !OfCounts(recipe.likelihood) ? kLastDeepStepRows : kLastStepRows;
  return static_cast<size_t>(std::min(rows, last) / kTwoTiles) * kTwoTiles;
}

uint32_t BurnInSweeps(const Recipe& recipe, size_t depth, Age age) {
  if (recipe.burn_in_sweeps) return *recipe.burn_in_sweeps;
  const double sweeps =
      std::sqrt(age.rows / (OfCounts(recipe.likelihood) ? kCountRowsPerSweep : kRowsPerSweep));
  return std::min(sweeps + (depth > 1 ? 1 : 0), kMostSweeps);
}

StepPlan PlanStep(const Recipe& recipe, size_t depth, Age age, uint64_t rows,
                  const Schedule& schedule) {
  const double step_rows = StepRows(recipe, depth, age);
  const double weight = schedule.full_batch ? 1 : std::min(1.0, rows / step_rows);
  const double rows_seen = age.rows + rows;
  const double pace = Pace(recipe, rows_seen, schedule);
  const double prior_rows = PriorRows(rows, rows_seen, schedule);
  const double full_steps = std::min<double>(age.steps, age.rows / step_rows);
  const double boldness = Boldness(recipe, schedule);
  const double stride = pace * (1 + boldness);
  return {
      .weight = weight,
      .full_batch = schedule.full_batch,
      .generative_rate = recipe.m_step == MStep::kPolyaGamma ? 0 : stride * recipe.learning_rate,
      .recognition_rate = stride * RecognitionRate(recipe),
      .momentum = std::lerp(kMomentum, kBoldMomentum, boldness),
      .cause_bias_pace = CauseBiasPace(recipe, rows_seen, schedule),
      .blend = PolyaGammaShare(full_steps, rows, weight, schedule),
      .laplace = recipe.laplace / prior_rows,
      .gaussian = recipe.gaussian / prior_rows,
      .noise_per_curvature =
          recipe.fits_prior ? 1 / (prior_rows * std::max<double>(rows, step_rows)) : 0,
      .upper_prior_factor = recipe.fits_prior ? 1 + kBoldUpperPriorGain * boldness * pace : 1};
}

}  // namespace beliefnet::sbn
