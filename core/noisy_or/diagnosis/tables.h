#ifndef BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_TABLES_H_
#define BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_TABLES_H_

#include <cstddef>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "core/data/row_batch.h"
#include "core/noisy_or/diagnosis/background.h"
#include "core/noisy_or/diagnosis/prediction.h"
#include "core/noisy_or/diagnosis/simulation.h"
#include "core/noisy_or/graph.h"
#include "core/noisy_or/mean_field.h"
#include "core/noisy_or/parameters.h"

namespace beliefnet::noisy_or {

// A value that is built when it is first wanted. Thread-safe.
template <typename T>
class Lazy {
 public:
  template <typename Build>
  const T& Get(Build build) const {
    std::call_once(once_, [&] { value_.emplace(build()); });
    return *value_;
  }

 private:
  mutable std::once_flag once_;
  mutable std::optional<T> value_;
};

// What all rows share about one graph. Most versions of a model in training are never asked, so
// each part waits for its first use. Thread-safe.
class Tables {
 public:
  // The most causes that a row may visit although its evidence does not lead to them.
  static constexpr size_t kLarge = 2000;

  // Both arguments outlive this object.
  Tables(const Graph& graph, const MeanField& mean_field)
      : graph_(graph), mean_field_(mean_field) {}

  const Graph& graph() const { return graph_; }
  const MeanField& mean_field() const { return mean_field_; }
  bool large() const { return graph_.num_causes() > kLarge; }

  const Background& background(State unlisted) const {
    return (unlisted == State::kAbsent ? all_absent_ : none_observed_).Get([&] {
      return Background(graph_, unlisted);
    });
  }
  const Predictor& predictor() const {
    return predictor_.Get([&] { return Predictor(graph_); });
  }
  const Simulator& simulator() const {
    return simulator_.Get([&] { return Simulator(graph_); });
  }

  // The causes with an edge to or from another cause. Each of the others is independent of
  // everything unless a row lists one of its features, and the background is exact for it.
  std::span<const CauseId> linked_causes() const {
    return linked_causes_.Get([&] {
      std::vector<CauseId> linked;
      for (const CauseId cause : graph_.order()) {
        if (graph_.layer(cause) > 1 || !graph_.parents(cause).empty()) linked.push_back(cause);
      }
      return linked;
    });
  }

  // Whether mean field works on the graph's own weights. Where it has to move a 0 or a 1 into its
  // range, it bounds the likelihood of a slightly different graph, which may be far higher.
  bool elbo_is_bound() const {
    return elbo_is_bound_.Get([&] {
      for (uint32_t node = 0; node < graph_.num_nodes(); ++node) {
        if (graph_.leak(node) < kMinWeight || graph_.leak(node) > kMaxWeight) return false;
        for (const Graph::Link& parent : graph_.parents(node)) {
          if (parent.weight < kMinWeight || parent.weight > kMaxWeight) return false;
        }
      }
      return true;
    });
  }

 private:
  const Graph& graph_;
  const MeanField& mean_field_;
  Lazy<Background> all_absent_;
  Lazy<Background> none_observed_;
  Lazy<bool> elbo_is_bound_;
  Lazy<Predictor> predictor_;
  Lazy<Simulator> simulator_;
  Lazy<std::vector<CauseId>> linked_causes_;
};

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_TABLES_H_
