#include "core/sbn/dispersion.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/data/held_out_split.h"
#include "core/sbn/learner.h"
#include "core/sbn/starting_values.h"

namespace beliefnet::sbn {
namespace {

constexpr double kCandidates[] = {0.1, 0.3, 1, 3};
constexpr size_t kLeastRows = 200;
constexpr size_t kTrialRows = 16384;
constexpr size_t kTrialLayers[] = {32};

struct Split {
  RowBatch training;
  HeldOutSplit validation;
};

// Every eighth row is for validation. The trial models have none of the causes that rows speak of.
Split SplitRows(RowSpan rows) {
  RowBatch training;
  RowBatch validation;
  for (size_t index = 0; index < rows.size(); ++index) {
    Row row = rows[index];
    const auto on_causes = std::ranges::partition_point(
        row.evidence, [](const Evidence& item) { return !item.node.hidden(); });
    row.evidence = {row.evidence.begin(), on_causes};
    (index % 8 == 0 ? validation : training).Add(row);
  }
  return {std::move(training), SplitTokens(validation, /*counts=*/true)};
}

double TrialScore(double dispersion, const Blueprint& blueprint, const Split& split,
                  const WorkContext& work) {
  const Recipe recipe =
      *Resolve({.likelihood = Likelihood::kNegativeBinomial, .dispersion = dispersion});
  Parameters parameters = Parameters::OfFeatures(recipe, blueprint.num_features);
  StartFeatures(split.training, parameters);
  StartLayers(kTrialLayers, blueprint.seed, parameters);
  const auto learner = MakeLearner(recipe, blueprint.seed, std::move(parameters));
  const auto statistics = learner->NewStatistics();
  const RowSpan rows = split.training;
  for (size_t done = 0; done < kTrialRows; done += statistics->rows()) {
    const size_t first = done % rows.size();
    statistics->Clear();
    learner->Expect(rows.subspan(first, std::min(learner->step_rows(), rows.size() - first)), 0,
                    work, *statistics);
    learner->Maximize(
        *statistics,
        {.progress = static_cast<double>(done) / kTrialRows, .dataset_rows = rows.size()}, work);
  }
  const auto scores =
      learner->Snapshot()->Score(split.validation.observed, split.validation.held_out,
                                 {.estimator = Estimator::kHeldOut, .effort = 16}, work);
  double total = 0;
  for (const RowScore& score : scores->rows) total += score.log_likelihood;
  return total;
}

}  // namespace

double ChooseDispersion(const Blueprint& blueprint, RowSpan rows, const WorkContext& work) {
  if (rows.size() < kLeastRows) return 1;
  const Split split = SplitRows(rows);
  double best = 1;
  double best_score = -std::numeric_limits<double>::infinity();
  for (const double candidate : kCandidates) {
    const double score = TrialScore(candidate, blueprint, split, {.pool = work.pool});
    if (score <= best_score) continue;
    best = candidate;
    best_score = score;
  }
  return best;
}

}  // namespace beliefnet::sbn
