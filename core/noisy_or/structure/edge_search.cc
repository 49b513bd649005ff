#include "core/noisy_or/structure/edge_search.h"

#include <cmath>
#include <utility>

namespace beliefnet::noisy_or {
namespace {

constexpr float kMaxProbability = 0.9f;
constexpr int kFitSteps = 2;

// The best probability if every sighting had the mean odds.
float MeanOddsProbability(float count, float odds_sum, float exposure) {
  const float misses = exposure - count;
  if (odds_sum <= misses || odds_sum <= 0) return 0;
  return std::min((odds_sum - misses) * count / (odds_sum * exposure), kMaxProbability);
}

template <typename T>
bool Better(const T& a, const T& b) {
  return std::pair(a.gain, b.node) > std::pair(b.gain, a.node);
}

}  // namespace

void Candidate::Fit(const WindowLayer& children) {
  // Sums term(o_t) c_t.
  const auto sum = [&](auto term) {
    float total = 0;
    for (const Sighting& sighting : sightings) {
      const WindowLayer::Entry& child = children.entry(sighting.entry);
      total += sighting.parent_q * child.on * term(child.odds);
    }
    return total;
  };
  const float count = sum([](float) { return 1.0f; });
  float p = MeanOddsProbability(count, sum([](float odds) { return odds; }), exposure);
  for (int step = 0; step < kFitSteps && p > 0; ++step) {
    const float caused = p * sum([p](float odds) { return (1 + odds) / (1 + p * odds); });
    p = std::min(caused / exposure, kMaxProbability);
  }
  probability = p;
  gain = sum([p](float odds) { return std::log(1 + p * odds); }) +
         std::max(exposure - count, 0.0f) * std::log1p(-p);
}

void EdgeSearch::Screen(uint32_t node, float exposure, float least_gain) {
  if (exposure <= 0) return;
  const auto [count, odds] = sums_[node];
  const float p = MeanOddsProbability(count, odds, exposure);
  // log(1 + x) <= x spares most pairs their logarithms.
  if (p * (odds - (exposure - count)) < least_gain) return;
  const float gain = count * std::log(1 + p * odds / count) + (exposure - count) * std::log(1 - p);
  if (gain >= least_gain) bounds_.push_back({node, exposure, gain});
}

// The list is longer than is wanted, since fitting changes the order.
bool EdgeSearch::Shortlist(size_t most) {
  const size_t size = std::min(bounds_.size(), 2 * most);
  std::ranges::partial_sort(bounds_, bounds_.begin() + size, Better<Bound>);
  bounds_.resize(size);
  if (candidates_.size() < size) candidates_.resize(size);
  for (size_t i = 0; i < size; ++i) {
    slots_[bounds_[i].node] = i + 1;
    candidates_[i].node = bounds_[i].node;
    candidates_[i].exposure = bounds_[i].exposure;
    candidates_[i].sightings.clear();
  }
  return size > 0;
}

std::span<Candidate> EdgeSearch::FitShortlist(const WindowLayer& children, Limits limits) {
  const std::span<Candidate> shortlist = std::span(candidates_).first(bounds_.size());
  size_t good = 0;
  for (Candidate& candidate : shortlist) {
    slots_[candidate.node] = 0;
    candidate.Fit(children);
    good += candidate.gain >= limits.least_gain;
  }
  std::ranges::sort(shortlist, Better<Candidate>);
  return shortlist.first(std::min(good, limits.most));
}

}  // namespace beliefnet::noisy_or
