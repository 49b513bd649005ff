#include "core/noisy_or/diagnosis/plan.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

namespace beliefnet::noisy_or {
namespace {

// A plan this cheap runs faster than a better one can be found.
constexpr uint64_t kCheapWork = 1 << 16;
// Looking at an edge while planning takes about as long as this many table entries.
constexpr uint64_t kWorkPerLook = 8;

// Builds one plan. The only choice is which node to open next: every other step is taken as soon
// as it can be.
class Planner {
 public:
  Planner(const Problem& problem, uint64_t max_work)
      : problem_(problem), max_work_(max_work), nodes_(problem.size()) {
    for (uint32_t node = 0; node < problem.size(); ++node) {
      Progress& progress = nodes_[node];
      progress.edges_in = problem.in(node).size();
      progress.edges_out = problem.out(node).size();
      progress.obstacles = progress.edges_in + progress.edges_out;
    }
  }

  std::optional<Plan> InOrder(std::span<const uint32_t> order) && {
    for (const uint32_t node : order) {
      Open(node);
      OpenUnobstructed();
      if (Exhausted()) return std::nullopt;
    }
    return std::move(plan_);
  }

  // From each seed, repeatedly closes the node that widens the table least. `thrift` weighs the
  // progress that this makes on the other open nodes.
  std::optional<Plan> Greedily(std::span<const uint32_t> seeds, double thrift) && {
    for (const uint32_t seed : seeds) {
      Open(seed);
      for (OpenUnobstructed(); !open_.empty() && !Exhausted(); OpenUnobstructed()) {
        CollectNeeds(BestToClose(thrift));
        std::ranges::sort(needs_);
        for (const uint32_t node : needs_) Open(node);
      }
      if (Exhausted()) return std::nullopt;
    }
    return std::move(plan_);
  }

 private:
  struct Progress {
    uint32_t edges_in = 0;  // Edges that have yet to fire.
    uint32_t edges_out = 0;
    uint32_t obstacles = 0;  // Unsettled parents and unopened children.
    uint32_t needed_in = 0;  // The last search that reached the node.
    uint32_t tried_in = 0;   // The last choice that considered it.
    bool opened = false;
    bool settled = false;
  };

  bool Exhausted() const { return plan_.work > max_work_ || looks_ * kWorkPerLook > max_work_; }
  size_t MaxWidth() const { return std::bit_width(max_work_); }

  uint8_t Bit(uint32_t node) const { return std::ranges::find(open_, node) - open_.begin(); }

  void Record(Plan::Action action, uint32_t subject, uint8_t bit, uint8_t parent_bit = 0) {
    plan_.steps.push_back({action, static_cast<uint8_t>(open_.size()), bit, parent_bit, subject});
    plan_.work += uint64_t{1} << open_.size();
  }

  void Open(uint32_t node) {
    if (nodes_[node].opened || Exhausted()) return;
    Record(Plan::Action::kOpen, node, open_.size());
    open_.push_back(node);
    nodes_[node].opened = true;
    for (const uint32_t edge : problem_.in(node)) {
      const uint32_t parent = problem_.edges[edge].parent;
      RemoveObstacle(parent);
      if (nodes_[parent].settled) Fire(edge);
    }
    if (nodes_[node].edges_in == 0) Settle(node);
  }

  // Recurses no deeper than the table is wide.
  void Settle(uint32_t node) {
    Record(Plan::Action::kSettle, node, Bit(node));
    nodes_[node].settled = true;
    if (nodes_[node].edges_out == 0) Close(node);
    for (const uint32_t edge : problem_.out(node)) {
      const uint32_t child = problem_.edges[edge].child;
      RemoveObstacle(child);
      if (!nodes_[child].opened) continue;
      Fire(edge);
      if (nodes_[child].edges_in == 0) Settle(child);
    }
  }

  void Fire(uint32_t edge) {
    const Problem::Edge& ends = problem_.edges[edge];
    Record(Plan::Action::kFire, edge, Bit(ends.child), Bit(ends.parent));
    --nodes_[ends.child].edges_in;
    if (--nodes_[ends.parent].edges_out == 0) Close(ends.parent);
  }

  void Close(uint32_t node) {
    Record(Plan::Action::kClose, node, Bit(node));
    std::erase(open_, node);
  }

  void RemoveObstacle(uint32_t node) {
    if (--nodes_[node].obstacles == 0) unobstructed_.push_back(node);
  }

  // A node with no obstacle closes as soon as it opens, so there is no reason to wait.
  void OpenUnobstructed() {
    while (!unobstructed_.empty()) {
      const uint32_t node = unobstructed_.back();
      unobstructed_.pop_back();
      Open(node);
    }
  }

  // Fills `needs_` with the unopened nodes among `node`, its children and its ancestors: what must
  // open for it to close. Stops once they are too many for any table.
  void CollectNeeds(uint32_t node) {
    ++search_;
    needs_.clear();
    for (stack_.assign(1, node); !stack_.empty() && needs_.size() <= MaxWidth();) {
      const uint32_t next = stack_.back();
      stack_.pop_back();
      if (nodes_[next].settled || std::exchange(nodes_[next].needed_in, search_) == search_)
        continue;
      if (!nodes_[next].opened) needs_.push_back(next);
      for (const uint32_t edge : problem_.in(next)) stack_.push_back(problem_.edges[edge].parent);
      looks_ += problem_.in(next).size();
    }
    for (const uint32_t edge : problem_.out(node)) {
      const uint32_t child = problem_.edges[edge].child;
      if (!nodes_[child].opened) needs_.push_back(child);
    }
    looks_ += problem_.out(node).size();
  }

  template <typename Visit>
  void ForNeighbours(uint32_t node, Visit visit) {
    for (const uint32_t edge : problem_.in(node)) visit(problem_.edges[edge].parent);
    for (const uint32_t edge : problem_.out(node)) visit(problem_.edges[edge].child);
    looks_ += problem_.in(node).size() + problem_.out(node).size();
  }

  // How many open nodes' worth of edges the nodes of `needs_` would take care of.
  double Relief() {
    double relief = 0;
    for (const uint32_t need : needs_) {
      ForNeighbours(need, [&](uint32_t neighbour) {
        const Progress& progress = nodes_[neighbour];
        if (progress.opened) relief += 1.0 / (progress.edges_in + progress.edges_out);
      });
    }
    return relief;
  }

  // Among the open nodes and their unopened neighbours.
  uint32_t BestToClose(double thrift) {
    ++choice_;
    std::pair<double, uint32_t> best = {kInfinity, open_.front()};
    const auto consider = [&](uint32_t node) {
      if (std::exchange(nodes_[node].tried_in, choice_) == choice_) return;
      CollectNeeds(node);
      if (needs_.size() + open_.size() > MaxWidth()) return;
      const double growth = static_cast<double>(needs_.size()) - (nodes_[node].opened ? 0 : 1);
      if (growth - thrift * open_.size() > best.first) return;
      best = std::min(best, {growth - thrift * Relief(), node});
    };
    for (const uint32_t node : open_) {
      consider(node);
      ForNeighbours(node, [&](uint32_t neighbour) {
        if (!nodes_[neighbour].opened) consider(neighbour);
      });
    }
    return best.second;
  }

  const Problem& problem_;
  const uint64_t max_work_;
  std::vector<Progress> nodes_;
  std::vector<uint32_t> open_;  // By bit.
  std::vector<uint32_t> unobstructed_;
  std::vector<uint32_t> needs_;
  std::vector<uint32_t> stack_;
  uint32_t search_ = 0;
  uint32_t choice_ = 0;
  uint64_t looks_ = 0;
  Plan plan_;
};

}  // namespace

std::optional<Plan> MakePlan(const Problem& problem, uint64_t max_work) {
  std::optional<Plan> best;
  const auto good_enough = [&](std::optional<Plan> plan) {
    if (plan) {
      max_work = plan->work;
      best = std::move(plan);
    }
    return best && best->work <= kCheapWork;
  };

  std::vector<uint32_t> order(problem.size());
  std::iota(order.begin(), order.end(), 0);
  if (good_enough(Planner(problem, max_work).InOrder(order))) return best;
  std::stable_partition(order.begin(), order.end(),
                        [&](uint32_t node) { return problem.nodes[node].present; });
  if (good_enough(Planner(problem, max_work).InOrder(order))) return best;
  std::ranges::stable_sort(
      order, {}, [&](uint32_t node) { return problem.in(node).size() + problem.out(node).size(); });
  for (const double thrift : {1.0, 0.25}) {
    if (good_enough(Planner(problem, max_work).Greedily(order, thrift))) break;
  }
  return best;
}

}  // namespace beliefnet::noisy_or
