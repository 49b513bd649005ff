#include "core/noisy_or/maximization.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

namespace beliefnet::noisy_or {
namespace {

using Record = std::span<const Counts::Sum>;

// The horizon, in rows, over which sums forget. It grows with the stream so that rare features
// get enough evidence, but a few passes over a data set say all that it has to say.
constexpr double kHorizonSteps = 4;
constexpr double kHorizonShare = 0.1;
constexpr double kHorizonPasses = 0.25;

// A cause loses at most this much mass for each unit of new exposure.
constexpr double kFastestForgetting = 2;

// The prior on each leak, as occurrences in the whole data: no feature is impossible. Where rows
// are few and features many, the priors together are held to a share of a row's features.
constexpr double kLeakPseudoCount = 1.5;
constexpr double kMostPriorShare = 0.03;

// The occurrences, over the whole data, that each edge of a learned graph gives up.
constexpr float kEdgeDiscount = 1;
// The part of them that goes to the child's leak.
constexpr float kDiscountToLeak = 0.5f;

// The projection of the gradient step.
constexpr double kLeastGradientWeight = 1e-5;
constexpr double kMostGradientReach = 0.2;

// The part of the old sums that a step of `rows` keeps.
double Retention(double rows, const Memory& memory, const Schedule& schedule, size_t step_rows) {
  if (schedule.full_batch) return 0;
  double horizon = kHorizonShare * static_cast<double>(memory.rows);
  if (schedule.dataset_rows) {
    const double dataset = static_cast<double>(*schedule.dataset_rows);
    horizon = std::min(std::max(horizon, kHorizonSteps * step_rows), kHorizonPasses * dataset);
  } else {
    horizon = std::max(horizon, kHorizonSteps * step_rows);
  }
  double rate = (1 - schedule.progress.value_or(0)) / std::max(horizon, 1.0);
  if (schedule.half_life_rows) rate = std::max(rate, std::numbers::ln2 / *schedule.half_life_rows);
  return std::exp(-rate * rows);
}

double KeptMass(double mass, double exposure, double retention, const Schedule& schedule) {
  if (schedule.full_batch) return 0;
  return std::max(retention * mass, mass - kFastestForgetting * exposure);
}

// The counts of a step, with what blind rows leave to the M-step to add.
class StepCounts {
 public:
  StepCounts(const RowStatistics& statistics, const Parameters& parameters)
      : statistics_(statistics), parameters_(parameters) {}

  double Leak(NodeId node, Record record) const {
    double count = Field(record, Counts::kLeakCount);
    if (Imputed(node)) count += statistics_.blind_rows() * double{parameters_.Leak(node)};
    return std::max(count, 0.0);
  }

  // Calls `visit(position, edge, count)` for each edge into `node`.
  template <typename Visit>
  void ForEachEdge(NodeId node, Record record, Visit visit) const {
    const std::span<const Parameters::Edge> edges = parameters_.parents(node);
    if (record.size() != Counts::kEdgeCounts + edges.size()) record = {};
    for (size_t j = 0; j < edges.size(); ++j) {
      double count = Field(record, Counts::kEdgeCounts + j);
      if (Imputed(node)) {
        count += OfCause(edges[j].parent, Counts::kBlind) * parameters_.Weight(edges[j]);
      }
      visit(j, edges[j], std::max(count, 0.0));
    }
  }

  double OfCause(CauseId cause, Counts::Field field) const {
    return std::max(Field(statistics_.counts().Find(NodeId::Cause(cause)), field), 0.0);
  }

 private:
  static double Field(Record record, size_t field) {
    return record.empty() ? 0 : Counts::ValueOf(record[field]);
  }
  bool Imputed(NodeId node) const { return statistics_.blind_rows() > 0 && !node.hidden(); }

  const RowStatistics& statistics_;
  const Parameters& parameters_;
};

// A cause that was all but never on has nothing to learn from, even in batch EM.
constexpr double kLeastMass = 1e-3;

// Updates the masses, and tells `shrink(cause, factor)` what part of each is old.
template <typename Shrink>
void UpdateCauseMasses(const RowStatistics& statistics, const Schedule& schedule, double retention,
                       Memory& memory, Shrink shrink) {
  statistics.counts().ForEachCause([&](NodeId node, Record record) {
    float& mass = memory.cause_mass[node.index];
    const double exposure = std::max(Counts::ValueOf(record[Counts::kOn]), 0.0);
    const double kept = std::max(KeptMass(mass, exposure, retention, schedule), kLeastMass);
    mass = kept + exposure;
    shrink(node.index, kept / (kept + exposure));
  });
}

double LeakPrior(const RowStatistics& statistics, double distinct_rows, size_t features) {
  double present = 1;
  statistics.counts().ForEach([&](NodeId node, Record record) {
    if (!node.hidden()) present += std::max(Counts::ValueOf(record[Counts::kOn]), 0.0);
  });
  const double frequency = present / statistics.rows() / std::max<size_t>(features, 1);
  return std::clamp<double>(kMostPriorShare * frequency, kMinWeight,
                            std::max<double>(kLeakPseudoCount / distinct_rows, kMinWeight));
}

void ClosedFormStep(const RowStatistics& statistics, const Schedule& schedule, double retention,
                    float discount, Parameters& parameters, Memory& memory) {
  // Imputed counts come from the weights before the step, and reach every feature.
  const bool imputing = statistics.blind_rows() > 0;
  const Parameters before = imputing ? parameters : Parameters();
  const StepCounts counts(statistics, imputing ? before : parameters);

  const double distinct_rows = DistinctRows(memory, schedule);
  UpdateCauseMasses(statistics, schedule, retention, memory,
                    [&](CauseId cause, double factor) { parameters.ShrinkEdges(cause, factor); });
  const double old = 1 - statistics.rows() / memory.leak_mass;
  const double prior = LeakPrior(statistics, distinct_rows, parameters.num_features());
  parameters.ShrinkLeaks(old, old * parameters.leak_floor() + (1 - old) * prior);
  parameters.Rescale();

  // An edge is judged by what it was before the step, unless little of that is left.
  const bool by_past = old > 0.25;
  const float scale = distinct_rows / memory.leak_mass / (by_past ? old : 1);
  const auto raise = [&](NodeId node, Record record) {
    // Imputed counts have the discount and the prior in them already. Applied to those again, both
    // would grow with every step.
    const double unobserved = statistics.UnobservedRows(node);
    const float observed_share = 1 - unobserved / statistics.rows();
    float given_up = 0;
    counts.ForEachEdge(node, record, [&](size_t j, const Parameters::Edge& edge, float count) {
      const float mass = memory.cause_mass[edge.parent];
      const float occurrences = scale * (parameters.Weight(edge) * mass + (by_past ? 0 : count));
      const float lost =
          edge.locked() ? 0 : observed_share * count * discount / (occurrences + discount);
      given_up += lost;
      parameters.RaiseEdge(node, j, (count - lost) / mass);
    });
    const double leak_count = std::max(counts.Leak(node, record) - prior * unobserved, 0.0);
    parameters.RaiseLeak(node, (leak_count + kDiscountToLeak * given_up) / memory.leak_mass);
  };
  if (imputing) {
    parameters.ForEachNode([&](NodeId node) { raise(node, statistics.counts().Find(node)); });
  } else {
    statistics.counts().ForEach(raise);
  }
}

// w <- max(w + rate * mean gradient, epsilon), for a step of `size` up to 1. The gradient grows
// without limit as a weight nears 0, where a plain step would throw it far past the batch's own
// optimum, count / exposure. So a step goes at most the part `reach` of the way there.
void GradientStep(const RowStatistics& statistics, const Options& options, double size,
                  double reach, Parameters& parameters) {
  const double leak_rate = size * options.learning_rate;
  const double edge_rate = leak_rate * options.edge_preconditioner;
  const StepCounts counts(statistics, parameters);
  const double rows = statistics.rows();
  const auto stepped = [&](double weight, double count, double exposure, double rate) {
    const double factor = std::min(rate / rows, reach * weight / std::max(exposure, 1.0));
    return std::max(weight + factor * (count / weight - exposure), kLeastGradientWeight);
  };
  parameters.ForEachNode([&](NodeId node) {
    const Record record = statistics.counts().Find(node);
    if (!parameters.leak_locked(node)) {
      parameters.SetLeak(
          node, stepped(parameters.Leak(node), counts.Leak(node, record), rows, leak_rate));
    }
    counts.ForEachEdge(node, record, [&](size_t, const Parameters::Edge& edge, double count) {
      if (edge.locked()) return;
      const double exposure = counts.OfCause(edge.parent, Counts::kOn);
      parameters.SetEdge(edge.parent, node,
                         stepped(parameters.Weight(edge), count, exposure, edge_rate));
    });
  });
}

}  // namespace

double DistinctRows(const Memory& memory, const Schedule& schedule) {
  if (schedule.dataset_rows) return std::max<double>(*schedule.dataset_rows, 1);
  return schedule.full_batch ? memory.leak_mass : std::max<double>(memory.rows, memory.leak_mass);
}

void UpdateWeights(const RowStatistics& statistics, const Schedule& schedule,
                   const Options& options, bool learns_structure, size_t step_rows,
                   Parameters& parameters, Memory& memory) {
  const double rows = statistics.rows();
  const double retention = Retention(rows, memory, schedule, step_rows);
  memory.rows += statistics.rows();
  memory.leak_mass = retention * memory.leak_mass + rows;
  if (options.update == Update::kClosedForm) {
    const float discount = learns_structure ? kEdgeDiscount : 0;
    return ClosedFormStep(statistics, schedule, retention, discount, parameters, memory);
  }
  UpdateCauseMasses(statistics, schedule, retention, memory, [](CauseId, double) {});
  if (schedule.full_batch) return GradientStep(statistics, options, 1, 1, parameters);
  const double size = std::min(rows / step_rows, 1.0) * (1 - schedule.progress.value_or(0));
  GradientStep(statistics, options, size, size * kMostGradientReach, parameters);
}

}  // namespace beliefnet::noisy_or
