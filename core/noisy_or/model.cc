#include "core/noisy_or/model.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/base/status_macros.h"
#include "core/noisy_or/diagnosis/diagnosis.h"
#include "core/noisy_or/graph.h"
#include "core/noisy_or/mean_field.h"
#include "core/noisy_or/summaries.h"

namespace beliefnet::noisy_or {
namespace {

// A score is worth a tighter bound than a tag is.
constexpr int kScoringRounds = 20;

// Runs `answer(some_rows, first_row)` on runs that can fill a local graph, unless the work is
// cancelled.
template <typename Answer>
absl::Status ForEachRun(RowSpan rows, const WorkContext& work, Answer answer) {
  constexpr size_t kRun = LocalGraph::kMaxRows;
  work.ParallelFor((rows.size() + kRun - 1) / kRun, [&](size_t task, int) {
    const size_t first = task * kRun;
    if (!work.Cancelled()) answer(rows.subspan(first, std::min(kRun, rows.size() - first)), first);
  });
  return work.CheckCancelled();
}

class NoisyOrModel final : public Model {
 public:
  NoisyOrModel(const Parameters& parameters, const GivenValues& given, const AscentOptions& options)
      : given_(given),
        graph_(given.ToExactGraph(parameters)),
        mean_field_(graph_, options),
        diagnosis_(graph_, mean_field_) {
    for (CauseId cause = 0; cause < num_causes(); ++cause) {
      layers_.push_back(parameters.layer(cause));
    }
  }

  size_t num_features() const override { return graph_.num_features(); }
  size_t num_causes() const override { return graph_.num_causes(); }
  size_t num_edges() const override { return graph_.num_edges(); }
  bool models_counts() const override { return false; }
  int Layer(CauseId cause) const override { return layers_[cause]; }

  absl::StatusOr<std::vector<Posterior>> Infer(RowSpan rows, const InferOptions& options,
                                               const WorkContext& work) const override {
    if (options.method != Method::kVariational || options.explain || options.anomaly ||
        options.predictions > 0 || can_refuse_evidence_) {
      return diagnosis_.Infer(rows, options, work);
    }
    std::vector<Posterior> posteriors(rows.size());
    RETURN_IF_ERROR(ForEachRun(rows, work, [&](RowSpan run, size_t row) {
      for (MeanFieldResult& result : mean_field_.InferAll(run, options.effort)) {
        posteriors[row++] = {.method = Method::kVariational,
                             .causes = std::move(result.causes),
                             .probabilities = std::move(result.probabilities)};
      }
    }));
    return posteriors;
  }

  absl::StatusOr<Scores> Score(RowSpan rows, std::optional<RowSpan> held_out,
                               const ScoreOptions& options,
                               const WorkContext& work) const override {
    if (options.estimator != Estimator::kAuto && options.estimator != Estimator::kElbo) {
      return diagnosis_.Score(rows, held_out, options, work);
    }
    // Mean field moves probabilities away from 0 and 1, and then bounds another model's likelihood.
    if (can_refuse_evidence_) return diagnosis_.Score(rows, held_out, {Estimator::kAis}, work);
    Scores scores{Estimator::kElbo, std::vector<RowScore>(rows.size())};
    const int rounds = options.effort > 0 ? options.effort : kScoringRounds;
    RETURN_IF_ERROR(ForEachRun(rows, work, [&](RowSpan run, size_t row) {
      for (const double bound : mean_field_.Bounds(run, rounds)) {
        scores.rows[row++].log_likelihood = bound;
      }
    }));
    return scores;
  }

  absl::StatusOr<RowBatch> Sample(const SampleOptions& options,
                                  const WorkContext& work) const override {
    return diagnosis_.Sample(options, work);
  }

  std::span<const float> Priors() const override { return diagnosis_.Priors(); }

  absl::StatusOr<std::vector<CauseSummary>> Describe(CauseId first, size_t count, int top,
                                                     const WorkContext& work) const override {
    Summarizer summarizer(graph_, Priors());
    std::vector<CauseSummary> summaries;
    for (CauseId cause = first; summaries.size() < count; ++cause) {
      RETURN_IF_ERROR(work.CheckCancelled());
      summaries.push_back(summarizer.Describe(cause, std::max(top, 0)));
      summaries.back().layer = Layer(cause);
    }
    return summaries;
  }

  std::vector<WeightedFeature> Neighbours(FeatureId feature, int top) const override {
    return NearestFeatures(graph_, feature, std::max(top, 0));
  }

  Network Nodes() const override {
    Network network;
    for (uint32_t node = 0; node < graph_.num_nodes(); ++node) {
      const NodeId id = graph_.Id(node);
      const auto [leak, locked] = ValueOf(kLeakParent, id, graph_.leak(node));
      (id.hidden() ? network.causes : network.features).push_back({leak, locked});
    }
    return network;
  }

  std::vector<Network::Edge> Edges() const override {
    std::vector<Network::Edge> edges;
    edges.reserve(num_edges());
    for (uint32_t node = 0; node < graph_.num_nodes(); ++node) {
      for (const auto [parent, weight] : graph_.parents(node)) {
        const auto [probability, locked] = ValueOf(parent, graph_.Id(node), weight);
        edges.push_back({parent, graph_.Id(node), probability, locked});
      }
    }
    return edges;
  }

 private:
  GivenValues::Value ValueOf(CauseId parent, NodeId child, double weight) const {
    const GivenValues::Value* given = given_.Find(parent, child);
    return given != nullptr ? *given : GivenValues::Value{ProbabilityOf(weight)};
  }

  const GivenValues given_;
  const bool can_refuse_evidence_ = given_.AnyCertain();
  const Graph graph_;
  const MeanField mean_field_;
  const Diagnosis diagnosis_;
  std::vector<int> layers_;
};

}  // namespace

std::shared_ptr<const Model> MakeModel(const Parameters& parameters, const GivenValues& given,
                                       const AscentOptions& options) {
  return std::make_shared<NoisyOrModel>(parameters, given, options);
}

}  // namespace beliefnet::noisy_or
