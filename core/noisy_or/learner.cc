#include "core/noisy_or/learner.h"

#include <algorithm>
#include <vector>

#include "core/base/random.h"
#include "core/base/status_macros.h"
#include "core/noisy_or/editing.h"
#include "core/noisy_or/loops.h"
#include "core/noisy_or/maximization.h"
#include "core/noisy_or/model.h"
#include "core/noisy_or/structure/review.h"

namespace beliefnet::noisy_or {
namespace {

// A step is long enough for its rows to share the cost of the weights that they touch.
constexpr size_t kLeastStepRows = 512;
constexpr size_t kMostStepRows = 4096;
constexpr size_t kEdgesPerStepRow = 64;

// The first layer fills in four reviews, and each further layer starts one review later.
constexpr size_t kFirstLayerReviews = 4;
constexpr size_t kLeastStepsPerReview = 6;

}  // namespace

void NoisyOrLearner::ChooseEStep() {
  state_.propagates =
      options_.may_propagate && !state_.learns_structure && SuitsPropagation(state_.parameters);
}

AscentOptions NoisyOrLearner::AscentFor(const Options& options) const {
  AscentOptions ascent = SuitedTo(state_.parameters, options.ascent);
  ascent.scope = std::max(ascent.scope, Scope::kGaps);
  ascent.only_propagates = state_.propagates;
  return ascent;
}

void NoisyOrLearner::StartFromFrequencies(RowSpan rows) {
  std::vector<float> counts(num_features(), 0.5f);
  for (size_t row = 0; row < rows.size(); ++row) {
    for (const FeatureId feature : rows[row].features) ++counts[feature];
  }
  for (FeatureId feature = 0; feature < counts.size(); ++feature) {
    const double frequency = counts[feature] / (rows.size() + 1.0);
    state_.parameters.SetLeak(NodeId::Feature(feature),
                              rows.empty() ? kDefaultLeak : WeightOf(frequency));
  }
  state_.memory.leak_mass = std::max<double>(rows.size(), 1);
}

absl::Status NoisyOrLearner::BuildGraph(RowSpan rows, const WorkContext& work) {
  StartFromFrequencies(rows);
  if (rows.empty()) return absl::OkStatus();
  // The first rows of a stream are often sorted.
  const RowBatch shuffled = Shuffled(rows, StreamKey(state_.seed));
  const Schedule schedule{.dataset_rows = rows.size()};
  // The graph does not depend on how it will be trained.
  const Options defaults;
  RowStatistics statistics;
  for (size_t review = 0; review + 1 < kFirstLayerReviews + state_.parameters.top_layer() &&
                          review < kFirstLayerReviews + kMaxLearnedLayers;
       ++review) {
    const size_t steps = (rows.size() - 1) / step_rows() + 1;
    const size_t passes = num_edges() == 0 ? 1 : (kLeastStepsPerReview - 1) / steps + 1;
    for (size_t step = 0; step < passes * steps; ++step) {
      RETURN_IF_ERROR(work.CheckCancelled());
      const size_t begin = rows.size() * (step % steps) / steps;
      const size_t end = rows.size() * (step % steps + 1) / steps;
      const bool last_pass = step / steps + 1 == passes;
      statistics.Clear();
      statistics.Expect(
          {state_.parameters, AscentFor(defaults), last_pass ? TraceCapacity() : Traces::Capacity(),
           StreamKey(state_.seed, state_.memory.rows)},
          RowSpan(shuffled).subspan(begin, end - begin), 0, work);
      Step(statistics, schedule, defaults, /*learns_structure=*/true);
      statistics.Fill(state_.window, TraceCapacity());
    }
    ReviewStructure(schedule, work, state_);
  }
  state_.memory.rows = 0;
  return absl::OkStatus();
}

uint64_t NoisyOrLearner::bytes() const {
  return state_.parameters.bytes() + state_.given.bytes() + state_.window.bytes();
}

size_t NoisyOrLearner::step_rows() const {
  return std::clamp(num_edges() / kEdgesPerStepRow, kLeastStepRows, kMostStepRows);
}

Traces::Capacity NoisyOrLearner::TraceCapacity() const {
  return WindowCapacity(num_features(), num_causes());
}

std::unique_ptr<Statistics> NoisyOrLearner::NewStatistics() const {
  return std::make_unique<RowStatistics>();
}

absl::StatusOr<std::unique_ptr<Statistics>> NoisyOrLearner::LoadStatistics(ByteReader& in) const {
  return RowStatistics::Load(in, state_.parameters, TraceCapacity());
}

void NoisyOrLearner::Expect(RowSpan rows, uint64_t first_row, const WorkContext& work,
                            Statistics& statistics) const {
  const bool tracing = state_.learns_structure && state_.searching;
  static_cast<RowStatistics&>(statistics)
      .Expect(
          {state_.parameters, AscentFor(options_), tracing ? TraceCapacity() : Traces::Capacity(),
           StreamKey(state_.seed, state_.memory.rows)},
          rows, first_row, work);
}

void NoisyOrLearner::Step(const RowStatistics& statistics, const Schedule& schedule,
                          const Options& options, bool learns_structure) {
  state_.given.EraseUnlocked();
  UpdateWeights(statistics, schedule, options, learns_structure, step_rows(), state_.parameters,
                state_.memory);
  HoldSeeds(state_);
}

// Counts are integers and masses are positive, so every update is finite.
bool NoisyOrLearner::Maximize(const Statistics& statistics, const Schedule& schedule,
                              const WorkContext& work) {
  if (statistics.rows() == 0) return true;
  const auto& own = static_cast<const RowStatistics&>(statistics);
  Step(own, schedule, options_, state_.learns_structure);
  if (state_.learns_structure) LearnStructure(own, schedule, work, state_);
  return true;
}

void NoisyOrLearner::AdmitFeatures(std::span<const FeatureId> features) {
  noisy_or::AdmitFeatures(features, state_);
}

absl::Status NoisyOrLearner::Edit(const NetworkEdit& edit) {
  RETURN_IF_ERROR(ApplyEdit(edit, state_));
  ChooseEStep();
  return absl::OkStatus();
}

std::shared_ptr<const Model> NoisyOrLearner::Snapshot() const {
  return MakeModel(state_.parameters, state_.given, options_.ascent);
}

}  // namespace beliefnet::noisy_or
