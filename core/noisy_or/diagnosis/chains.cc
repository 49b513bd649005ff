#include "core/noisy_or/diagnosis/chains.h"

#include <algorithm>
#include <cmath>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/noisy_or/diagnosis/chains.cc"
#include "hwy/foreach_target.h"  // Must come before highway.h.
// The line above includes this file again for each instruction set.
#include "core/noisy_or/diagnosis/chain_group-inl.h"
#include "core/noisy_or/diagnosis/group_jump-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace beliefnet::noisy_or::HWY_NAMESPACE {

void StartChains(Chains::Data& data) {
  for (size_t first = 0; first < Chains::kCount; first += ChainGroup::Size()) {
    ChainGroup(data, first).Start();
  }
}

void SweepChains(Chains::Data& data, std::span<const uint32_t> nodes) {
  for (size_t first = 0; first < Chains::kCount; first += ChainGroup::Size()) {
    ChainGroup(data, first).Sweep(nodes);
  }
}

size_t JumpChains(Chains::Data& data, const Chains::Jump& jump) {
  size_t accepted = 0;
  for (size_t first = 0; first < Chains::kCount; first += ChainGroup::Size()) {
    accepted += GroupJump(data, first, jump).Attempt();
  }
  return accepted;
}

void AnnealChains(Chains::Data& data, std::span<const uint32_t> nodes, float beta,
                  const float* log_odds, float* log_ratios) {
  for (size_t first = 0; first < Chains::kCount; first += ChainGroup::Size()) {
    ChainGroup group(data, first);
    group.Anneal(nodes, beta, log_odds);
    group.StoreLogRatios(log_odds, log_ratios + first);
  }
}

}  // namespace beliefnet::noisy_or::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beliefnet::noisy_or {

HWY_EXPORT(StartChains);
HWY_EXPORT(SweepChains);
HWY_EXPORT(JumpChains);
HWY_EXPORT(AnnealChains);

namespace {

// An input this large turns a node on to within single precision.
constexpr double kSaturatedWeight = 17;
constexpr double kUnitsPerNode = 1 << 30;
constexpr double kSmallestWeight = 1e-30;
constexpr double kBasePenalty = 2048;
// The fixed cost of updating a node, in edges.
constexpr uint64_t kWorkPerNode = 4;

uint64_t WorkOf(const Chains::Data& data, std::span<const uint32_t> nodes) {
  uint64_t work = 0;
  for (const uint32_t node : nodes) {
    work += kWorkPerNode + data.sites[node].to_barren - data.sites[node].to_present;
  }
  return work;
}

}  // namespace

Chains::Chains(const Problem& problem, uint64_t key) {
  double largest_cost = 0;
  size_t most_children = 0;
  for (uint32_t node = 0; node < problem.size(); ++node) {
    largest_cost = std::max(largest_cost, problem.nodes[node].cost);
    most_children = std::max(most_children, problem.out(node).size());
  }
  data_.penalty = kBasePenalty + 2 * largest_cost;
  data_.scratch.resize(most_children * kCount);
  data_.lanes.resize(problem.size());
  data_.sites.resize(problem.size());
  data_.links.reserve(problem.edges.size());

  for (uint32_t node = problem.size(); node-- > 0;) {
    const Problem::Node& source = problem.nodes[node];
    double total = kSmallestWeight * kUnitsPerNode;
    for (const uint32_t edge : problem.in(node)) {
      total += std::min(problem.edges[edge].weight, kSaturatedWeight);
    }
    Site& site = data_.sites[node];
    site.leak =
        source.leak == 0 ? 0 : std::clamp<double>(source.leak, kSmallestWeight, data_.penalty);
    site.unit = total / kUnitsPerNode;
    site.cost = source.cost;
    site.present = source.present;
    AddLinks(problem, node);
    site.barren = !source.present && source.cost == 0 && site.to_present == site.to_barren;
  }
  // Evenly spaced counters keep the chains' streams apart.
  for (size_t chain = 0; chain < kCount; ++chain) data_.counters[chain] = key + (chain << 28);
}

void Chains::AddLinks(const Problem& problem, uint32_t node) {
  std::vector<Link>& links = data_.links;
  const auto add_children = [&](bool present, bool barren) {
    const uint32_t first = links.size();
    for (const uint32_t index : problem.out(node)) {
      const Problem::Edge& edge = problem.edges[index];
      const Site& child = data_.sites[edge.child];
      if (child.present != present || child.barren != barren) continue;
      const double units = std::min(edge.weight, kSaturatedWeight) / child.unit;
      links.push_back({edge.child, std::max(static_cast<int32_t>(units), 1),
                       std::min<float>(edge.weight, data_.penalty)});
    }
    return first;
  };
  Site& site = data_.sites[node];
  site.to_present = add_children(true, false);
  site.to_free = add_children(false, false);
  site.to_barren = add_children(false, true);
  site.from_strong = links.size();
  for (const uint32_t index : problem.in(node)) {
    const Problem::Edge& edge = problem.edges[index];
    const float excess = std::min<double>(edge.weight, data_.penalty) - kSaturatedWeight;
    if (excess > 0) links.push_back({.node = edge.parent, .weight = excess});
  }
  site.end = links.size();
}

void Chains::Start(std::span<const Mask> states) {
  for (size_t node = 0; node < states.size(); ++node) {
    Lanes& lanes = data_.lanes[node] = {};
    for (size_t chain = 0; chain < kCount; ++chain) {
      lanes.on[chain] = data_.sites[node].present || (states[node] >> chain & 1) != 0;
    }
  }
  HWY_DYNAMIC_DISPATCH(StartChains)(data_);
}

Chains::Mask Chains::StateOf(uint32_t node) const {
  unsigned mask = 0;
  for (size_t chain = 0; chain < kCount; ++chain) {
    mask |= unsigned{data_.lanes[node].on[chain] != 0} << chain;
  }
  return mask;
}

void Chains::Sweep(std::span<const uint32_t> nodes) {
  data_.work += WorkOf(data_, nodes);
  HWY_DYNAMIC_DISPATCH(SweepChains)(data_, nodes);
}

Chains::Values Chains::TakeTally(uint32_t node) {
  return std::exchange(data_.lanes[node].tally, {});
}

size_t Chains::Attempt(const Jump& jump) {
  data_.work += 3 * (WorkOf(data_, jump.roots) + WorkOf(data_, jump.followers));
  data_.memos.resize(std::max(data_.memos.size(), jump.roots.size() + jump.followers.size()));
  return HWY_DYNAMIC_DISPATCH(JumpChains)(data_, jump);
}

Chains::Values Chains::Anneal(std::span<const uint32_t> nodes, float beta,
                              std::span<const float> log_odds) {
  data_.work += WorkOf(data_, nodes);
  Values log_ratios;
  HWY_DYNAMIC_DISPATCH(AnnealChains)(data_, nodes, beta, log_odds.data(), log_ratios.data());
  return log_ratios;
}

}  // namespace beliefnet::noisy_or
#endif  // HWY_ONCE
