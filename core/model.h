#ifndef BELIEFNET_CORE_MODEL_H_
#define BELIEFNET_CORE_MODEL_H_

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/work_context.h"
#include "core/data/row_batch.h"
#include "core/network.h"
#include "core/query.h"

namespace beliefnet {

// One immutable version of a network. Thread-safe. Rows hold only ids of this version. A row's
// answer is finite and depends on that row, the options and the model alone: not on the other rows
// or the thread count. Calls fail with CANCELLED once `work` is.
class Model {
 public:
  virtual ~Model() = default;

  virtual size_t num_features() const = 0;
  virtual size_t num_causes() const = 0;
  virtual size_t num_edges() const = 0;
  // Whether rows are counts of tokens. Otherwise they are sets of binary features.
  virtual bool models_counts() const = 0;

  // One posterior for each row.
  virtual absl::StatusOr<std::vector<Posterior>> Infer(RowSpan rows, const InferOptions& options,
                                                       const WorkContext& work) const = 0;

  // One score for each row. `held_out` has a row for each of `rows` when the estimator is
  // kHeldOut, and is unset otherwise.
  virtual absl::StatusOr<Scores> Score(RowSpan rows, std::optional<RowSpan> held_out,
                                       const ScoreOptions& options,
                                       const WorkContext& work) const = 0;

  // Rows drawn from the model. Each row's evidence lists the causes that were on.
  virtual absl::StatusOr<RowBatch> Sample(const SampleOptions& options,
                                          const WorkContext& work) const = 0;

  // CauseSummary::layer of one cause. Cheap.
  virtual int Layer(CauseId cause) const = 0;

  // CauseSummary::prior of every cause. Cheap after the first call.
  virtual std::span<const float> Priors() const = 0;

  // Summaries of the causes first ... first + count - 1, with lists of at most `top` entries.
  virtual absl::StatusOr<std::vector<CauseSummary>> Describe(CauseId first, size_t count, int top,
                                                             const WorkContext& work) const = 0;

  // The features whose incoming weights are most like those of `feature`, by cosine, best first.
  virtual std::vector<WeightedFeature> Neighbours(FeatureId feature, int top) const = 0;

  // Every node, and every edge, with its value set. The edges may be very many.
  virtual Network Nodes() const = 0;
  virtual std::vector<Network::Edge> Edges() const = 0;
  Network ToNetwork() const {
    Network network = Nodes();
    network.edges = Edges();
    return network;
  }
};

}  // namespace beliefnet

#endif  // BELIEFNET_CORE_MODEL_H_
