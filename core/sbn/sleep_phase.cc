#include "core/sbn/sleep_phase.h"

#include <algorithm>

#include "core/base/random.h"
#include "core/sbn/ancestral_sampling.h"
#include "core/sbn/e_step.h"
#include "core/sbn/gradient_step.h"

namespace beliefnet::sbn {
namespace {

constexpr size_t kStepRows = 64;
constexpr double kSleepRate = 0.1;
// Steps times weights, which keeps a large network's import to a few seconds.
constexpr size_t kBudget = 500'000'000;

}  // namespace

void FitRecognition(uint64_t key, const WorkContext& work, Parameters& parameters) {
  size_t weights = 0;
  for (const Matrix& map : parameters.generative) weights += map.values().size();
  const size_t steps = std::clamp<size_t>(kBudget / weights, 20, 300);

  // Every cause of a drawn row is given, so the E-step only takes gradients.
  const Recipe recipe = {.likelihood = parameters.likelihood};
  const WorkContext to_the_end = {.pool = work.pool};
  FlipTables tables;
  FillTables(parameters, work, tables);
  GradientStep adam;
  SampleSums sums;
  SampleOptions dreams = {.seed = key, .rows = kStepRows};
  dreams.tokens_per_row = std::min(parameters.tokens_per_row, 1e4F);
  for (size_t step = 0; step < steps; ++step, dreams.first_row += kStepRows) {
    const RowBatch rows = *DrawRows(parameters, dreams, /*list_absent=*/true, to_the_end);
    sums.Clear();
    RunEStep(recipe, parameters, tables, rows, key, 0, work, sums);
    const StepPlan plan = {.recognition_rate = kSleepRate * (steps - step) / steps};
    adam.Take(MStep::kAdam, plan, sums, work, parameters, tables);
  }
}

}  // namespace beliefnet::sbn
