#include "core/noisy_or/diagnosis/diagnosis.h"

#include <utility>

#include "core/base/random.h"
#include "core/base/status_macros.h"
#include "core/noisy_or/diagnosis/row_solver.h"
#include "core/noisy_or/diagnosis/tables.h"

namespace beliefnet::noisy_or {
namespace {

// The work (see Plan::work) that all of a graph's priors may take together.
constexpr uint64_t kPriorWork = uint64_t{1} << 27;

// The background takes a cause's parents to be independent, which overstates its prior when they
// share an ancestor. Where it is affordable, the exact value replaces that.
std::vector<float> ComputePriors(const Tables& tables) {
  const Graph& graph = tables.graph();
  const size_t linked = tables.linked_causes().size();
  const WorkContext work;
  const RowSolver solver(tables, {.unlisted = State::kUnobserved}, work);
  std::vector<float> priors(graph.num_causes());
  for (CauseId cause = 0; cause < graph.num_causes(); ++cause) {
    priors[cause] = tables.background(State::kUnobserved).probability(cause);
    if (graph.parents(cause).size() < 2 || linked > Tables::kLarge) continue;
    priors[cause] =
        solver.ExactProbability(NodeId::Cause(cause), kPriorWork / linked).value_or(priors[cause]);
  }
  return priors;
}

}  // namespace

struct Diagnosis::Shared {
  Shared(const Graph& graph, const MeanField& mean_field) : tables(graph, mean_field) {}

  Tables tables;
  Lazy<std::vector<float>> priors;
};

Diagnosis::Diagnosis(const Graph& graph, const MeanField& mean_field)
    : shared_(std::make_unique<Shared>(graph, mean_field)) {}

Diagnosis::~Diagnosis() = default;

absl::StatusOr<std::vector<Posterior>> Diagnosis::Infer(RowSpan rows, const InferOptions& options,
                                                        const WorkContext& work) const {
  std::vector<Posterior> posteriors(rows.size());
  work.ParallelFor(rows.size(), [&](size_t row, int /*worker*/) {
    if (work.Cancelled()) return;
    absl::StatusOr<Posterior> posterior =
        RowSolver(shared_->tables, rows[row], work).Infer(options);
    posteriors[row] = posterior.ok() ? *std::move(posterior) : Posterior{posterior.status()};
  });
  RETURN_IF_ERROR(work.CheckCancelled());
  return posteriors;
}

absl::StatusOr<Scores> Diagnosis::Score(RowSpan rows, std::optional<RowSpan> held_out,
                                        const ScoreOptions& options,
                                        const WorkContext& work) const {
  const Estimator estimator = options.estimator;
  if (estimator != Estimator::kExact && estimator != Estimator::kAis &&
      (estimator != Estimator::kHeldOut || !held_out)) {
    return absl::InvalidArgumentError("diagnosis scores exactly, by annealing or on held-out rows");
  }
  const Tables& tables = shared_->tables;
  const auto score = [&](size_t row) {
    if (estimator == Estimator::kHeldOut) {
      return tables.predictor().ScoreTokens(tables.mean_field().Infer(rows[row], options.effort),
                                            (*held_out)[row]);
    }
    RowSolver solver(tables, rows[row], work);
    return estimator == Estimator::kExact ? std::move(solver).ExactEvidence(RowSolver::kMostWork)
                                          : std::move(solver).AnnealedEvidence(options.effort);
  };
  Scores scores = {estimator, std::vector<RowScore>(rows.size())};
  work.ParallelFor(rows.size(), [&](size_t row, int /*worker*/) {
    if (work.Cancelled()) return;
    const absl::StatusOr<double> result = score(row);
    scores.rows[row] = {result.status(), result.value_or(0)};
  });
  RETURN_IF_ERROR(work.CheckCancelled());
  return scores;
}

absl::StatusOr<RowBatch> Diagnosis::Sample(const SampleOptions& options,
                                           const WorkContext& work) const {
  RowBatch rows;
  for (size_t row = 0; row < options.rows; ++row) {
    RETURN_IF_ERROR(work.CheckCancelled());
    Random random(StreamKey(options.seed, options.first_row + row));
    shared_->tables.simulator().AddRow(random, rows);
  }
  return rows;
}

std::span<const float> Diagnosis::Priors() const {
  return shared_->priors.Get([&] { return ComputePriors(shared_->tables); });
}

}  // namespace beliefnet::noisy_or
