#ifndef BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_JUMPS_H_
#define BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_JUMPS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/base/random.h"
#include "core/noisy_or/diagnosis/chains.h"
#include "core/noisy_or/diagnosis/problem.h"

namespace beliefnet::noisy_or {

// Chooses the nodes of Chains::Jump. One flip at a time cannot trade a rare cause for another,
// since having both or neither is unlikely, nor turn off a cause that holds its children on. So a
// jump flips a cause, perhaps with a rival for one of its findings, perhaps each with the
// descendants that tend to follow it, and then repairs a few of their children, rivals and parents.
//
// The choice never looks at the chains' states, which keeps every jump reversible.
class Jumper {
 public:
  // `plausibility` has, for each node, a rough probability of being on. It may change between
  // jumps. All arguments outlive this object.
  Jumper(const Problem& problem, std::span<const double> plausibility, Chains& chains,
         Random& random)
      : problem_(problem), plausibility_(plausibility), chains_(chains), random_(random) {}

  // `node` is neither present nor barren.
  void JumpFrom(uint32_t node);

 private:
  bool Available(uint32_t node) const;
  void Flip(uint32_t node);
  void Repair(std::optional<uint32_t> node);
  double Appeal(uint32_t edge, uint32_t end) const;
  std::optional<uint32_t> DrawChild(uint32_t node, bool for_repair);
  std::optional<uint32_t> DrawParent(uint32_t node);
  std::optional<uint32_t> DrawRival(uint32_t node);

  const Problem& problem_;
  std::span<const double> plausibility_;
  Chains& chains_;
  Random& random_;
  std::vector<uint32_t> flipped_;
  std::vector<uint32_t> repaired_;
};

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_JUMPS_H_
