#include "core/noisy_or/structure/births.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <utility>

#include "core/base/random.h"
#include "core/noisy_or/structure/edge_search.h"

namespace beliefnet::noisy_or {
namespace {

// In nats.
constexpr float kLeastChildGain = 4;
constexpr float kChildCharge = 3;
constexpr float kCauseCharge = 18;
// A start from the best of many pairs has had more chances to fit noise.
constexpr float kPairCharge = 8;
// A gain is measured against leaks that still account for the children, and so is far too low. A
// window of fewer rows than this could not pay the full charges even for a plain cause.
constexpr float kFullChargeRows = 1000;
// A plain cause gains this many nats for each child, which the long tail of topics in text does
// not, and for each row in which it is on, which a correction to the causes of an image does not.
constexpr float kPlainChildGain = 12;
constexpr float kPlainActivationGain = 1.5f;

constexpr size_t kMostChildren = 20;
constexpr int kRefinements = 3;
// An anchor in a larger part of the rows may have a cause that is nearly always on, and pairs would
// break that into pieces.
constexpr float kMostPairedFrequency = 1.0f / 3;
// The anchor's own edge would be certain, and the cause a mere copy of it.
constexpr float kMaxFirstProbability = 0.5f;
constexpr float kLeastMemberQ = 0.1f;

// These bound the work on one proposal. Growth adds the common children later.
constexpr size_t kScreenedEntries = 10000;
constexpr size_t kRefinedEntries = 40000;
constexpr float kMostRowsPerActivation = 30;

constexpr size_t kAnchorsPerCause = 4;
constexpr size_t kLeastAnchors = 64;
constexpr float kLeastAnchorTotal = 3;
// Proposals are made this many at a time, whatever the number of threads.
constexpr size_t kWave = 8;
constexpr size_t kMostBarrenWaves = 2;

struct Member {
  uint32_t row = 0;
  float q = 0;
};

struct Proposal {
  Newborn cause;
  std::vector<Member> members;
};

// Holds one thread's scratch space.
class Proposer {
 public:
  explicit Proposer(const WindowLayer& window)
      : window_(window),
        charge_share_(std::sqrt(std::min(window.num_rows() / kFullChargeRows, 1.0f))) {}

  // A quick measure of the cause that `anchor` would lead to.
  float Promise(uint32_t anchor) {
    Proposal proposal = Start(anchor);
    float promise = 0;
    for (const Candidate& child : FindChildren(proposal, kScreenedEntries)) {
      if (child.node != anchor) promise += child.gain;
    }
    return promise;
  }

  Proposal Propose(uint32_t anchor) {
    Proposal broad = Start(anchor);
    if (!TakeChildren(broad, kMaxFirstProbability)) return {};
    Proposal narrow;
    if (window_.total(anchor) <= kMostPairedFrequency * window_.num_rows()) {
      const std::vector<Newborn::Child>& children = broad.cause.children;
      narrow = Narrow(broad, children[children[0].node == anchor ? 1 : 0].node);
      narrow = TakeChildren(narrow, kMaxFirstProbability) ? Refine(std::move(narrow)) : Proposal();
      // A blend of this cause and the anchor's others might gain more, but would have to be split.
      if (narrow.cause.plain) return narrow;
    }
    broad = Refine(std::move(broad));
    narrow.cause.gain -= charge_share_ * kPairCharge;
    return narrow.cause.gain > broad.cause.gain ? std::move(narrow) : std::move(broad);
  }

  // The E-step. A row's likelihood grows by the factor 1 - f + f exp(L), where f is the frequency
  // and L is the log-likelihood ratio of the children's states when the cause is on.
  void FindMembers(Proposal& proposal) {
    Newborn& cause = proposal.cause;
    const float all_absent = AddPresentChildren(cause);
    const float prior_odds = cause.frequency / (1 - cause.frequency);
    const float base_logit = std::log(prior_odds) + all_absent;
    const double rows = window_.num_rows();
    const double others = rows - touched_.size();
    double gain = rows * std::log1p(-cause.frequency) + others * std::log1p(std::exp(base_logit));
    double activations = others / (1 + std::exp(-base_logit));
    proposal.members.clear();
    for (const uint32_t row : touched_) {
      const float logit = base_logit + std::exchange(evidence_[row], 0);
      const float small = std::exp(-std::abs(logit));
      const float q = (logit > 0 ? 1 : small) / (1 + small);
      gain += std::max(logit, 0.0f) + std::log(1 + small);
      activations += q;
      if (q >= kLeastMemberQ) proposal.members.push_back({row, q});
    }
    std::ranges::sort(proposal.members, {}, &Member::row);
    cause.frequency = Frequency(activations);
    cause.gain = gain - charge_share_ * (kCauseCharge + kChildCharge * cause.children.size());
    cause.plain = cause.gain > kPlainChildGain * cause.children.size() &&
                  cause.gain > kPlainActivationGain * activations;
  }

 private:
  float Frequency(double activations) const {
    return std::clamp(activations / window_.num_rows(), 1e-7, 0.9);
  }

  Proposal Start(uint32_t anchor) const {
    Proposal proposal;
    double activations = 0;
    window_.ForEachEntry(anchor, [&](uint32_t row, const WindowLayer::Entry& entry) {
      proposal.members.push_back({row, entry.on * entry.odds / (1 + entry.odds)});
      activations += proposal.members.back().q;
    });
    proposal.cause.frequency = Frequency(activations);
    return proposal;
  }

  // A start from the members of `broad` that also hold `partner`.
  Proposal Narrow(const Proposal& broad, uint32_t partner) const {
    Proposal narrow;
    double activations = 0;
    auto member = broad.members.begin();
    const Proposal other = Start(partner);
    for (const auto [row, q] : other.members) {
      while (member != broad.members.end() && member->row < row) ++member;
      if (member == broad.members.end()) break;
      if (member->row != row) continue;
      narrow.members.push_back({row, member->q * q});
      activations += narrow.members.back().q;
    }
    narrow.cause.frequency = Frequency(activations);
    return narrow;
  }

  // Runs EM on a proposal that has its first children. Returns an empty one if it falls apart.
  Proposal Refine(Proposal proposal) {
    FindMembers(proposal);
    for (int round = 1; round < kRefinements; ++round) {
      if (!TakeChildren(proposal, 1)) return {};
      FindMembers(proposal);
    }
    return proposal;
  }

  // Sets the children, best first, and returns whether they are enough for a cause.
  bool TakeChildren(Proposal& proposal, float max_probability) {
    proposal.cause.children.clear();
    for (const Candidate& child : FindChildren(proposal, kRefinedEntries)) {
      proposal.cause.children.push_back({child.node, std::min(child.probability, max_probability)});
    }
    return proposal.cause.children.size() >= 2;
  }

  // The M-step, on as many members as hold `most_entries`. Rows are in random order.
  std::span<Candidate> FindChildren(const Proposal& proposal, size_t most_entries) {
    size_t members = 0;
    float exposure = 0;
    for (size_t entries = 0; members < proposal.members.size() && entries < most_entries;) {
      entries += window_.row(proposal.members[members].row).size();
      exposure += proposal.members[members++].q;
    }
    const auto pairs = [&](auto visit) {
      for (const auto [row, q] : std::span(proposal.members).first(members)) {
        for (const WindowLayer::Entry& entry : window_.row(row)) visit(entry.node, q, entry);
      }
    };
    const float most_rows = kMostRowsPerActivation * proposal.cause.frequency * window_.num_rows();
    return search_.Find(
        window_, window_.num_nodes(), {charge_share_ * kLeastChildGain, kMostChildren}, pairs,
        [&](uint32_t node) { return window_.total(node) <= most_rows ? exposure : 0; });
  }

  // Adds to `evidence_` what each present child adds to L, and returns L with none present.
  float AddPresentChildren(const Newborn& cause) {
    evidence_.resize(window_.num_rows());
    touched_.clear();
    float all_absent = 0;
    for (const Newborn::Child& child : cause.children) {
      const float probability = child.probability;
      all_absent += std::log1p(-probability);
      const float inverse_miss = 1 / (1 - probability);
      window_.ForEachEntry(child.node, [&](uint32_t row, const WindowLayer::Entry& entry) {
        if (evidence_[row] == 0) touched_.push_back(row);
        evidence_[row] +=
            entry.on * std::log((1 + probability * entry.odds) * inverse_miss) + 1e-9f;
      });
    }
    return all_absent;
  }

  const WindowLayer& window_;
  const float charge_share_;
  EdgeSearch search_;
  std::vector<float> evidence_;  // By row.
  std::vector<uint32_t> touched_;
};

// The anchors worth a proposal, best first, from a random choice that favours unexplained nodes.
std::vector<uint32_t> ChooseAnchors(const WindowLayer& window, size_t wanted, uint64_t key,
                                    const WorkContext& work, std::vector<Proposer>& proposers) {
  std::vector<std::pair<float, uint32_t>> ranked;
  for (uint32_t node = 0; node < window.num_nodes(); ++node) {
    if (window.total(node) < kLeastAnchorTotal) continue;
    const double noise = -std::log(Random(StreamKey(key, node)).Uniform());
    ranked.emplace_back(window.unexplained(node) / noise, node);
  }
  std::ranges::sort(ranked, std::greater());
  ranked.resize(std::min(ranked.size(), std::max(kLeastAnchors, kAnchorsPerCause * wanted)));
  ParallelForEach(work, ranked.size(), [&](size_t i, int worker) {
    ranked[i].first = proposers[worker].Promise(ranked[i].second);
  });
  std::ranges::sort(ranked, std::greater());
  std::vector<uint32_t> anchors;
  for (const auto& [promise, node] : ranked) {
    if (promise > 0) anchors.push_back(node);
  }
  return anchors;
}

void TakeOutOfWindow(const Proposal& proposal, WindowLayer& window) {
  for (const auto [node, probability] : proposal.cause.children) {
    auto member = proposal.members.begin();
    for (const WindowLayer::Posting& posting : window.postings(node)) {
      while (member != proposal.members.end() && member->row < posting.row) ++member;
      if (member == proposal.members.end()) break;
      if (member->row == posting.row) window.Explain(posting.entry, member->q * probability);
    }
  }
}

}  // namespace

void FindNewCauses(WindowLayer& children, size_t wanted, uint64_t key, const WorkContext& work,
                   absl::FunctionRef<bool(const Newborn&)> accept) {
  std::vector<Proposer> proposers(work.threads(), Proposer(children));
  const std::vector<uint32_t> anchors = ChooseAnchors(children, wanted, key, work, proposers);
  // For each node, the last wave in which it became a child.
  std::vector<uint32_t> adopted(children.num_nodes());
  const size_t patience = kMostBarrenWaves + wanted / (8 * kWave);
  size_t next = 0;
  for (size_t wave = 1, barren = 0; wanted > 0 && next < anchors.size() && barren < patience;
       ++wave) {
    std::vector<uint32_t> chosen;
    for (; next < anchors.size() && chosen.size() < kWave; ++next) {
      if (adopted[anchors[next]] == 0) chosen.push_back(anchors[next]);
    }
    std::vector<Proposal> proposals(chosen.size());
    work.ParallelFor(chosen.size(), [&](size_t i, int worker) {
      proposals[i] = proposers[worker].Propose(chosen[i]);
    });
    std::ranges::stable_sort(proposals, std::greater(),
                             [](const Proposal& proposal) { return proposal.cause.gain; });
    ++barren;
    for (Proposal& proposal : proposals) {
      const Newborn& cause = proposal.cause;
      if (wanted == 0 || cause.gain <= 0) break;
      const auto is_stale = [&](const Newborn::Child& child) {
        return adopted[child.node] == wave;
      };
      // One that shares most of its children with a better one has found the same thing.
      const size_t stale = std::ranges::count_if(cause.children, is_stale);
      if (2 * stale > cause.children.size()) continue;
      if (stale > 0) proposers.front().FindMembers(proposal);
      if (cause.gain <= 0 || !accept(cause)) continue;
      TakeOutOfWindow(proposal, children);
      for (const Newborn::Child& child : cause.children) adopted[child.node] = wave;
      --wanted;
      barren = 0;
    }
  }
}

}  // namespace beliefnet::noisy_or
