#include "core/noisy_or/diagnosis/row_solver.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/random.h"
#include "core/base/status_macros.h"
#include "core/noisy_or/diagnosis/annealing.h"
#include "core/noisy_or/diagnosis/draws.h"
#include "core/noisy_or/diagnosis/exact.h"
#include "core/noisy_or/diagnosis/explanation.h"
#include "core/noisy_or/diagnosis/plan.h"
#include "core/noisy_or/diagnosis/reduction.h"
#include "core/noisy_or/diagnosis/sampler.h"

namespace beliefnet::noisy_or {
namespace {

absl::Status TooEntangled() {
  return absl::ResourceExhaustedError(
      "this row ties too many causes together for an exact answer; use sampling or annealing");
}

}  // namespace

absl::StatusOr<Posterior> RowSolver::Infer(const InferOptions& options) && {
  RETURN_IF_ERROR(options.method == Method::kVariational ? InferVariationally(options)
                                                         : InferAccurately(options));
  if (options.explain) Explain(tables_.graph(), problem_, solution_, posterior_);
  if (options.anomaly) posterior_.anomaly = std::max(0.0, -log_evidence_);
  if (options.predictions > 0) {
    posterior_.predictions = tables_.predictor().Predict(row_, problem_, solution_, posterior_,
                                                         oracle_, options.predictions);
  }
  return std::move(posterior_);
}

absl::StatusOr<double> RowSolver::ExactEvidence(uint64_t max_work) && {
  RETURN_IF_ERROR(ReduceTo(row_.unlisted == State::kAbsent ? Scope::kLinked : Scope::kAncestors));
  if (!TryExact(Detail::kEvidence, max_work)) return TooEntangled();
  return log_evidence_;
}

absl::StatusOr<double> RowSolver::AnnealedEvidence(int steps) && {
  RETURN_IF_ERROR(
      ReduceTo(row_.unlisted == State::kAbsent ? Scope::kAffordable : Scope::kAncestors));
  const MeanFieldResult q = tables_.mean_field().Infer(row_);
  const double annealed = AnnealEvidence(problem_, MarginalsOf(q), steps, Key(), work_);
  return tables_.elbo_is_bound() ? std::max(q.elbo, annealed) : annealed;
}

absl::Status RowSolver::ReduceTo(Scope scope) {
  const std::span<const CauseId> linked = tables_.linked_causes();
  whole_ =
      scope == Scope::kLinked || (scope == Scope::kAffordable && linked.size() <= Tables::kLarge);
  const Graph& graph = tables_.graph();
  ASSIGN_OR_RETURN(problem_,
                   Reduce(graph, background_, row_, whole_ ? linked : std::span<const CauseId>()));
  if (whole_ || scope == Scope::kAncestors) return absl::OkStatus();

  // With features unobserved, mean field would visit the whole graph.
  const MeanFieldResult q =
      row_.unlisted == State::kAbsent ? tables_.mean_field().Infer(row_) : MeanFieldResult();
  const std::vector<CauseId> points = FindMeetingPoints(graph, problem_, MarginalsOf(q));
  if (points.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(problem_, Reduce(graph, background_, row_, points));
  return absl::OkStatus();
}

bool RowSolver::TryExact(Detail detail, uint64_t max_work) {
  std::optional<Plan> plan = MakePlan(problem_, max_work);
  if (!plan) return false;
  const std::optional<double> log_evidence =
      SolveExactly(problem_, *plan, detail, max_work, work_, solution_);
  if (!log_evidence) return false;
  log_evidence_ = *log_evidence;
  posterior_.method = Method::kExact;

  // Silence is the evidence with a further absent leaf, which only raises costs, over the evidence.
  solution_.silence = [this, plan = *std::move(plan), left = kMostWork](
                          std::span<const NodeWeight> weights) mutable -> std::optional<double> {
    if (plan.work > left) return std::nullopt;
    left -= plan.work;
    Problem denied = problem_;
    for (const NodeWeight& source : weights) {
      denied.nodes[source.node].cost += std::min(source.weight, 40.0);
    }
    Solution unused;
    const std::optional<double> log_denied =
        SolveExactly(denied, plan, Detail::kEvidence, kAutomaticWork, work_, unused);
    if (!log_denied) return std::nullopt;
    return std::exp(*log_denied - log_evidence_);
  };
  return true;
}

// With features unobserved, the causes that lead to no evidence change nothing, and need not share
// one table: each is asked about in turn.
bool RowSolver::TryExactByParts(Detail detail, uint64_t max_work) {
  const std::span<const CauseId> linked = tables_.linked_causes();
  if (row_.unlisted == State::kAbsent || linked.empty()) return false;
  const uint64_t part_work = max_work / linked.size();
  Problem whole = std::move(problem_);
  // A part adds a cause's own ancestors to those of the evidence, which must leave room for them.
  bool solved = ReduceTo(Scope::kAncestors).ok() && TryExact(detail, part_work / 4);
  if (solved) background_.Complete(problem_, solution_.marginals, false, posterior_);
  for (const CauseId cause : linked) {
    if (!solved || problem_.Find(cause) != nullptr) continue;
    const std::optional<double> on = ExactProbability(NodeId::Cause(cause), part_work);
    solved = on.has_value() && !work_.Cancelled();
    posterior_.probabilities[cause] = on.value_or(0);
  }
  if (solved) {
    oracle_ = [this, part_work](FeatureId feature) {
      return ExactProbability(NodeId::Feature(feature), 4 * part_work);
    };
  } else {
    problem_ = std::move(whole);
    posterior_ = {};
  }
  return solved;
}

// 1 - P(evidence, and the unobserved `node` absent) / P(evidence).
std::optional<double> RowSolver::ExactProbability(NodeId node, uint64_t max_work) const {
  std::vector<Evidence> evidence(row_.evidence.begin(), row_.evidence.end());
  const Evidence absent = {node, State::kAbsent};
  evidence.insert(std::ranges::upper_bound(evidence, absent), absent);
  Row denied = row_;
  denied.evidence = evidence;
  const absl::StatusOr<double> log_denied =
      RowSolver(tables_, denied, work_).ExactEvidence(max_work);
  if (log_denied.ok()) return std::fmax(ProbabilityOf(log_evidence_ - *log_denied), 0);
  return absl::IsInvalidArgument(log_denied.status()) ? std::optional(1.0) : std::nullopt;
}

absl::Status RowSolver::InferAccurately(const InferOptions& options) {
  const bool insists = options.method == Method::kExact;
  RETURN_IF_ERROR(ReduceTo(insists ? Scope::kLinked : Scope::kAffordable));
  if (options.method != Method::kSampling && whole_) {
    const Detail detail = options.explain ? Detail::kFirings : Detail::kMarginals;
    const uint64_t max_work = insists ? kMostWork : kAutomaticWork;
    if (TryExact(detail, max_work)) {
      background_.Complete(problem_, solution_.marginals, false, posterior_);
      return absl::OkStatus();
    }
    if (TryExactByParts(detail, 2 * max_work)) return absl::OkStatus();
  }
  if (insists) return TooEntangled();
  InferBySampling(options);
  RETURN_IF_ERROR(work_.CheckCancelled());
  background_.Complete(problem_, solution_.marginals, tables_.large(), posterior_);
  return absl::OkStatus();
}

absl::Status RowSolver::InferVariationally(const InferOptions& options) {
  RETURN_IF_ERROR(ReduceTo(Scope::kAncestors));
  MeanFieldResult q = tables_.mean_field().Infer(row_, options.effort);
  if (options.explain) {
    solution_.marginals = MarginalsOf(q);
    ApproximateFirings(problem_, solution_);
  }
  log_evidence_ = q.elbo;
  posterior_.method = Method::kVariational;
  posterior_.causes = std::move(q.causes);
  posterior_.probabilities = std::move(q.probabilities);
  return absl::OkStatus();
}

void RowSolver::InferBySampling(const InferOptions& options) {
  const SamplerOptions sampling = {.key = Key(),
                                   .sweeps = options.effort,
                                   .keep_draws = options.explain || options.predictions > 0,
                                   .complete = row_.unlisted == State::kAbsent};
  SamplerResult result = SamplePosterior(problem_, sampling, work_);
  posterior_.method = Method::kSampling;
  posterior_.standard_error = result.standard_error;
  posterior_.converged = result.converged;
  solution_.marginals = std::move(result.marginals);
  if (options.explain) EstimateFirings(problem_, result.draws, solution_);
  if (options.anomaly)
    log_evidence_ = AnnealEvidence(problem_, solution_.marginals, 0, Key(), work_);
  solution_.silence = [draws = std::move(result.draws)](std::span<const NodeWeight> weights) {
    return EstimateSilence(draws, weights);
  };
}

// The causes that `q` leaves out are as the background has them.
std::vector<double> RowSolver::MarginalsOf(const MeanFieldResult& q) const {
  std::vector<double> marginals(problem_.size(), 1);
  size_t next = 0;
  for (const Problem::Member& member : problem_.members) {
    while (next < q.causes.size() && q.causes[next] < member.cause) ++next;
    if (!member.node) continue;
    const bool listed = next < q.causes.size() && q.causes[next] == member.cause;
    marginals[*member.node] =
        listed ? q.probabilities[next] : background_.probability(member.cause);
  }
  return marginals;
}

uint64_t RowSolver::Key() const { return StreamKey(row_.Fingerprint()); }

}  // namespace beliefnet::noisy_or
