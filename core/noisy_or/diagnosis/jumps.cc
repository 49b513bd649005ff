#include "core/noisy_or/diagnosis/jumps.h"

#include <algorithm>

namespace beliefnet::noisy_or {
namespace {

constexpr size_t kMostFlips = 24;
constexpr uint64_t kMostRepairs = 6;
// Even a node that has never been on is worth proposing now and then.
constexpr double kCuriosity = 0.02;

// Close enough to ProbabilityOf(weight) for a proposal, and cheaper.
double Strength(double weight) { return weight > 8 ? 1 : 1 - 1 / (1 + weight + weight * weight); }

// One of `edges` with a chance in proportion to its appeal, or nothing if none has any.
template <typename Edges, typename Appeal>
std::optional<uint32_t> DrawEdge(const Edges& edges, Random& random, Appeal appeal) {
  double total = 0;
  for (const uint32_t edge : edges) total += appeal(edge);
  double left = total * random.Uniform();
  for (const uint32_t edge : edges) {
    left -= appeal(edge);
    if (left < 0) return edge;
  }
  return std::nullopt;
}

}  // namespace

void Jumper::JumpFrom(uint32_t node) {
  flipped_.clear();
  repaired_.clear();
  Flip(node);
  if (random_.Bernoulli(0.7)) {
    if (const std::optional<uint32_t> rival = DrawRival(node)) Flip(*rival);
  }
  const auto any_flipped = [&] { return flipped_[random_.Below(flipped_.size())]; };
  const uint64_t repairs = random_.Below(kMostRepairs + 1);
  for (uint64_t i = 0; i < repairs; ++i) Repair(DrawChild(any_flipped(), /*for_repair=*/true));
  std::ranges::sort(repaired_);
  for (uint64_t i = 0; i < repairs; ++i) Repair(DrawRival(any_flipped()));
  if (random_.Bernoulli(0.5)) Repair(DrawParent(any_flipped()));
  chains_.Jump(flipped_, repaired_);
}

bool Jumper::Available(uint32_t node) const {
  return !problem_.nodes[node].present && !chains_.barren(node) &&
         std::ranges::find(flipped_, node) == flipped_.end() &&
         std::ranges::find(repaired_, node) == repaired_.end();
}

// Adds `node` and, more often than not, what one draw of the edges below it would turn on.
void Jumper::Flip(uint32_t node) {
  size_t next = flipped_.size();
  flipped_.push_back(node);
  const double loyalty = std::min(1.0, 2 * random_.Uniform() - 0.4);
  for (; loyalty > 0 && next < flipped_.size(); ++next) {
    for (const uint32_t index : problem_.out(flipped_[next])) {
      const Problem::Edge& edge = problem_.edges[index];
      if (problem_.nodes[edge.child].present || flipped_.size() >= kMostFlips) break;
      if (random_.Bernoulli(loyalty * Strength(edge.weight)) && Available(edge.child)) {
        flipped_.push_back(edge.child);
      }
    }
  }
}

void Jumper::Repair(std::optional<uint32_t> node) {
  if (node && Available(*node)) repaired_.push_back(*node);
}

double Jumper::Appeal(uint32_t edge, uint32_t end) const {
  return Strength(problem_.edges[edge].weight) * (plausibility_[end] + kCuriosity);
}

std::optional<uint32_t> Jumper::DrawChild(uint32_t node, bool for_repair) {
  const std::optional<uint32_t> edge = DrawEdge(problem_.out(node), random_, [&](uint32_t index) {
    const uint32_t child = problem_.edges[index].child;
    if (for_repair)
      return problem_.nodes[child].present ? 0 : Strength(problem_.edges[index].weight);
    return chains_.barren(child) ? 0 : Appeal(index, child);
  });
  if (!edge) return std::nullopt;
  return problem_.edges[*edge].child;
}

std::optional<uint32_t> Jumper::DrawParent(uint32_t node) {
  const std::optional<uint32_t> edge = DrawEdge(problem_.in(node), random_, [&](uint32_t index) {
    const uint32_t parent = problem_.edges[index].parent;
    return Available(parent) ? Appeal(index, parent) : 0;
  });
  if (!edge) return std::nullopt;
  return problem_.edges[*edge].parent;
}

// Walks down some edges and up others, to another cause that could stand in for `node`.
std::optional<uint32_t> Jumper::DrawRival(uint32_t node) {
  std::optional<uint32_t> shared = DrawChild(node, /*for_repair=*/false);
  while (shared && !problem_.nodes[*shared].present && random_.Bernoulli(0.6)) {
    const std::optional<uint32_t> lower = DrawChild(*shared, /*for_repair=*/false);
    if (!lower) break;
    shared = lower;
  }
  if (!shared) return std::nullopt;
  std::optional<uint32_t> rival = DrawParent(*shared);
  while (rival && random_.Bernoulli(0.3)) {
    const std::optional<uint32_t> higher = DrawParent(*rival);
    if (!higher) break;
    rival = higher;
  }
  return rival;
}

}  // namespace beliefnet::noisy_or
