#ifndef BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_DIAGNOSIS_H_
#define BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_DIAGNOSIS_H_

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/work_context.h"
#include "core/data/row_batch.h"
#include "core/noisy_or/graph.h"
#include "core/noisy_or/mean_field.h"
#include "core/query.h"

namespace beliefnet::noisy_or {

// The queries of a noisy-OR model that need more than mean field. The methods keep the contracts
// of their namesakes in core/model.h. Thread-safe.
//
// A row is first cut down to the part of the graph that it leaves open (reduction.h). That problem
// is solved exactly if its tables fit a budget (exact.h), and otherwise by Markov chains
// (sampler.h). Tables over the whole graph are built on first use, so construction is cheap.
class Diagnosis {
 public:
  // Both arguments outlive this object.
  Diagnosis(const Graph& graph, const MeanField& mean_field);
  ~Diagnosis();

  // Takes every method. The evidence of a variational row is checked for being possible too.
  absl::StatusOr<std::vector<Posterior>> Infer(RowSpan rows, const InferOptions& options,
                                               const WorkContext& work) const;

  // Takes kExact, kAis and kHeldOut.
  absl::StatusOr<Scores> Score(RowSpan rows, std::optional<RowSpan> held_out,
                               const ScoreOptions& options, const WorkContext& work) const;

  absl::StatusOr<RowBatch> Sample(const SampleOptions& options, const WorkContext& work) const;

  std::span<const float> Priors() const;

 private:
  struct Shared;
  std::unique_ptr<const Shared> shared_;
};

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_DIAGNOSIS_H_
