#include "core/sbn/model.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>
#include <numeric>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/kernels/denormals.h"
#include "core/sbn/ancestral_sampling.h"
#include "core/sbn/annealing.h"
#include "core/sbn/beliefs.h"
#include "core/sbn/effort.h"
#include "core/sbn/explanation.h"
#include "core/sbn/summaries.h"
#include "core/sbn/wiring.h"

namespace beliefnet::sbn {
namespace {

constexpr size_t kGroupRows = kernels::kSweepChains;
// Chains agree when no probability has a larger standard error.
constexpr float kConvergedError = 0.05;

// The log-probability of drawing each of the row's tokens from the predicted features.
double HeldOutScore(const Parameters& parameters, const Beliefs& beliefs, const Row& held_out) {
  const float total = std::reduce(beliefs.features.begin(), beliefs.features.end(), 1e-30F);
  double score = 0;
  for (size_t k = 0; k < held_out.features.size(); ++k) {
    const double count = parameters.models_counts() ? held_out.counts[k] : 1;
    score += count * std::log(std::max(beliefs.features[held_out.features[k]], 1e-35F) / total);
  }
  return score;
}

double VariationalBound(Chain& chain, int samples, const WorkContext& work) {
  double total = 0;
  for (int sample = 0; sample < samples && !work.Cancelled(); ++sample) {
    const double log_chance = chain.Propose();
    total += chain.LogJoint() - log_chance;
  }
  return total / samples;
}

int OrDefault(int effort, int fallback) { return effort > 0 ? effort : fallback; }

class SbnModel final : public Model {
 public:
  SbnModel(Parameters parameters, size_t num_edges)
      : parameters_(std::move(parameters)), num_edges_(num_edges), effort_(parameters_) {}

  size_t num_features() const override { return parameters_.num_features(); }
  size_t num_causes() const override { return parameters_.places.size(); }
  bool models_counts() const override { return parameters_.models_counts(); }
  size_t num_edges() const override { return num_edges_; }
  int Layer(CauseId cause) const override { return parameters_.places[cause].layer; }

  absl::StatusOr<std::vector<Posterior>> Infer(RowSpan rows, const InferOptions& options,
                                               const WorkContext& work) const override {
    std::vector<Posterior> posteriors(rows.size());
    RETURN_IF_ERROR(ForEachGroup(rows, work, [&](Reasoner& reasoner, Group group) {
      InferGroup(reasoner, group.rows, options, work, &posteriors[group.first]);
    }));
    return posteriors;
  }

  absl::StatusOr<Scores> Score(RowSpan rows, std::optional<RowSpan> held_out,
                               const ScoreOptions& options,
                               const WorkContext& work) const override {
    Scores scores = {options.estimator, std::vector<RowScore>(rows.size())};
    if (scores.estimator == Estimator::kAuto) {
      scores.estimator =
          num_causes() <= effort_.chosen_exact_causes ? Estimator::kExact : Estimator::kAis;
    }
    RETURN_IF_ERROR(ForEachGroup(rows, work, [&](Reasoner& reasoner, Group group) {
      RowScore* out = &scores.rows[group.first];
      if (scores.estimator == Estimator::kHeldOut) {
        ScoreHeldOut(reasoner, group.rows, held_out->subspan(group.first, group.rows.size()),
                     options.effort, out);
      } else {
        ScoreGroup(reasoner, group.rows, {scores.estimator, options.effort}, work, out);
      }
    }));
    return scores;
  }

  absl::StatusOr<RowBatch> Sample(const SampleOptions& options,
                                  const WorkContext& work) const override {
    return DrawRows(parameters_, options, /*list_absent=*/false, work);
  }

  std::span<const float> Priors() const override {
    std::call_once(priors_once_, [this] { priors_ = EstimatePriors(parameters_); });
    return priors_;
  }

  absl::StatusOr<std::vector<CauseSummary>> Describe(CauseId first, size_t count, int top,
                                                     const WorkContext& work) const override {
    const FlipTables& tables = Tables(work);
    std::vector<CauseSummary> summaries(count);
    work.ParallelFor(count, [&](size_t k, int /*worker*/) {
      if (!work.Cancelled())
        summaries[k] = Summarize(parameters_, tables, Priors(), first + k, top);
    });
    RETURN_IF_ERROR(work.CheckCancelled());
    return summaries;
  }

  std::vector<WeightedFeature> Neighbours(FeatureId feature, int top) const override {
    return NearestFeatures(Tables({}), feature, top);
  }

  Network Nodes() const override { return NodesOf(parameters_); }
  std::vector<Network::Edge> Edges() const override { return EdgesOf(parameters_); }

 private:
  // Consecutive rows that fit a Tile.
  struct Group {
    size_t first = 0;
    std::span<const Row> rows;
  };

  const FlipTables& Tables(const WorkContext& work) const {
    std::call_once(tables_once_, [&] { FillTables(parameters_, work, tables_); });
    return tables_;
  }

  absl::Status ForEachGroup(RowSpan rows, const WorkContext& work,
                            absl::FunctionRef<void(Reasoner&, Group)> visit) const {
    std::vector<Reasoner> reasoners(work.threads(), Reasoner(parameters_, Tables(work), work));
    work.ParallelFor((rows.size() + kGroupRows - 1) / kGroupRows, [&](size_t task, int worker) {
      if (work.Cancelled()) return;
      const kernels::FlushDenormals flush;
      const size_t first = task * kGroupRows;
      const size_t count = std::min(kGroupRows, rows.size() - first);
      std::array<Row, kGroupRows> group;
      for (size_t k = 0; k < count; ++k) group[k] = rows[first + k];
      visit(reasoners[worker], {first, std::span(group).first(count)});
    });
    return work.CheckCancelled();
  }

  absl::Status CheckExact(const Row& row) const {
    const size_t free = FreeCauses(parameters_, row);
    if (free <= effort_.most_exact_causes) return absl::OkStatus();
    return absl::ResourceExhaustedError(absl::StrCat("an exact answer would enumerate ", free,
                                                     " causes, but the most for this model is ",
                                                     effort_.most_exact_causes));
  }

  Method Choose(const InferOptions& options, const Row& row) const {
    const Method asked = options.method;
    if (asked == Method::kExact || asked == Method::kSampling) return asked;
    if (row.plain() && (asked == Method::kVariational || options.effort == 1)) {
      return Method::kVariational;
    }
    return FreeCauses(parameters_, row) <= effort_.chosen_exact_causes ? Method::kExact
                                                                       : Method::kSampling;
  }

  // Sets each posterior's method and status, and returns the beliefs of the rows that are OK.
  std::vector<Beliefs> Believe(Reasoner& reasoner, std::span<const Row> rows,
                               const InferOptions& options, Posterior* posteriors) const {
    const bool predict = options.predictions > 0;
    std::vector<Beliefs> beliefs(rows.size());
    std::vector<Row> to_recognize;
    std::vector<Row> to_sample;
    for (size_t k = 0; k < rows.size(); ++k) {
      Posterior& posterior = posteriors[k];
      posterior.method = Choose(options, rows[k]);
      if (posterior.method == Method::kSampling) {
        to_sample.push_back(rows[k]);
      } else if (posterior.method == Method::kVariational) {
        to_recognize.push_back(rows[k]);
      } else if (posterior.status = CheckExact(rows[k]); posterior.status.ok()) {
        beliefs[k] = reasoner.Enumerate(rows[k], predict);
      }
    }
    const auto place = [&](Method method, std::vector<Beliefs> found) {
      for (size_t k = 0, next = 0; k < rows.size(); ++k) {
        if (posteriors[k].method == method) beliefs[k] = std::move(found[next++]);
      }
    };
    place(Method::kVariational, reasoner.Recognize(to_recognize, predict));
    place(
        Method::kSampling,
        reasoner.Sample(to_sample, OrDefault(options.effort, effort_.posterior_samples), predict));
    return beliefs;
  }

  void InferGroup(Reasoner& reasoner, std::span<const Row> rows, const InferOptions& options,
                  const WorkContext& work, Posterior* posteriors) const {
    std::vector<Beliefs> beliefs = Believe(reasoner, rows, options, posteriors);
    std::array<double, kGroupRows> annealed{};
    if (options.anomaly) Anneal(reasoner.Start(rows, 1), effort_.anomaly_steps, work, annealed);
    for (size_t k = 0; k < rows.size(); ++k) {
      Posterior& posterior = posteriors[k];
      if (!posterior.status.ok()) continue;
      if (options.anomaly) {
        posterior.anomaly =
            -(posterior.method == Method::kExact ? beliefs[k].log_evidence : annealed[k]);
      }
      if (options.explain) Explain(parameters_, tables_, rows[k], beliefs[k], posterior);
      if (options.predictions > 0) {
        posterior.predictions =
            PredictUnseen(parameters_, rows[k], beliefs[k], options.predictions);
      }
      posterior.causes.resize(num_causes());
      std::iota(posterior.causes.begin(), posterior.causes.end(), 0);
      posterior.probabilities = std::move(beliefs[k].causes);
      posterior.standard_error = beliefs[k].standard_error;
      posterior.converged = posterior.standard_error <= kConvergedError;
    }
  }

  void ScoreHeldOut(Reasoner& reasoner, std::span<const Row> rows, RowSpan held_out, int effort,
                    RowScore* scores) const {
    std::array<Posterior, kGroupRows> posteriors;
    const InferOptions options = {.effort = effort, .predictions = 1};
    const std::vector<Beliefs> beliefs = Believe(reasoner, rows, options, posteriors.data());
    for (size_t k = 0; k < rows.size(); ++k) {
      scores[k].log_likelihood = HeldOutScore(parameters_, beliefs[k], held_out[k]);
    }
  }

  void ScoreGroup(Reasoner& reasoner, std::span<const Row> rows, const ScoreOptions& options,
                  const WorkContext& work, RowScore* scores) const {
    std::array<double, kGroupRows> estimates{};
    if (options.estimator == Estimator::kAis) {
      Anneal(reasoner.Start(rows, 1), OrDefault(options.effort, effort_.annealing_steps), work,
             estimates);
    }
    for (size_t k = 0; k < rows.size(); ++k) {
      if (options.estimator == Estimator::kElbo) {
        estimates[k] = VariationalBound(reasoner.Start(rows.subspan(k, 1), 1).front(),
                                        OrDefault(options.effort, effort_.bound_samples), work);
      } else if (options.estimator == Estimator::kExact) {
        scores[k].status = CheckExact(rows[k]);
        if (scores[k].status.ok()) estimates[k] = reasoner.Enumerate(rows[k], false).log_evidence;
      }
      scores[k].log_likelihood = estimates[k];
    }
  }

  const Parameters parameters_;
  const size_t num_edges_;
  const Effort effort_;
  mutable std::once_flag tables_once_;
  mutable FlipTables tables_;
  mutable std::once_flag priors_once_;
  mutable std::vector<float> priors_;
};

}  // namespace

std::shared_ptr<const Model> MakeModel(Parameters parameters, size_t num_edges) {
  return std::make_shared<SbnModel>(std::move(parameters), num_edges);
}

}  // namespace beliefnet::sbn
