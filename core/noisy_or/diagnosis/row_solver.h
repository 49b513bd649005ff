#ifndef BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_ROW_SOLVER_H_
#define BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_ROW_SOLVER_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/work_context.h"
#include "core/data/row_batch.h"
#include "core/noisy_or/diagnosis/problem.h"
#include "core/noisy_or/diagnosis/tables.h"
#include "core/noisy_or/mean_field.h"
#include "core/query.h"

namespace beliefnet::noisy_or {

// Answers one question about one row: chooses the method and puts the parts together. An error is
// the row's own. Results mean nothing once `work` is cancelled.
class RowSolver {
 public:
  // The arguments outlive this object.
  RowSolver(const Tables& tables, const Row& row, const WorkContext& work)
      : tables_(tables), background_(tables.background(row.unlisted)), row_(row), work_(work) {}

  absl::StatusOr<Posterior> Infer(const InferOptions& options) &&;

  // log P(evidence), or RESOURCE_EXHAUSTED if that takes more than `max_work` (see Plan::work).
  absl::StatusOr<double> ExactEvidence(uint64_t max_work) &&;
  // The posterior of a node that is unobserved, or nothing if that takes more than `max_work`. The
  // row is one whose evidence this object has solved, or one with none.
  std::optional<double> ExactProbability(NodeId node, uint64_t max_work) const;
  // Anneals from mean field's q. Never below the ELBO where that is a bound.
  absl::StatusOr<double> AnnealedEvidence(int steps) &&;

  // About a tenth of a second, and about a second.
  static constexpr uint64_t kAutomaticWork = uint64_t{1} << 26;
  static constexpr uint64_t kMostWork = uint64_t{1} << 29;

 private:
  // Which causes a problem holds besides the ancestors of the listed nodes.
  enum class Scope {
    kAncestors,   // None.
    kAffordable,  // Every linked cause, or if they are too many, only the meeting points.
    kLinked,      // Every linked cause, which leaves the background nothing to approximate.
  };

  absl::Status ReduceTo(Scope scope);
  bool TryExact(Detail detail, uint64_t max_work);
  bool TryExactByParts(Detail detail, uint64_t max_work);

  absl::Status InferAccurately(const InferOptions& options);
  absl::Status InferVariationally(const InferOptions& options);
  void InferBySampling(const InferOptions& options);
  std::vector<double> MarginalsOf(const MeanFieldResult& q) const;
  uint64_t Key() const;

  const Tables& tables_;
  const Background& background_;
  const Row row_;
  const WorkContext& work_;
  Problem problem_;
  bool whole_ = false;  // The problem holds every linked cause.
  Solution solution_;
  Predictor::Oracle oracle_;
  double log_evidence_ = 0;
  Posterior posterior_;
};

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_ROW_SOLVER_H_
