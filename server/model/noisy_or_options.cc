#include <algorithm>
#include <cstdint>
#include <limits>

#include "core/noisy_or/family.h"
#include "server/model/errors.h"
#include "server/model/families.h"

namespace beliefnet::server {
namespace {

int Saturated(uint32_t value) { return std::min<uint32_t>(value, std::numeric_limits<int>::max()); }

}  // namespace

absl::StatusOr<std::unique_ptr<Family>> MakeNoisyOrFamily(const v1::NoisyOrOptions& options) {
  using Proto = v1::NoisyOrOptions;
  if (!Proto::Scope_IsValid(options.scope())) {
    return Invalid("noisy_or.scope is ", static_cast<int>(options.scope()), ", which is unknown");
  }
  if (!Proto::Update_IsValid(options.update())) {
    return Invalid("noisy_or.update is ", static_cast<int>(options.update()), ", which is unknown");
  }
  noisy_or::Options core;
  if (options.scope() == Proto::SCOPE_FULL) core.ascent.scope = noisy_or::Scope::kFull;
  if (options.has_rounds()) core.ascent.rounds = Saturated(options.rounds());
  if (options.has_node_sweeps()) core.ascent.node_sweeps = Saturated(options.node_sweeps());
  if (options.has_share_updates()) core.ascent.share_updates = Saturated(options.share_updates());
  core.may_propagate = options.scope() == Proto::SCOPE_UNSPECIFIED && !options.has_rounds() &&
                       !options.has_node_sweeps() && !options.has_share_updates();
  if (options.update() == Proto::UPDATE_GRADIENT) core.update = noisy_or::Update::kGradient;
  if (options.has_learning_rate()) core.learning_rate = options.learning_rate();
  if (options.has_edge_preconditioner()) core.edge_preconditioner = options.edge_preconditioner();
  if (options.has_learn_structure()) core.learn_structure = options.learn_structure();
  return noisy_or::MakeFamily(core);
}

}  // namespace beliefnet::server
