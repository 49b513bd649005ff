#include "core/noisy_or/structure/nursery.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/base/random.h"
#include "core/noisy_or/structure/growth.h"

namespace beliefnet::noisy_or {
namespace {

constexpr double kCausesPerRootFeature = 4.5;
// A few long rows would otherwise get a cause for each pair of them.
constexpr double kRowsPerCause = 10;
constexpr double kFewestCauses = 10;
constexpr size_t kLayerRatio = 5;
constexpr size_t kUsualLayers = 3;
// Bounds a layer that an endless stream keeps giving plain causes.
constexpr size_t kMostCausesPerFeature = 2;

// A full layer tries this many proposals, and each must be worth this many times its weakest cause.
constexpr size_t kChallengers = 4;
constexpr double kChallengeFactor = 2;

// A newborn more like an existing cause than this has found rows that the other will soon take.
constexpr double kMostNewbornCosine = 0.8;
// The part of its activations in the window that a newborn's weights count as.
constexpr float kNewbornMassShare = 0.1f;
// The part of a review's new causes that may come from splits.
constexpr double kSplitShare = 0.5;
// Births leave the children of a split cause alone until its parts have been trained.
constexpr float kExplainedBySplit = 0.9f;

}  // namespace

std::vector<size_t> UsualLayerSizes(size_t num_features, double distinct_rows) {
  std::vector<size_t> sizes;
  size_t size = std::lround(std::min(kCausesPerRootFeature * std::sqrt(num_features),
                                     kFewestCauses + distinct_rows / kRowsPerCause));
  for (; size > 0 && sizes.size() < kUsualLayers; size /= kLayerRatio) sizes.push_back(size);
  return sizes;
}

Nursery::Nursery(uint32_t layer, double distinct_rows, const Graph& graph,
                 const Appraisal& appraisal, Window& window, TrainingState& state)
    : layer_(layer),
      graph_(graph),
      appraisal_(appraisal),
      window_(window),
      children_(window[layer - 1]),
      state_(state),
      duplicates_(graph) {
  for (CauseId cause = graph.num_causes(); cause-- > 0;) {
    if (state.parameters.layer(cause) != layer) continue;
    ++size_;
    if (!state.kept[cause]) (graph.children(cause).empty() ? dead_ : weakest_).push_back(cause);
  }
  std::ranges::stable_sort(weakest_, std::greater(),
                           [&](CauseId cause) { return appraisal.worths[cause]; });
  const std::vector<size_t> usual = UsualLayerSizes(graph.num_features(), distinct_rows);
  const size_t allowed = state.adds_causes && layer <= usual.size() ? usual[layer - 1] : 0;
  room_ = state.adds_causes ? allowed - std::min(allowed, live()) : dead_.size();
  most_by_challenge_ = 2 * allowed;
  most_by_evidence_ = allowed > 0 ? kMostCausesPerFeature * graph.num_features() : 0;
}

void Nursery::AddCauses(const WorkContext& work) {
  const uint64_t key = StreamKey(state_.seed, state_.memory.rows, layer_);
  // The first causes are broad ones. Once they have their edges, narrow ones stand out.
  const size_t most = (live() + room_) / 6 + live() / 2 + 4;
  AddBirths(most - AddSplits(most, key, work), key, work);
}

size_t Nursery::AddSplits(size_t most, uint64_t key, const WorkContext& work) {
  if (room_ == 0 && !MayGrow()) return 0;
  const double into_room = kSplitShare * static_cast<double>(room_);
  size_t added = 0;
  std::vector<bool> divided(graph_.num_causes());
  for (const Split& split : FindSplits(weakest_, graph_, children_, window_[layer_], key, work)) {
    if (added >= kSplitShare * most) break;
    if (added >= into_room && !(split.minor.plain && MayGrow())) continue;
    Apply(split);
    divided[split.cause] = true;
    ++added;
  }
  std::erase_if(weakest_, [&](CauseId cause) { return divided[cause]; });
  return added;
}

// A search costs in proportion to what is wanted of it, and a full layer seldom has much to find.
// So searches start small, and double for as long as they find mostly plain causes.
void Nursery::AddBirths(size_t most, uint64_t key, const WorkContext& work) {
  if (room_ == 0 && weakest_.empty() && !MayGrow()) return;
  for (size_t wanted = std::max(room_, kChallengers); most > 0; wanted *= 2) {
    wanted = std::min(wanted, most);
    size_t plain = 0;
    FindNewCauses(children_, wanted, StreamKey(key, most), work, [&](const Newborn& newborn) {
      if (!Accept(newborn)) return false;
      if (newborn.plain) ++plain;
      return true;
    });
    if (2 * plain < wanted) return;
    most -= wanted;
  }
}

void Nursery::Apply(const Split& split) {
  Parameters& parameters = state_.parameters;
  const CauseId minor = *Place(split.minor);  // AddSplits has seen that there is a place.
  const NodeId major = NodeId::Cause(split.cause);
  const float share = split.major.frequency / (split.major.frequency + split.minor.frequency);
  parameters.SetLeak(major, share * parameters.Leak(major));
  parameters.SetLeak(NodeId::Cause(minor), split.minor.frequency);
  std::vector<bool> is_child(children_.num_nodes());
  for (const auto& [cause, part] : {std::pair(split.cause, &split.major), {minor, &split.minor}}) {
    SetMass(cause, part->frequency);
    for (const auto [node, probability] : part->children) {
      parameters.SetEdge(cause, children_.Id(node), WeightOf(probability));
      is_child[node] = true;
    }
  }
  for (const WindowLayer::Posting& posting : window_[layer_].postings(split.cause)) {
    for (const WindowLayer::Entry& entry : children_.row(posting.row)) {
      if (is_child[entry.node]) children_.Explain(children_.IndexOf(entry), kExplainedBySplit);
    }
  }
}

bool Nursery::Accept(const Newborn& newborn) {
  if (IsDuplicate(newborn)) return false;
  const std::optional<CauseId> cause = Place(newborn);
  if (!cause) return false;
  Parameters& parameters = state_.parameters;
  for (const auto [node, probability] : newborn.children) {
    const NodeId child = children_.Id(node);
    if (parameters.parents(child).size() >= 2 * kMaxLearnedParents) continue;
    AddLearnedEdge(*cause, child, probability, newborn.frequency, parameters);
  }
  parameters.SetLeak(NodeId::Cause(*cause), WeightOf(newborn.frequency));
  SetMass(*cause, newborn.frequency);
  return true;
}

bool Nursery::IsDuplicate(const Newborn& newborn) {
  std::vector<Graph::Link> links;
  for (const auto [node, probability] : newborn.children) {
    links.push_back({graph_.Index(children_.Id(node)), WeightOf(probability)});
  }
  return duplicates_.MostLike(links, graph_.num_causes(), kMostNewbornCosine).has_value();
}

void Nursery::SetMass(CauseId cause, float frequency) {
  const float activations = frequency * children_.num_rows();
  state_.memory.cause_mass[cause] = std::max(kNewbornMassShare * activations, 1.0f);
}

double Nursery::Worth(const Newborn& newborn) const {
  double worth = 0;
  for (const auto [node, probability] : newborn.children) {
    const double prior = appraisal_.priors[graph_.Index(children_.Id(node))];
    worth += EdgeWorth(WeightOf(probability), std::max(prior, 1.0 / children_.num_rows()));
  }
  return newborn.frequency * worth;
}

std::optional<CauseId> Nursery::Place(const Newborn& newborn) {
  if (room_ > 0) {
    --room_;
  } else if (!newborn.plain || !MayGrow()) {
    if (weakest_.empty() ||
        Worth(newborn) < kChallengeFactor * appraisal_.worths[weakest_.back()]) {
      return std::nullopt;
    }
    if (dead_.empty() && size_ >= most_by_challenge_) {
      Retire(weakest_.back(), graph_, window_, state_);
      dead_.push_back(weakest_.back());
    }
    weakest_.pop_back();
  }
  if (dead_.empty()) {
    ++size_;
    return state_.AddCause(layer_);
  }
  const CauseId cause = dead_.back();
  dead_.pop_back();
  return cause;
}

}  // namespace beliefnet::noisy_or
