#include "core/noisy_or/diagnosis/reduction.h"

#include <algorithm>
#include <queue>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/data/node_error.h"

namespace beliefnet::noisy_or {
namespace {

// Effects weaker than this are not followed, and meetings less likely than this are ignored.
constexpr double kLeastEffect = 0.01;
constexpr size_t kMostMeetingPoints = 500;
constexpr double kSuspects = 20;

class Reducer {
 public:
  Reducer(const Graph& graph, const Background& background, const Row& row)
      : graph_(graph), background_(background), row_(row), surprise_(background.total_surprise()) {}

  absl::StatusOr<Problem> Run(std::span<const CauseId> extra_causes) && {
    Gather(extra_causes);
    RETURN_IF_ERROR(CheckUntouched());
    for (auto node = order_.rbegin(); node != order_.rend(); ++node) RETURN_IF_ERROR(Absorb(*node));
    for (const uint32_t node : order_) RETURN_IF_ERROR(Emit(node));
    std::ranges::sort(problem_.members, {}, &Problem::Member::cause);
    problem_.log_scale = -surprise_.value();
    problem_.IndexEdges();
    return std::move(problem_);
  }

 private:
  struct Entry {
    State state = State::kUnobserved;
    WeightSum cost;
    std::optional<uint32_t> node;  // In the problem.
  };

  // Fills `entries_` and `order_` with the listed nodes and their ancestors, parents first.
  void Gather(std::span<const CauseId> extra_causes) {
    entries_.reserve(extra_causes.size() + 4 * row_.features.size());
    for (const FeatureId feature : row_.features) {
      Include(graph_.FeatureNode(feature)).state = State::kPresent;
    }
    for (const Evidence& evidence : row_.evidence) {
      Include(graph_.Index(evidence.node)).state = evidence.state;
    }
    for (const CauseId cause : extra_causes) Include(cause);
    for (size_t next = 0; next < order_.size(); ++next) {
      for (const Graph::Link& parent : graph_.parents(order_[next])) Include(parent.node);
    }
    std::ranges::sort(order_, {}, [&](uint32_t node) {
      return std::pair(graph_.IsCause(node) ? -graph_.layer(node) : 0, node);
    });
  }

  Entry& Include(uint32_t node) {
    const auto [entry, added] = entries_.try_emplace(node);
    if (added) {
      order_.push_back(node);
      if (graph_.IsCause(node)) entry->second.cost = background_.cost(node);
    }
    return entry->second;
  }

  absl::Status CheckUntouched() const {
    for (const uint32_t node : background_.contradicted()) {
      if (!entries_.contains(node)) return AlwaysOn(node);
    }
    return absl::OkStatus();
  }

  // Replaces what the background assumes about `node` by what is known. Its children are done.
  absl::Status Absorb(uint32_t node) {
    Entry& entry = entries_.at(node);
    if (entry.cost.value() == kInfinity) {
      if (entry.state == State::kPresent) {
        return Impossible(node, "is present and always turns on something that is absent");
      }
      entry.state = State::kAbsent;
    }
    const bool absent = entry.state == State::kAbsent;
    if (absent && graph_.leak(node) == kInfinity) return AlwaysOn(node);

    surprise_.Remove(background_.surprise(node));
    if (absent) surprise_.Add(graph_.leak(node));
    if (!absent && row_.unlisted != State::kAbsent) return absl::OkStatus();
    const std::span<const Graph::Link> parents = graph_.parents(node);
    for (size_t i = 0; i < parents.size(); ++i) {
      WeightSum& cost = entries_.at(parents[i].node).cost;
      if (row_.unlisted == State::kAbsent) {
        cost.Remove(graph_.IsCause(node) ? background_.tolls(node)[i] : parents[i].weight);
      }
      if (absent) cost.Add(parents[i].weight);
    }
    return absl::OkStatus();
  }

  // Adds `node` to the problem unless it is certainly off or irrelevant. Its parents are done.
  absl::Status Emit(uint32_t node) {
    Entry& entry = entries_.at(node);
    const bool present = entry.state == State::kPresent;
    if (present || (entry.state == State::kUnobserved && graph_.IsCause(node))) {
      AddEdgesInto(node);
      if (graph_.leak(node) > 0 || problem_.edges.size() > problem_.in_starts.back()) {
        entry.node = problem_.size();
        if (present) surprise_.Add(entry.cost.value());
        AddNode({node, graph_.leak(node), present ? 0 : entry.cost.value(), present});
      } else if (present) {
        return Impossible(node, "is present, but its leak is 0 and no parent can turn it on");
      }
    }
    if (graph_.IsCause(node)) problem_.members.push_back({node, entry.node});
    return absl::OkStatus();
  }

  void AddEdgesInto(uint32_t node) {
    sources_.clear();
    for (const Graph::Link& parent : graph_.parents(node)) {
      const Entry& entry = entries_.at(parent.node);
      if (!entry.node || parent.weight == 0) continue;
      const bool stand_in = entry.state == State::kPresent;
      sources_.push_back({stand_in ? problem_.size() : *entry.node, parent.weight});
      if (stand_in) AddNode({.graph_node = parent.node, .leak = kInfinity});
    }
    for (const NodeWeight& source : sources_) {
      problem_.edges.push_back({source.node, problem_.size(), source.weight});
    }
  }

  void AddNode(const Problem::Node& node) {
    problem_.nodes.push_back(node);
    problem_.in_starts.push_back(problem_.edges.size());
  }

  absl::Status AlwaysOn(uint32_t node) const {
    return Impossible(node,
                      "has a leak of 1, but it or something that it always turns on is absent");
  }

  absl::Status Impossible(uint32_t node, const char* why) const {
    const NodeId id = graph_.Id(node);
    return NodeError(absl::StrCat("the evidence is impossible: ", Mention(id), " ", why), {id});
  }

  const Graph& graph_;
  const Background& background_;
  const Row& row_;
  absl::flat_hash_map<uint32_t, Entry> entries_;
  std::vector<uint32_t> order_;
  std::vector<NodeWeight> sources_;
  WeightSum surprise_;
  Problem problem_;
};

}  // namespace

absl::StatusOr<Problem> Reduce(const Graph& graph, const Background& background, const Row& row,
                               std::span<const CauseId> extra_causes) {
  return Reducer(graph, background, row).Run(extra_causes);
}

std::vector<CauseId> FindMeetingPoints(const Graph& graph, const Problem& problem,
                                       std::span<const double> guesses) {
  struct Effect {
    double one = 0;  // Roughly the probability that an edge into the cause fires.
    double two = 0;  // That two do.
  };
  absl::flat_hash_map<CauseId, Effect> effects;
  std::priority_queue<std::pair<int, CauseId>> pending;
  const auto spread = [&](CauseId cause, double on) {
    for (const Graph::Link& child : graph.children(cause)) {
      if (on < kLeastEffect || !graph.IsCause(child.node)) break;
      const double fires = on * ProbabilityOf(child.weight);
      if (fires < kLeastEffect || problem.Find(child.node) != nullptr) continue;
      const auto [entry, added] = effects.try_emplace(child.node);
      if (added) pending.emplace(graph.layer(child.node), child.node);
      entry->second.two += entry->second.one * fires;
      entry->second.one += (1 - entry->second.one) * fires;
    }
  };
  // A guess may hide the rivals of the causes that it picks, so a few members are all suspect.
  const double suspicion =
      std::min(0.3, kSuspects / static_cast<double>(problem.members.size() + 1));
  for (const Problem::Member& member : problem.members) {
    if (member.node) spread(member.cause, std::max(guesses[*member.node], suspicion));
  }
  std::vector<CauseId> points;
  while (!pending.empty() && points.size() < kMostMeetingPoints) {
    const CauseId cause = pending.top().second;
    pending.pop();
    const Effect effect = effects.at(cause);
    if (effect.two >= kLeastEffect) points.push_back(cause);
    spread(cause, effect.one);
  }
  return points;
}

}  // namespace beliefnet::noisy_or
