#include "core/noisy_or/diagnosis/jumps.h"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace beliefnet::noisy_or {
namespace {

constexpr size_t kMostDescendants = 80;
constexpr uint64_t kMostNeighbours = 6;
constexpr size_t kMostProven = 24;
constexpr size_t kMostPromising = 12;
// The chances below come from trials on deep graphs of rare faults; none of them is delicate.
constexpr double kReuse = 0.9;
constexpr double kFirstRival = 0.55;
constexpr double kFurtherRival = 0.35;
constexpr double kMostOptimism = 3;
// Even a node that has never been on is worth proposing now and then.
constexpr double kCuriosity = 0.02;

// One of `items` with a chance in proportion to its odds, or the end if none has any.
template <typename Items, typename Odds>
auto DrawFrom(Items& items, Random& random, Odds odds) {
  double total = 0;
  for (const auto& item : items) total += odds(item);
  double left = total * random.Uniform();
  return std::ranges::find_if(items, [&](const auto& item) { return (left -= odds(item)) < 0; });
}

}  // namespace

void Jumper::JumpFrom(uint32_t node) {
  std::vector<Record>& proven = repertoires_[node].proven;
  if (!proven.empty() && random_.Bernoulli(kReuse)) {
    const auto record = DrawFrom(proven, random_, [](const Record& r) { return r.odds; });
    if (record != proven.end()) return Try(*record);
  }
  Invent(node);
  fresh_.accepted = fresh_.work = 0;
  Try(fresh_);
  if (fresh_.accepted == 0) return;
  for (const uint32_t root : fresh_.jump.roots) {
    std::vector<Record>& promising = repertoires_[root].promising;
    if (promising.size() < kMostPromising) {
      promising.push_back(fresh_);
    } else {
      promising[random_.Below(kMostPromising)] = fresh_;
    }
  }
}

void Jumper::Try(Record& record) {
  const uint64_t before = chains_.work();
  record.accepted += chains_.Attempt(record.jump);
  record.work += static_cast<double>(chains_.work() - before);
}

void Jumper::Learn() {
  for (auto& [proven, promising] : repertoires_) {
    std::ranges::stable_sort(proven, {}, [](const Record& r) { return -r.accepted / r.work; });
    proven.resize(std::min(proven.size(), kMostProven - promising.size()));
    std::ranges::move(promising, std::back_inserter(proven));
    promising.clear();
    // The square root leaves room for the seldom accepted jump that is the only way across.
    for (Record& record : proven) record.odds = std::sqrt(record.accepted / record.work);
  }
}

void Jumper::Invent(uint32_t node) {
  Chains::Jump& jump = fresh_.jump;
  jump.roots.assign(1, node);
  jump.followers.clear();
  for (double chance = kFirstRival; random_.Bernoulli(chance); chance = kFurtherRival) {
    const std::optional<uint32_t> rival = DrawRival(jump.roots[random_.Below(jump.roots.size())]);
    if (rival) jump.roots.push_back(*rival);
  }
  const double kind = random_.Uniform();
  if (kind < 0.65 && !AddDescendants()) jump.followers.clear();
  if (kind < 0.9 && jump.followers.empty()) AddChildren();
  if (jump.followers.empty()) AddNeighbours();
}

void Jumper::AddChildren() {
  Chains::Jump& jump = fresh_.jump;
  jump.reach = Chains::Jump::Reach::kChildren;
  std::vector<uint32_t> children;
  for (const uint32_t root : jump.roots) {
    for (const uint32_t edge : problem_.out(root)) {
      const uint32_t child = problem_.edges[edge].child;
      if (Available(child)) children.push_back(child);
    }
  }
  std::ranges::sort(children);
  std::ranges::unique_copy(children, std::back_inserter(jump.followers));
}

void Jumper::AddNeighbours() {
  Chains::Jump& jump = fresh_.jump;
  jump.reach = Chains::Jump::Reach::kNeighbours;
  for (uint64_t left = random_.Below(kMostNeighbours + 1); left > 0; --left) {
    const uint32_t root = jump.roots[random_.Below(jump.roots.size())];
    const double kind = random_.Uniform();
    const std::optional<uint32_t> node = kind < 0.7    ? DrawRival(root)
                                         : kind < 0.85 ? DrawChild(root)
                                                       : DrawParent(root);
    if (node && Available(*node)) jump.followers.push_back(*node);
  }
}

// Spares some at random: a descendant may be wanted on whatever becomes of the root.
// Returns false if they are too many for a guess to get them right.
bool Jumper::AddDescendants() {
  Chains::Jump& jump = fresh_.jump;
  jump.reach = Chains::Jump::Reach::kDescendants;
  jump.optimism = kMostOptimism * random_.Uniform();
  const double sparing = random_.Uniform() - 0.7;
  for (size_t next = 0; next < jump.roots.size() + jump.followers.size(); ++next) {
    const bool root = next < jump.roots.size();
    for (const uint32_t edge :
         problem_.out(root ? jump.roots[next] : jump.followers[next - jump.roots.size()])) {
      const uint32_t child = problem_.edges[edge].child;
      if (jump.followers.size() == kMostDescendants) return false;
      if (!Available(child)) continue;
      if (random_.Bernoulli(sparing * std::min(1.0, 0.2 + 2 * plausibility_[child]))) continue;
      jump.followers.push_back(child);
    }
  }
  std::ranges::sort(jump.followers);
  return true;
}

bool Jumper::Available(uint32_t node) const {
  const auto lacks = [&](const auto& nodes) {
    return std::ranges::find(nodes, node) == nodes.end();
  };
  return !problem_.nodes[node].present && !chains_.barren(node) && lacks(fresh_.jump.roots) &&
         lacks(fresh_.jump.followers);
}

double Jumper::Appeal(uint32_t edge, uint32_t end) const {
  return std::min(problem_.edges[edge].weight, 1.0) * (plausibility_[end] + kCuriosity);
}

std::optional<uint32_t> Jumper::DrawChild(uint32_t node) {
  const auto edges = problem_.out(node);
  const auto edge = DrawFrom(edges, random_, [&](uint32_t index) {
    const uint32_t child = problem_.edges[index].child;
    return chains_.barren(child) ? 0 : Appeal(index, child);
  });
  if (edge == edges.end()) return std::nullopt;
  return problem_.edges[*edge].child;
}

std::optional<uint32_t> Jumper::DrawParent(uint32_t node) {
  const auto edges = problem_.in(node);
  const auto edge = DrawFrom(
      edges, random_, [&](uint32_t index) { return Appeal(index, problem_.edges[index].parent); });
  if (edge == edges.end()) return std::nullopt;
  return problem_.edges[*edge].parent;
}

// Walks down some edges and up others, to another cause that could stand in for `node`.
std::optional<uint32_t> Jumper::DrawRival(uint32_t node) {
  const auto walk = [&](auto step, double persistence) {
    do {
      const std::optional<uint32_t> next = (this->*step)(node);
      if (!next) break;
      node = *next;
    } while (random_.Bernoulli(persistence));
  };
  const uint32_t start = node;
  for (int attempt = 0; attempt < 3; ++attempt) {
    node = start;
    walk(&Jumper::DrawChild, 0.7);
    walk(&Jumper::DrawParent, 0.5);
    if (Available(node)) return node;
  }
  return std::nullopt;
}

}  // namespace beliefnet::noisy_or
