#include "core/noisy_or/diagnosis/sampler.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <deque>
#include <numeric>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/base/random.h"
#include "core/noisy_or/diagnosis/chains.h"
#include "core/noisy_or/diagnosis/jumps.h"

namespace beliefnet::noisy_or {
namespace {

constexpr int kWarmUpSweeps = 12;
constexpr int kFirstRoundSweeps = 32;
constexpr size_t kRoundsKept = 4;
constexpr double kRoundGrowth = 1.4;
// A node of pace p is visited every 2^p sweeps.
constexpr int kSlowestPace = 5;
constexpr int kSweepsPerTally = 256;  // Few enough for sums in single precision.
constexpr double kJumpShare = 0.5;    // Of the work.
constexpr double kConvergedError = 0.01;
// Work is in the units of Chains::work.
constexpr uint64_t kWorkBetweenPolls = 200'000;
constexpr uint64_t kDrawWorkPerRound = 100'000;

// The sampler stops at the first of these that it meets.
struct Goal {
  uint64_t work;
  double standard_error;
};
constexpr std::array<Goal, 3> kGoals = {{{200'000, 0.002}, {2'000'000, 0.004}, {40'000'000, 1}}};

using PerChain = std::array<double, Chains::kCount>;

// Random states from empty to full, mended until they are possible.
Draw ScatteredStates(const Problem& problem, Random& random) {
  constexpr PerChain kDensities = {0,   0,   0,   0.02, 0.02, 0.05, 0.05, 0.1,
                                   0.1, 0.2, 0.2, 0.3,  0.3,  0.5,  0.5,  1};
  Draw states(problem.size());
  for (uint32_t node = problem.size(); node-- > 0;) {
    const Problem::Node& source = problem.nodes[node];
    const auto edges = problem.in(node);
    const bool certain = source.present || source.leak == kInfinity;
    for (size_t chain = 0; chain < Chains::kCount; ++chain) {
      const Chains::Mask bit = 1 << chain;
      if (certain || random.Bernoulli(kDensities[chain])) states[node] |= bit;
      if (source.leak > 0 || (states[node] & bit) == 0) continue;
      states[problem.edges[edges.front() + random.Below(edges.size())].parent] |= bit;
    }
  }
  for (const Problem::Edge& edge : problem.edges) {
    if (edge.weight == kInfinity) states[edge.child] |= states[edge.parent];
  }
  return states;
}

// Groups the nodes that are not present. Those of a group have the same leak, cost and edges, and
// so the same posterior, and their estimates are pooled.
std::vector<std::vector<uint32_t>> GroupTwins(const Problem& problem) {
  const auto bits = [](double value) { return std::bit_cast<uint64_t>(value); };
  absl::flat_hash_map<uint64_t, size_t> group_of;
  std::vector<std::vector<uint32_t>> groups;
  for (uint32_t node = 0; node < problem.size(); ++node) {
    if (problem.nodes[node].present) continue;
    // A cost is a sum that twins may have rounded differently.
    uint64_t hash = StreamKey(bits(problem.nodes[node].leak),
                              bits(std::round(problem.nodes[node].cost * 0x1p30)));
    const auto add = [&](uint32_t neighbour, double weight) {
      hash += Scramble(bits(weight) + kGoldenGamma * (problem.nodes[neighbour].graph_node + 1));
    };
    for (const uint32_t in : problem.in(node))
      add(problem.edges[in].parent, problem.edges[in].weight);
    for (const uint32_t out : problem.out(node))
      add(problem.edges[out].child, problem.edges[out].weight);
    const auto [entry, added] = group_of.try_emplace(hash, groups.size());
    if (added) groups.emplace_back();
    groups[entry->second].push_back(node);
  }
  return groups;
}

class Sampler {
 public:
  Sampler(const Problem& problem, const SamplerOptions& options, const WorkContext& work)
      : problem_(problem),
        options_(options),
        work_(work),
        random_(options.key),
        chains_(problem, random_.Bits()),
        twins_(GroupTwins(problem)),
        marginals_(problem.size(), 1),
        errors_(problem.size()),
        paces_(problem.size()),
        jumper_(problem, marginals_, chains_, random_) {
    for (uint32_t node = 0; node < problem.size(); ++node) {
      if (problem.nodes[node].present) continue;
      (chains_.barren(node) ? barren_ : movable_).push_back(node);
    }
  }

  SamplerResult Run() && {
    if (movable_.empty() && barren_.empty()) return {marginals_, 0, true, {TakeDraw()}};
    WarmUp();
    int64_t done = 0;
    for (double length = kFirstRoundSweeps; !Cancelled(); length *= kRoundGrowth) {
      auto sweeps = static_cast<int64_t>(length);
      if (options_.sweeps > 0) sweeps = std::min(sweeps, options_.sweeps - done);
      Adapt();
      RunRound(sweeps);
      done += sweeps;
      if (options_.sweeps > 0 ? done == options_.sweeps : Satisfied()) break;
    }
    SamplerResult result = {marginals_, LargestError(), LargestError() <= kConvergedError, {}};
    for (Round& round : rounds_) std::ranges::move(round.draws, std::back_inserter(result.draws));
    return result;
  }

 private:
  struct Round {
    int64_t sweeps = 0;
    std::vector<PerChain> means;  // For each node.
    std::vector<Draw> draws;
  };

  // Lets the chains fall into explanations, in ever new orders so that no cause has first pick.
  void WarmUp() {
    chains_.Start(ScatteredStates(problem_, random_));
    std::vector<uint32_t>& order = visits_[0] = movable_;
    for (int sweep = 0; sweep < kWarmUpSweeps / 2 && !Cancelled(); ++sweep) {
      random_.Shuffle(std::span(order));
      chains_.Sweep(order);
    }
    for (const uint32_t node : movable_) chains_.TakeTally(node);
    visits_.fill(order);
    RunRound(kWarmUpSweeps / 2);
    rounds_.clear();
  }

  // Sets the paces and the odds of jumping from each node by the estimates so far.
  void Adapt() {
    const auto doubt = [&](uint32_t node) { return marginals_[node] * (1 - marginals_[node]); };
    double most_doubt = 0;
    for (const uint32_t node : movable_) most_doubt = std::max(most_doubt, doubt(node));
    jumper_.Learn();
    const double largest_error = std::max(LargestError(), 1e-9);
    for (std::vector<uint32_t>& visits : visits_) visits.clear();
    jump_odds_.clear();
    double total_odds = 0;
    for (const uint32_t node : movable_) {
      int& pace = paces_[node] = 0;
      while (pace < kSlowestPace && doubt(node) * (6 << pace) < most_doubt) ++pace;
      for (int level = pace; level <= kSlowestPace; ++level) visits_[level].push_back(node);
      const double error = errors_[node] / largest_error;
      jump_odds_.push_back(total_odds += 0.01 + doubt(node) + error * error);
    }
  }

  void RunRound(int64_t sweeps) {
    Round round = {sweeps, std::vector<PerChain>(problem_.size()), {}};
    const auto draws_wanted = static_cast<int64_t>(
        std::max<uint64_t>(4, kDrawWorkPerRound / (100 + problem_.size() + problem_.edges.size())));
    const int64_t sweeps_per_draw = std::max<int64_t>(1, sweeps / draws_wanted);
    for (int64_t sweep = 0; sweep < sweeps && !Cancelled(); ++sweep) {
      JumpForAWhile();
      chains_.Sweep(visits_[std::countr_zero(static_cast<uint64_t>(sweep | 1 << kSlowestPace))]);
      if (!barren_.empty()) chains_.Sweep(barren_);
      if (options_.keep_draws && sweep % sweeps_per_draw == 0) round.draws.push_back(TakeDraw());
      if ((sweep + 1) % kSweepsPerTally == 0 || sweep + 1 == sweeps) CollectTallies(round);
    }
    if (rounds_.size() == kRoundsKept) rounds_.pop_front();
    rounds_.push_back(std::move(round));
    Estimate();
  }

  void JumpForAWhile() {
    if (jump_odds_.empty()) return;
    while (static_cast<double>(jump_work_) < kJumpShare * static_cast<double>(chains_.work())) {
      const uint64_t before = chains_.work();
      const auto chosen =
          std::ranges::lower_bound(jump_odds_, random_.Uniform() * jump_odds_.back());
      jumper_.JumpFrom(movable_[chosen - jump_odds_.begin()]);
      jump_work_ += chains_.work() - before;
    }
  }

  Draw TakeDraw() const {
    Draw draw(problem_.size());
    for (uint32_t node = 0; node < problem_.size(); ++node) {
      draw[node] = problem_.nodes[node].present ? Chains::Mask{0xffff} : chains_.StateOf(node);
    }
    return draw;
  }

  void CollectTallies(Round& round) {
    for (uint32_t node = 0; node < problem_.size(); ++node) {
      const double share = 1.0 / static_cast<double>(((round.sweeps - 1) >> paces_[node]) + 1);
      const Chains::Values tally = chains_.TakeTally(node);
      for (size_t chain = 0; chain < Chains::kCount; ++chain) {
        round.means[node][chain] += share * tally[chain];
      }
    }
  }

  void Estimate() {
    double sweeps = 0;
    for (const Round& round : rounds_) sweeps += static_cast<double>(round.sweeps);
    for (const std::vector<uint32_t>& twins : twins_) {
      PerChain means = {};
      for (const Round& round : rounds_) {
        const double share = static_cast<double>(round.sweeps) / (sweeps * twins.size());
        for (const uint32_t node : twins) {
          for (size_t c = 0; c < Chains::kCount; ++c) means[c] += share * round.means[node][c];
        }
      }
      const double mean = std::accumulate(means.begin(), means.end(), 0.0) / Chains::kCount;
      double squares = 0;
      for (const double value : means) squares += (value - mean) * (value - mean);
      for (const uint32_t node : twins) {
        marginals_[node] = std::min(mean, 1.0);
        errors_[node] = std::sqrt(squares / (Chains::kCount * (Chains::kCount - 1)));
      }
    }
  }

  double LargestError() const { return std::ranges::max(errors_); }

  bool Satisfied() const {
    return std::ranges::any_of(kGoals, [&, error = LargestError()](const Goal& goal) {
      return chains_.work() >= goal.work && error <= goal.standard_error;
    });
  }

  bool Cancelled() {
    if (chains_.work() < next_poll_) return false;
    if (work_.Cancelled()) return true;
    next_poll_ = chains_.work() + kWorkBetweenPolls;
    return false;
  }

  const Problem& problem_;
  const SamplerOptions& options_;
  const WorkContext& work_;
  Random random_;
  Chains chains_;
  const std::vector<std::vector<uint32_t>> twins_;
  std::vector<uint32_t> movable_;  // Neither present nor barren.
  std::vector<uint32_t> barren_;
  std::vector<double> marginals_;
  std::vector<double> errors_;
  std::vector<int> paces_;
  std::array<std::vector<uint32_t>, kSlowestPace + 1> visits_;  // The nodes up to each pace.
  std::vector<double> jump_odds_;                               // Cumulative, along `movable_`.
  Jumper jumper_;
  std::deque<Round> rounds_;
  uint64_t jump_work_ = 0;
  uint64_t next_poll_ = 0;
};

}  // namespace

SamplerResult SamplePosterior(const Problem& problem, const SamplerOptions& options,
                              const WorkContext& work) {
  return Sampler(problem, options, work).Run();
}

}  // namespace beliefnet::noisy_or
