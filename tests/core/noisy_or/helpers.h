#ifndef BELIEFNET_TESTS_CORE_NOISY_OR_HELPERS_H_
#define BELIEFNET_TESTS_CORE_NOISY_OR_HELPERS_H_

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/base/random.h"
#include "core/noisy_or/family.h"
#include "tests/reference/planted_noisy_or.h"

namespace beliefnet::noisy_or {

inline std::unique_ptr<Learner> Build(const Blueprint& blueprint, RowSpan warm_up,
                                      const Options& options = {}, const WorkContext& work = {}) {
  return MakeFamily(options).value()->Build(blueprint, warm_up, work).value();
}

inline std::unique_ptr<Learner> Import(const Network& network, const Options& options = {}) {
  return Build({.num_features = network.features.size(), .network = network}, RowBatch(), options);
}

// Three layers, with more parents and causes than a vector has lanes.
inline Network SmallHierarchy(uint64_t seed) {
  return reference::PlantedHierarchy({.features = 120, .layers = {24, 6, 2}, .parents = 3}, seed);
}

// The same rows with each cell unobserved by chance.
inline RowBatch WithGaps(RowSpan whole, size_t features, double chance, State unlisted) {
  Random random(2);
  RowBatch rows;
  for (size_t i = 0; i < whole.size(); ++i) {
    std::vector<FeatureId> present;
    std::vector<Evidence> evidence;
    for (FeatureId feature = 0; feature < features; ++feature) {
      if (random.Bernoulli(chance)) {
        evidence.push_back({NodeId::Feature(feature), State::kUnobserved});
      } else if (std::ranges::binary_search(whole[i].features, feature)) {
        present.push_back(feature);
      } else {
        evidence.push_back({NodeId::Feature(feature), State::kAbsent});
      }
    }
    evidence.insert(evidence.end(), whole[i].evidence.begin(), whole[i].evidence.end());
    rows.Add({.features = present, .evidence = evidence, .unlisted = unlisted});
  }
  return rows;
}

template <typename Saved>
std::string Bytes(const Saved& saved) {
  ByteWriter out;
  saved.Save(out);
  return std::move(out).bytes();
}

inline std::optional<double> EdgeValue(const Network& network, CauseId parent, NodeId child) {
  for (const Network::Edge& edge : network.edges) {
    if (edge.parent == parent && edge.child == child) return edge.value;
  }
  return std::nullopt;
}

inline double MeanElbo(const Learner& learner, RowSpan rows) {
  const Scores scores = learner.Snapshot()->Score(rows, std::nullopt, {}, {}).value();
  double sum = 0;
  for (const RowScore& score : scores.rows) sum += score.log_likelihood;
  return sum / rows.size();
}

// One step from all of `rows`. Returns their mean bound before it.
inline double Step(Learner& learner, RowSpan rows, const Schedule& schedule = {}) {
  const std::unique_ptr<Statistics> statistics = learner.NewStatistics();
  learner.Expect(rows, 0, {}, *statistics);
  learner.Maximize(*statistics, schedule, {});
  return statistics->score() / rows.size();
}

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_TESTS_CORE_NOISY_OR_HELPERS_H_
