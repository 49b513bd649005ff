#ifndef BELIEFNET_CORE_NOISY_OR_TRAINING_STATE_H_
#define BELIEFNET_CORE_NOISY_OR_TRAINING_STATE_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/byte_codec.h"
#include "core/data/node.h"
#include "core/noisy_or/given_values.h"
#include "core/noisy_or/maximization.h"
#include "core/noisy_or/parameters.h"
#include "core/noisy_or/traces.h"

namespace beliefnet::noisy_or {

// Everything that a learner stores. docs/noisy-or.md gives the layout.
struct TrainingState {
  uint64_t seed = 0;
  Parameters parameters;
  Memory memory;
  GivenValues given;
  // The seed features of the first causes, ascending.
  std::vector<std::vector<FeatureId>> seeds;
  // For each cause, 1 if structure learning must never merge or reuse it.
  std::vector<uint8_t> kept;

  bool learns_structure = false;
  // No sizes were given, so structure learning adds causes and layers as the data asks for them.
  bool adds_causes = false;
  // False near the end of a budget, which leaves time for the weights to settle.
  bool searching = true;
  // The E-step is belief propagation.
  bool propagates = false;
  uint64_t rows_since_review = 0;
  // The traces for the next review of the structure.
  Traces window;
  // For each feature, the first row of the window that means its present token. May be short.
  std::vector<uint32_t> admitted_at;

  CauseId AddCause(uint32_t layer);
  bool IsSeed(CauseId parent, NodeId child) const;

  void Save(ByteWriter& out) const;
  static absl::StatusOr<TrainingState> Load(ByteReader& in);
};

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_TRAINING_STATE_H_
