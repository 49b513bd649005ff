#include "core/noisy_or/structure/review.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/base/random.h"
#include "core/noisy_or/likeness.h"
#include "core/noisy_or/structure/births.h"
#include "core/noisy_or/structure/growth.h"
#include "core/noisy_or/structure/pruning.h"
#include "core/noisy_or/structure/window.h"

namespace beliefnet::noisy_or {
namespace {

constexpr double kCausesPerRootFeature = 4.5;
constexpr size_t kLayerRatio = 5;
constexpr size_t kUsualLayers = 3;

// A stream's windows are shorter, so that new topics appear soon.
constexpr size_t kStreamWindowRows = 8192;
constexpr size_t kLeastWindowRows = 16384;
constexpr size_t kMostWindowRows = 65536;
constexpr size_t kEntriesPerWindowRow = 80;
// Weights need some steps to settle between reviews.
constexpr uint64_t kLeastReviewPeriod = 2048;
constexpr double kLastSearchProgress = 0.8;

// A full layer tries this many proposals, and each must be worth this many times its weakest cause.
constexpr size_t kChallengers = 4;
constexpr double kChallengeFactor = 2;
// The part of its activations in the window that a newborn's weights count as.
constexpr float kNewbornMassShare = 0.1f;

size_t RowsForFeatures(size_t features) { return std::min(4 * features, kMostWindowRows); }

// Finds a place in one layer for each newborn cause.
class Nursery {
 public:
  Nursery(uint32_t layer, const Graph& graph, const Appraisal& appraisal, Window& window,
          TrainingState& state)
      : layer_(layer), graph_(graph), appraisal_(appraisal), window_(window), state_(state) {
    size_t size = 0;
    for (CauseId cause = graph.num_causes(); cause-- > 0;) {
      if (state.parameters.layer(cause) != layer) continue;
      ++size;
      if (!state.kept[cause]) (appraisal.worths[cause] == 0 ? dead_ : weakest_).push_back(cause);
    }
    std::ranges::stable_sort(weakest_, std::greater(),
                             [&](CauseId cause) { return appraisal.worths[cause]; });
    const std::vector<size_t> usual = UsualLayerSizes(graph.num_features());
    const size_t allowed = state.adds_causes && layer <= usual.size() ? usual[layer - 1] : 0;
    const size_t live = size - dead_.size();
    room_ = state.adds_causes ? allowed - std::min(allowed, live) : dead_.size();
    unmade_ = 2 * allowed - std::min(2 * allowed, size);
    // The first causes are broad ones. Once they have their edges, narrow ones stand out.
    wanted_ = std::min(room_, (live + room_) / 6 + live / 2 + 4);
    if (!weakest_.empty()) wanted_ = std::max(wanted_, kChallengers);
  }

  size_t wanted() const { return wanted_; }

  bool Accept(const Newborn& newborn) {
    const std::optional<CauseId> cause = Place(newborn);
    if (!cause) return false;
    Parameters& parameters = state_.parameters;
    for (const auto [node, probability] : newborn.children) {
      const NodeId child = window_[layer_ - 1].Id(node);
      if (parameters.parents(child).size() >= 2 * kMaxLearnedParents) continue;
      AddLearnedEdge(*cause, child, probability, newborn.frequency, parameters);
    }
    parameters.SetLeak(NodeId::Cause(*cause), WeightOf(newborn.frequency));
    const float activations = newborn.frequency * window_.front().num_rows();
    state_.memory.cause_mass[*cause] = std::max(kNewbornMassShare * activations, 1.0f);
    return true;
  }

 private:
  double Worth(const Newborn& newborn) const {
    const WindowLayer& children = window_[layer_ - 1];
    double worth = 0;
    for (const auto [node, probability] : newborn.children) {
      const double prior = appraisal_.priors[graph_.Index(children.Id(node))];
      worth += EdgeWorth(WeightOf(probability), std::max(prior, 1.0 / children.num_rows()));
    }
    return newborn.frequency * worth;
  }

  std::optional<CauseId> Place(const Newborn& newborn) {
    if (room_ > 0) {
      --room_;
    } else if (weakest_.empty() ||
               Worth(newborn) < kChallengeFactor * appraisal_.worths[weakest_.back()]) {
      return std::nullopt;
    } else {
      if (dead_.empty() && unmade_ == 0) {
        Retire(weakest_.back(), graph_, window_, state_);
        dead_.push_back(weakest_.back());
      }
      weakest_.pop_back();
    }
    if (dead_.empty()) {
      unmade_ -= unmade_ > 0;
      return state_.AddCause(layer_);
    }
    const CauseId cause = dead_.back();
    dead_.pop_back();
    return cause;
  }

  const uint32_t layer_;
  const Graph& graph_;
  const Appraisal& appraisal_;
  Window& window_;
  TrainingState& state_;
  std::vector<CauseId> dead_;     // Lowest id last.
  std::vector<CauseId> weakest_;  // Live causes that may be replaced, weakest last.
  size_t room_ = 0;               // Causes that may be born unchallenged.
  size_t unmade_ = 0;             // Causes that may still be added to the layer.
  size_t wanted_ = 0;
};

}  // namespace

std::vector<size_t> UsualLayerSizes(size_t num_features) {
  std::vector<size_t> sizes;
  size_t size = std::lround(kCausesPerRootFeature * std::sqrt(num_features));
  for (; size > 0 && sizes.size() < kUsualLayers; size /= kLayerRatio) sizes.push_back(size);
  return sizes;
}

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
    state.window.Fill(statistics.traces(), capacity);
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
  Window window;
  for (uint32_t layer = 0; layer <= top; ++layer) window.emplace_back(state, layer, work);
  state.window.Clear();
  state.admitted_at.clear();

  MergeDuplicates(ToGraph(parameters), window, state);
  const Appraisal appraisal =
      Prune(ToGraph(parameters), DistinctRows(state.memory, schedule), window, state);
  for (uint32_t layer = 1; layer <= top; ++layer) {
    GrowEdges(window[layer - 1], window[layer], work, parameters);
  }
  const Graph graph = ToGraph(parameters);
  for (uint32_t layer = 1; layer <= top; ++layer) {
    Nursery nursery(layer, graph, appraisal, window, state);
    if (nursery.wanted() == 0) continue;
    FindNewCauses(window[layer - 1], nursery.wanted(),
                  StreamKey(state.seed, state.memory.rows, layer), work,
                  [&](const Newborn& newborn) { return nursery.Accept(newborn); });
  }
}

}  // namespace beliefnet::noisy_or
