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
constexpr double kConvergedError = 0.01;
// Work is in the units of Chains::work.
constexpr uint64_t kWorkBetweenPolls = 200'000;
constexpr uint64_t kDrawWorkPerRound = 100'000;

// The ratio of the work in jumps to that in sweeps follows the chains' memory, in sweeps.
constexpr double kLeastJumpRatio = 0.2;
constexpr double kMostJumpRatio = 10;
constexpr double kMemoryPerJumpRatio = 16;

// When to stop. A million units of work take about ten milliseconds.
struct Budget {
  // Even chains that agree at once get time to find an explanation that all of them have missed.
  uint64_t least_work = 0;
  // Until this much work is done, only half of `standard_error` is good enough.
  uint64_t cheap_work = 0;
  double standard_error = 0;
  uint64_t most_work = 0;
};

// A diagnosis is asked for once and is worth half a second. Rows with many findings in a
// large problem are documents, which come by the thousand.
Budget BudgetFor(const Problem& problem, bool complete) {
  const bool many_edges = problem.edges.size() > 2500;
  const auto findings = std::ranges::count(problem.nodes, true, &Problem::Node::present);
  if ((many_edges && findings > 25) || (complete && findings > 12 && problem.size() > 200)) {
    return {.standard_error = kConvergedError, .most_work = 1'200'000};
  }
  Budget budget = {.least_work = 200'000, .standard_error = 0.004, .most_work = 45'000'000};
  if (!many_edges) {
    budget.least_work = std::clamp<uint64_t>(10'000 * problem.edges.size(), 200'000, 2'000'000);
    budget.cheap_work = 3'000'000;
  }
  return budget;
}

double Square(double value) { return value * value; }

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
      states[problem.edges[edges[random.Below(edges.size())]].parent] |= bit;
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
        budget_(BudgetFor(problem, options.complete)),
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
    double length = kFirstRoundSweeps;
    for (int64_t sweeps = NextSweeps(length); sweeps > 0;
         sweeps = NextSweeps(length *= kRoundGrowth)) {
      SetPaces();
      AimJumps();
      if (sweeps_done_ == 0) rounds_.clear();  // The warm-up.
      RunRound(sweeps);
      sweeps_done_ += sweeps;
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
  }

  double Doubt(uint32_t node) const { return marginals_[node] * (1 - marginals_[node]); }

  void SetPaces() {
    double most_doubt = 0;
    for (const uint32_t node : movable_) most_doubt = std::max(most_doubt, Doubt(node));
    for (std::vector<uint32_t>& visits : visits_) visits.clear();
    for (const uint32_t node : movable_) {
      int& pace = paces_[node] = 0;
      while (pace < kSlowestPace && Doubt(node) * (8 << pace) < most_doubt) ++pace;
      for (int level = pace; level <= kSlowestPace; ++level) visits_[level].push_back(node);
    }
  }

  // Jumps go mostly to the nodes on which the chains disagree, and get more of the work the longer
  // the slowest node remembers its state.
  void AimJumps() {
    jumper_.Learn();
    const auto urgency = [&](uint32_t node) { return Square(Square(errors_[node])); };
    double total_urgency = 1e-30;
    double total_doubt = 1e-30;
    for (const uint32_t node : movable_) {
      total_urgency += urgency(node);
      total_doubt += Doubt(node);
    }
    jump_odds_.clear();
    double odds = 0;
    for (const uint32_t node : movable_) {
      odds += 0.15 / movable_.size() + 0.15 * Doubt(node) / total_doubt +
              0.7 * urgency(node) / total_urgency;
      jump_odds_.push_back(odds);
    }
    const double memory = Square(LargestError()) * Chains::kCount * KeptSweeps() / 0.25;
    jump_ratio_ = std::clamp(memory / kMemoryPerJumpRatio, kLeastJumpRatio, kMostJumpRatio);
  }

  void RunRound(int64_t sweeps) {
    const uint64_t work_before = chains_.work();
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
    work_per_sweep_ =
        static_cast<double>(chains_.work() - work_before) / static_cast<double>(sweeps);
    if (rounds_.size() == kRoundsKept) rounds_.pop_front();
    rounds_.push_back(std::move(round));
    Estimate();
  }

  // Spends on jumps what the sweeps since the last call have earned.
  void JumpForAWhile() {
    if (jump_odds_.empty()) return;
    const auto now = [&] { return static_cast<double>(chains_.work()); };
    const double until = now() + (now() - jumped_until_) * jump_ratio_ - overdraft_;
    while (now() < until) {
      const auto chosen =
          std::ranges::lower_bound(jump_odds_, random_.Uniform() * jump_odds_.back());
      jumper_.JumpFrom(movable_[chosen - jump_odds_.begin()]);
    }
    jumped_until_ = now();
    overdraft_ = now() - until;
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

  double KeptSweeps() const {
    double sweeps = 0;
    for (const Round& round : rounds_) sweeps += static_cast<double>(round.sweeps);
    return sweeps;
  }

  void Estimate() {
    const double sweeps = KeptSweeps();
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
      for (const double value : means) squares += Square(value - mean);
      for (const uint32_t node : twins) {
        marginals_[node] = std::min(mean, 1.0);
        errors_[node] = std::sqrt(squares / (Chains::kCount * (Chains::kCount - 1)));
      }
    }
  }

  double LargestError() const { return std::ranges::max(errors_); }

  // The length of the next round, at most `length`, or 0 to stop.
  int64_t NextSweeps(double length) {
    if (Cancelled()) return 0;
    if (options_.sweeps > 0) return std::min<int64_t>(length, options_.sweeps - sweeps_done_);
    if (sweeps_done_ == 0) return static_cast<int64_t>(length);
    const uint64_t work = chains_.work();
    const double goal = budget_.standard_error / (work < budget_.cheap_work ? 2 : 1);
    if (work >= budget_.most_work || (work >= budget_.least_work && LargestError() <= goal))
      return 0;
    // A much shorter round would push more sweeps out of the estimate than it adds.
    const double affordable = static_cast<double>(budget_.most_work - work) / work_per_sweep_;
    return affordable < length / 3 ? 0 : static_cast<int64_t>(std::min(length, affordable));
  }

  bool Cancelled() {
    if (chains_.work() < next_poll_) return false;
    if (work_.Cancelled()) return true;
    next_poll_ = chains_.work() + kWorkBetweenPolls;
    return false;
  }

  const Problem& problem_;
  const SamplerOptions& options_;
  const Budget budget_;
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
  int64_t sweeps_done_ = 0;
  double work_per_sweep_ = 0;  // In the last round.
  double jump_ratio_ = 0;      // Of the work in jumps to that in sweeps.
  double jumped_until_ = 0;
  double overdraft_ = 0;
  uint64_t next_poll_ = 0;
};

}  // namespace

SamplerResult SamplePosterior(const Problem& problem, const SamplerOptions& options,
                              const WorkContext& work) {
  return Sampler(problem, options, work).Run();
}

}  // namespace beliefnet::noisy_or
