#include "core/noisy_or/structure/review.h"

#include <algorithm>

#include "core/noisy_or/structure/growth.h"
#include "core/noisy_or/structure/nursery.h"
#include "core/noisy_or/structure/pruning.h"
#include "core/noisy_or/structure/window.h"

namespace beliefnet::noisy_or {
namespace {

// A stream's windows are shorter, so that new topics appear soon.
constexpr size_t kStreamWindowRows = 8192;
constexpr size_t kLeastWindowRows = 16384;
constexpr size_t kMostWindowRows = 65536;
constexpr size_t kEntriesPerWindowRow = 80;
// Weights need some steps to settle between reviews.
constexpr uint64_t kLeastReviewPeriod = 2048;
constexpr double kLastSearchProgress = 0.8;

size_t RowsForFeatures(size_t features) { return std::min(4 * features, kMostWindowRows); }

}  // namespace

Traces::Capacity WindowCapacity(size_t num_features, size_t num_causes) {
  const size_t rows = std::max({kLeastWindowRows, RowsForFeatures(num_features), 2 * num_causes});
  return {rows, kEntriesPerWindowRow * rows};
}

void LearnStructure(const RowStatistics& statistics, const Schedule& schedule,
                    const WorkContext& work, TrainingState& state) {
  state.searching = schedule.progress.value_or(0) < kLastSearchProgress;
  if (!state.searching) {
    state.window = {};
    state.admitted_at.clear();
    state.rows_since_review = 0;
    return;
  }
  const size_t features = state.parameters.num_features();
  const size_t causes = state.parameters.num_causes();
  Traces::Capacity capacity = WindowCapacity(features, causes);
  uint64_t period = 0;
  if (schedule.dataset_rows || schedule.full_batch) {
    // A row that is in the window twice would pass for evidence of itself.
    capacity.rows = std::min<double>(capacity.rows, DistinctRows(state.memory, schedule));
    period = capacity.rows * ((kLeastReviewPeriod - 1) / capacity.rows + 1);
  } else {
    const size_t full = std::max({kStreamWindowRows, RowsForFeatures(features), 2 * causes});
    period = std::clamp<uint64_t>(state.memory.rows / 2, kLeastReviewPeriod / 4, full);
    capacity.rows = period;
  }
  state.rows_since_review += statistics.rows();
  if (state.rows_since_review + capacity.rows > period) {
    statistics.Fill(state.window, capacity);
  }
  if (state.rows_since_review < period) return;
  state.rows_since_review %= period;
  ReviewStructure(schedule, work, state);
}

void ReviewStructure(const Schedule& schedule, const WorkContext& work, TrainingState& state) {
  if (state.window.empty()) return;
  Parameters& parameters = state.parameters;
  const size_t planned = state.adds_causes ? UsualLayerSizes(parameters.num_features()).size() : 0;
  const size_t top = std::min(std::max<size_t>(parameters.top_layer(), planned), kMaxLearnedLayers);
  Window window(top + 1);
  work.ParallelFor(window.size(), [&](size_t layer, int) {
    window[layer] = {state, static_cast<uint32_t>(layer), work};
  });
  state.window.Clear();
  state.admitted_at.clear();

  MergeDuplicates(ToGraph(parameters), window, state);
  const double distinct_rows = DistinctRows(state.memory, schedule);
  const Appraisal appraisal = Prune(ToGraph(parameters), distinct_rows, window, state);
  for (uint32_t layer = 1; layer <= top; ++layer) {
    GrowEdges(window[layer - 1], window[layer], work, parameters);
  }
  const Graph graph = ToGraph(parameters);
  for (uint32_t layer = 1; layer <= top; ++layer) {
    Nursery(layer, distinct_rows, graph, appraisal, window, state).AddCauses(work);
  }
}

}  // namespace beliefnet::noisy_or
