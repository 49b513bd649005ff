#ifndef BELIEFNET_TESTS_CORE_NOISY_OR_HELPERS_H_
#define BELIEFNET_TESTS_CORE_NOISY_OR_HELPERS_H_

#include <memory>
#include <optional>
#include <string>
#include <utility>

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
