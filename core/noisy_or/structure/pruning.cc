#include "core/noisy_or/structure/pruning.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/noisy_or/likeness.h"

namespace beliefnet::noisy_or {
namespace {

// In nats. It is well below the gain that adds an edge, so that edges do not come and go.
constexpr double kLeastEdgeWorth = 1;
// The overlap of two causes' rows, over their union, above which they are one cause. Neither counts
// the rows that they share by chance, which are most of them if both are common.
constexpr float kTwinOverlap = 0.6f;
constexpr float kLeastTwinRows = 10;
constexpr size_t kTwinSampleRows = 200;

// How often the cause is on in the window. Layers above the window's count as never on.
float Activations(CauseId cause, const Window& window, const Parameters& parameters) {
  const uint32_t layer = parameters.layer(cause);
  return layer < window.size() ? window[layer].total(cause) : 0;
}

void RemoveIntoLeak(CauseId parent, NodeId child, float frequency, Parameters& parameters) {
  const Parameters::Edge* edge = parameters.FindEdge(parent, child);
  if (edge == nullptr) return;
  const double share = frequency * ProbabilityOf(parameters.Weight(*edge));
  if (!parameters.leak_locked(child)) parameters.SetLeak(child, parameters.Leak(child) + share);
  parameters.RemoveEdge(parent, child);
}

// The other cause that is on in most of the rows in which `cause` is, and the other way round.
std::optional<CauseId> FindTwin(CauseId cause, const WindowLayer& layer,
                                std::vector<float>& overlaps) {
  if (layer.total(cause) < kLeastTwinRows) return std::nullopt;
  std::span<const WindowLayer::Posting> postings = layer.postings(cause);
  postings = postings.first(std::min(postings.size(), kTwinSampleRows));
  std::vector<CauseId> others;
  for (const WindowLayer::Posting& posting : postings) {
    for (const WindowLayer::Entry& other : layer.row(posting.row)) {
      if (overlaps[other.node] == 0) others.push_back(other.node);
      overlaps[other.node] += std::min(other.on, layer.entry(posting.entry).on);
    }
  }
  const float scale = layer.total(cause) / overlaps[cause];
  std::optional<CauseId> twin;
  for (const CauseId other : others) {
    const float both = scale * std::exchange(overlaps[other], 0);
    const float either = layer.total(cause) + layer.total(other) - both;
    const float chance = layer.total(cause) * layer.total(other) / layer.num_rows();
    if (other != cause && both - chance > kTwinOverlap * (either - chance)) twin = other;
  }
  return twin;
}

float Overlap(CauseId a, CauseId b, const WindowLayer& layer) {
  float both = 0;
  for (const WindowLayer::Posting& posting : layer.postings(a)) {
    for (const WindowLayer::Entry& other : layer.row(posting.row)) {
      if (other.node == b) both += std::min(other.on, layer.entry(posting.entry).on);
    }
  }
  return both;
}

float CurrentWeight(CauseId parent, NodeId child, const Parameters& parameters) {
  const Parameters::Edge* edge = parameters.FindEdge(parent, child);
  return edge == nullptr ? 0 : parameters.Weight(*edge);
}

// The survivor is on whenever either was, and gives each child the same expected weight as both.
void Merge(CauseId survivor, CauseId absorbed, const Graph& graph, Window& window,
           TrainingState& state) {
  Parameters& parameters = state.parameters;
  WindowLayer& layer = window[parameters.layer(survivor)];
  const float own = layer.total(survivor) + 1;
  const float other = layer.total(absorbed);
  const float either = own + other - Overlap(survivor, absorbed, layer);
  const auto blend = [&](NodeId child, float factor, float added) {
    const Parameters::Edge* edge = parameters.FindEdge(survivor, child);
    if (edge != nullptr && edge->locked()) return;
    parameters.SetEdge(survivor, child,
                       factor * CurrentWeight(survivor, child, parameters) + added);
  };
  for (const Graph::Link& link : graph.children(survivor)) {
    const NodeId child = graph.Id(link.node);
    if (parameters.FindEdge(survivor, child) != nullptr) blend(child, own / either, 0);
  }
  for (const Graph::Link& link : graph.children(absorbed)) {
    const NodeId child = graph.Id(link.node);
    const float weight = CurrentWeight(absorbed, child, parameters);
    parameters.RemoveEdge(absorbed, child);
    if (weight > 0) blend(child, 1, weight * other / either);
  }
  const NodeId node = NodeId::Cause(survivor);
  if (!parameters.leak_locked(node)) {
    parameters.SetLeak(node, parameters.Leak(node) + (either - own) / layer.num_rows());
  }
  Retire(absorbed, graph, window, state);
  layer.Drop(survivor);
}

}  // namespace

void Retire(CauseId cause, const Graph& graph, Window& window, TrainingState& state) {
  Parameters& parameters = state.parameters;
  const NodeId node = NodeId::Cause(cause);
  const float frequency = Activations(cause, window, parameters) / window.front().num_rows();
  for (const Graph::Link& child : graph.children(cause)) {
    RemoveIntoLeak(cause, graph.Id(child.node), frequency, parameters);
  }
  while (!parameters.parents(node).empty()) {
    parameters.RemoveEdge(parameters.parents(node).back().parent, node);
  }
  parameters.SetLeak(node, 0);
  if (parameters.layer(cause) < window.size()) window[parameters.layer(cause)].Drop(cause);
}

void MergeDuplicates(const Graph& graph, Window& window, TrainingState& state) {
  const Parameters& parameters = state.parameters;
  DuplicateFinder duplicates(graph);
  std::vector<float> overlaps(graph.num_causes());
  std::vector<bool> merged(graph.num_causes());
  const auto seniority = [&](CauseId cause) {
    return std::pair(state.kept[cause], state.memory.cause_mass[cause]);
  };
  for (CauseId cause = 0; cause < graph.num_causes(); ++cause) {
    const uint32_t layer = parameters.layer(cause);
    if (merged[cause] || layer >= window.size() || graph.children(cause).empty()) continue;
    std::optional<CauseId> other = duplicates.Find(cause);
    if (!other) other = FindTwin(cause, window[layer], overlaps);
    if (!other || merged[*other] || parameters.layer(*other) != layer) continue;
    const bool senior = seniority(cause) > seniority(*other);
    const CauseId absorbed = senior ? *other : cause;
    if (state.kept[absorbed]) continue;
    Merge(senior ? cause : *other, absorbed, graph, window, state);
    merged[cause] = merged[*other] = true;
  }
}

Appraisal Prune(const Graph& graph, double distinct_rows, Window& window, TrainingState& state) {
  Parameters& parameters = state.parameters;
  const Memory& memory = state.memory;
  const double window_rows = window.front().num_rows();
  const double rows = std::min(distinct_rows, std::max(memory.leak_mass, window_rows));
  Appraisal appraisal{RoughPriors(graph), std::vector<float>(graph.num_causes())};
  // Children come first, so that a cause that loses its children goes in the same review.
  for (auto cause = graph.order().rbegin(); cause != graph.order().rend(); ++cause) {
    const double frequency = Activations(*cause, window, parameters) / window_rows;
    const double remembered = std::max(frequency, memory.cause_mass[*cause] / memory.leak_mass);
    size_t children = 0;
    for (const Graph::Link& link : graph.children(*cause)) {
      const NodeId child = graph.Id(link.node);
      const Parameters::Edge* edge = parameters.FindEdge(*cause, child);
      if (edge == nullptr) continue;
      const double weight = parameters.Weight(*edge);
      const double background =
          std::max(appraisal.priors[link.node] - appraisal.priors[*cause] * ProbabilityOf(weight),
                   std::max<double>(graph.leak(link.node), 1 / rows));
      const double worth = remembered * EdgeWorth(weight, background);
      if (worth * rows >= kLeastEdgeWorth || edge->locked() || state.IsSeed(*cause, child)) {
        appraisal.worths[*cause] += worth;
        ++children;
      } else {
        RemoveIntoLeak(*cause, child, frequency, parameters);
      }
    }
    if (children >= 2 || state.kept[*cause]) continue;
    Retire(*cause, graph, window, state);
    appraisal.worths[*cause] = 0;
  }
  return appraisal;
}

}  // namespace beliefnet::noisy_or
