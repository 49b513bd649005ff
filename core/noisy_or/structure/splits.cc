#include "core/noisy_or/structure/splits.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <optional>
#include <utility>

#include "core/base/random.h"

namespace beliefnet::noisy_or {
namespace {

constexpr size_t kLeastMembers = 30;
// Where one child is enough to turn a cause on, its children seem to exclude each other.
constexpr double kLeastMeanPresent = 2;
constexpr size_t kMostMembers = 300;
constexpr size_t kMostSplitChildren = 40;
constexpr int kMixtureSteps = 8;
constexpr double kMostSplitProbability = 0.98;

// In nats.
constexpr double kSplitCharge = 20;
constexpr double kSplitChildCharge = 1.5;
// Parts more alike than this differ in strength, not in meaning.
constexpr double kMostSplitCosine = 0.9;
constexpr double kLeastMinorShare = 0.1;
// A plain split gains this many nats for each child, and its parts have little in common.
constexpr double kPlainSplitChildGain = 3;
constexpr double kMostPlainCosine = 0.6;

using Probabilities = std::vector<double>;

// One cause's strongest children in a sample of the rows in which it is on.
class Members {
 public:
  // `slots` has a 0 for each node of `children`, and is left so.
  Members(CauseId cause, const Graph& graph, const WindowLayer& children,
          const WindowLayer& parents, std::vector<uint8_t>& slots) {
    std::vector<Graph::Link> links;
    for (const Graph::Link& link : graph.children(cause)) {
      const NodeId id = graph.Id(link.node);
      if (id == children.Id(id.index) && children.total(id.index) > 0) links.push_back(link);
    }
    std::ranges::stable_sort(links, std::greater(), &Graph::Link::weight);
    std::vector<double> leaks;
    for (const auto [node, weight] :
         std::span(links).first(std::min(links.size(), kMostSplitChildren))) {
      nodes_.push_back(graph.Id(node).index);
      whole_.push_back(std::min(ProbabilityOf(weight), kMostSplitProbability));
      leaks.push_back(graph.leak(node));
      slots[nodes_.back()] = nodes_.size();
    }
    for (const WindowLayer::Posting& posting : parents.postings(cause)) {
      if (rows() == kMostMembers) break;
      if (parents.entry(posting.entry).on < 0.5f) continue;
      for (const WindowLayer::Entry& entry : children.row(posting.row)) {
        if (slots[entry.node] == 0 || entry.on < 0.5f) continue;
        // The odds as they would be without the cause.
        const size_t slot = slots[entry.node] - 1;
        const double off = std::min(entry.odds / (1 + entry.odds) / (1 - whole_[slot]), 1.0);
        present_.push_back({slot, off / std::max(1 - off, leaks[slot])});
      }
      starts_.push_back(present_.size());
    }
    for (const uint32_t node : nodes_) slots[node] = 0;
  }

  size_t rows() const { return starts_.size() - 1; }
  double MeanPresent() const { return static_cast<double>(present_.size()) / rows(); }
  const std::vector<uint32_t>& nodes() const { return nodes_; }
  const Probabilities& whole() const { return whole_; }

  // Each row's log-likelihood, up to a term that does not depend on `edges`.
  std::vector<double> Likelihoods(const Probabilities& edges) const {
    double all_absent = 0;
    for (const double edge : edges) all_absent += std::log(1 - edge);
    std::vector<double> likelihoods(rows());
    for (size_t row = 0; row < rows(); ++row) {
      double product = 1;
      for (const auto [slot, odds] : Present(row)) {
        product = std::min(product * (1 + edges[slot] * odds) / (1 - edges[slot]), 1e280);
      }
      likelihoods[row] = all_absent + std::log(product);
    }
    return likelihoods;
  }

  // A step of EM for `edges`, on rows with the given weights.
  template <typename Weight>
  void Refit(Probabilities& edges, Weight weight_of) const {
    Probabilities caused(edges.size(), 0.01);
    double exposure = 1;
    for (size_t row = 0; row < rows(); ++row) {
      const double weight = weight_of(row);
      exposure += weight;
      for (const auto [slot, odds] : Present(row)) {
        caused[slot] += weight * edges[slot] * (1 + odds) / (1 + edges[slot] * odds);
      }
    }
    for (size_t slot = 0; slot < edges.size(); ++slot) {
      edges[slot] = std::min(caused[slot] / exposure, kMostSplitProbability);
    }
  }

  bool Has(size_t row, size_t slot) const {
    return std::ranges::count(Present(row), slot, &Child::slot) > 0;
  }

 private:
  struct Child {
    size_t slot = 0;
    double odds = 0;
  };

  std::span<const Child> Present(size_t row) const {
    return std::span(present_).subspan(starts_[row], starts_[row + 1] - starts_[row]);
  }

  std::vector<uint32_t> nodes_;
  Probabilities whole_;
  std::vector<size_t> starts_ = {0};
  std::vector<Child> present_;
};

struct Mixture {
  std::array<Probabilities, 2> parts;
  double first_share = 0;
  double log_likelihood = 0;
};

// The parts start as the rows with and without one child, of those that vary most.
Mixture FitMixture(const Members& members, Random random) {
  std::vector<double> spreads;
  for (const double p : members.whole()) spreads.push_back(p * (1 - p) * (1 + random.Uniform()));
  const size_t pivot = std::ranges::max_element(spreads) - spreads.begin();
  std::vector<double> first(members.rows());
  for (size_t row = 0; row < first.size(); ++row) first[row] = members.Has(row, pivot) ? 0.9 : 0.1;

  Mixture mixture{{members.whole(), members.whole()}, 0.5};
  for (int step = 0; step < kMixtureSteps; ++step) {
    members.Refit(mixture.parts[0], [&](size_t row) { return first[row]; });
    members.Refit(mixture.parts[1], [&](size_t row) { return 1 - first[row]; });
    const std::vector<double> a = members.Likelihoods(mixture.parts[0]);
    const std::vector<double> b = members.Likelihoods(mixture.parts[1]);
    const double share = std::exchange(mixture.first_share, 0.5 / (first.size() + 1));
    mixture.log_likelihood = 0;
    for (size_t row = 0; row < first.size(); ++row) {
      const double ratio = std::exp(std::min(a[row] - b[row], 200.0));
      const double sum = share * ratio + 1 - share;
      first[row] = share * ratio / sum;
      mixture.first_share += first[row] / (first.size() + 1);
      mixture.log_likelihood += b[row] + std::log(sum);
    }
  }
  return mixture;
}

double Cosine(const Probabilities& a, const Probabilities& b) {
  const auto dot = [](const Probabilities& x, const Probabilities& y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
  };
  return dot(a, b) / std::sqrt(dot(a, a) * dot(b, b));
}

std::optional<Split> TrySplit(CauseId cause, const Members& members, float frequency,
                              Random random) {
  if (members.rows() < kLeastMembers || members.MeanPresent() < kLeastMeanPresent)
    return std::nullopt;
  const Mixture mixture = FitMixture(members, random);
  const size_t major = mixture.first_share < 0.5;
  const double minor_share = std::min(mixture.first_share, 1 - mixture.first_share);
  if (minor_share < kLeastMinorShare) return std::nullopt;
  const double cosine = Cosine(mixture.parts[0], mixture.parts[1]);
  if (cosine > kMostSplitCosine) return std::nullopt;

  Probabilities whole = members.whole();
  for (int step = 0; step < 3; ++step) members.Refit(whole, [](size_t) { return 1.0; });
  double gain = mixture.log_likelihood - kSplitCharge - kSplitChildCharge * whole.size();
  for (const double likelihood : members.Likelihoods(whole)) gain -= likelihood;
  if (gain <= 0) return std::nullopt;

  const bool plain = gain > kPlainSplitChildGain * whole.size() && cosine < kMostPlainCosine;
  const auto part = [&](const Probabilities& edges, double share) {
    Newborn newborn{.frequency = static_cast<float>(frequency * share),
                    .gain = static_cast<float>(gain),
                    .plain = plain};
    for (size_t slot = 0; slot < edges.size(); ++slot) {
      newborn.children.push_back({members.nodes()[slot], static_cast<float>(edges[slot])});
    }
    return newborn;
  };
  return Split{cause, part(mixture.parts[major], 1 - minor_share),
               part(mixture.parts[1 - major], minor_share)};
}

}  // namespace

std::vector<Split> FindSplits(std::span<const CauseId> causes, const Graph& graph,
                              const WindowLayer& children, const WindowLayer& parents, uint64_t key,
                              const WorkContext& work) {
  std::vector<std::optional<Split>> tried(causes.size());
  std::vector<std::vector<uint8_t>> slots(work.threads());
  ParallelForEach(work, causes.size(), [&](size_t i, int worker) {
    const CauseId cause = causes[i];
    if (parents.total(cause) < kLeastMembers) return;
    slots[worker].resize(children.num_nodes());
    tried[i] = TrySplit(cause, Members(cause, graph, children, parents, slots[worker]),
                        parents.total(cause) / parents.num_rows(), Random(StreamKey(key, cause)));
  });
  std::vector<Split> splits;
  for (std::optional<Split>& split : tried) {
    if (split) splits.push_back(*std::move(split));
  }
  std::ranges::stable_sort(splits, std::greater(),
                           [](const Split& split) { return split.minor.gain; });
  return splits;
}

}  // namespace beliefnet::noisy_or
