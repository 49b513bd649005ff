#ifndef BELIEFNET_CORE_NOISY_OR_STRUCTURE_NURSERY_H_
#define BELIEFNET_CORE_NOISY_OR_STRUCTURE_NURSERY_H_

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/base/work_context.h"
#include "core/noisy_or/graph.h"
#include "core/noisy_or/likeness.h"
#include "core/noisy_or/structure/births.h"
#include "core/noisy_or/structure/pruning.h"
#include "core/noisy_or/structure/splits.h"
#include "core/noisy_or/structure/window.h"
#include "core/noisy_or/training_state.h"

namespace beliefnet::noisy_or {

// The most causes in each layer that a model with no given sizes takes as a matter of course. It
// may take as many again that are worth more than some it has, and more still that are plain.
std::vector<size_t> UsualLayerSizes(size_t num_features, double distinct_rows = HUGE_VAL);

// Gives one layer its new causes in one review. Each takes the place of a dead cause, or a new id
// if the model may grow. Failing both, it replaces the weakest cause if it is worth much more.
class Nursery {
 public:
  // `graph` is the state's from before any layer got new causes. All outlive this object.
  Nursery(uint32_t layer, double distinct_rows, const Graph& graph, const Appraisal& appraisal,
          Window& window, TrainingState& state);

  // Splits causes that stand for two things, and then adds causes for what is unexplained.
  void AddCauses(const WorkContext& work);

 private:
  size_t live() const { return size_ - dead_.size(); }
  // Whether a plain cause gets a place even if there is no room.
  bool MayGrow() const { return live() < most_by_evidence_; }

  // `most` bounds the review's new causes. Returns how many came from splits.
  size_t AddSplits(size_t most, uint64_t key, const WorkContext& work);
  void AddBirths(size_t most, uint64_t key, const WorkContext& work);
  void Apply(const Split& split);
  bool Accept(const Newborn& newborn);
  bool IsDuplicate(const Newborn& newborn);
  double Worth(const Newborn& newborn) const;
  std::optional<CauseId> Place(const Newborn& newborn);
  void SetMass(CauseId cause, float frequency);

  const uint32_t layer_;
  const Graph& graph_;
  const Appraisal& appraisal_;
  Window& window_;
  WindowLayer& children_;
  TrainingState& state_;
  DuplicateFinder duplicates_;
  std::vector<CauseId> dead_;     // Lowest id last.
  std::vector<CauseId> weakest_;  // Live causes that may be split or replaced, weakest last.
  size_t room_ = 0;               // Causes that may be born unchallenged.
  size_t size_ = 0;               // With the dead.
  // The sizes up to which a cause that wins a challenge, or a plain one, replaces no other.
  size_t most_by_challenge_ = 0;
  size_t most_by_evidence_ = 0;
};

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_STRUCTURE_NURSERY_H_
