#ifndef BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_JUMPS_H_
#define BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_JUMPS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/base/random.h"
#include "core/noisy_or/diagnosis/chains.h"
#include "core/noisy_or/diagnosis/problem.h"

namespace beliefnet::noisy_or {

// Invents jumps for the chains, and keeps those that work. One flip at a time cannot trade a rare
// cause for another, since having both or neither is unlikely, nor turn off a cause that holds its
// children on. So a jump flips a cause, often with rivals for its findings, and lets either a few
// neighbours, its children or its descendants follow.
//
// Between calls of Learn the choice of a jump ignores the chains' states, which keeps it
// reversible.
class Jumper {
 public:
  // `plausibility` has, for each node, a rough probability of being on. It may change with Learn.
  // All arguments outlive this object.
  Jumper(const Problem& problem, std::span<const double> plausibility, Chains& chains,
         Random& random)
      : problem_(problem),
        plausibility_(plausibility),
        chains_(chains),
        random_(random),
        repertoires_(problem.size()) {}

  // `node` is neither present nor barren.
  void JumpFrom(uint32_t node);

  // Makes the jumps that chains have accepted more likely to be tried again.
  void Learn();

 private:
  struct Record {
    Chains::Jump jump;
    double accepted = 0;
    double work = 0;
    double odds = 0;  // As of the last Learn.
  };
  struct Repertoire {
    std::vector<Record> proven;
    std::vector<Record> promising;
  };

  void Try(Record& record);
  void Invent(uint32_t node);
  void AddNeighbours();
  void AddChildren();
  bool AddDescendants();
  bool Available(uint32_t node) const;
  double Appeal(uint32_t edge, uint32_t end) const;
  std::optional<uint32_t> DrawChild(uint32_t node);
  std::optional<uint32_t> DrawParent(uint32_t node);
  std::optional<uint32_t> DrawRival(uint32_t node);

  const Problem& problem_;
  std::span<const double> plausibility_;
  Chains& chains_;
  Random& random_;
  std::vector<Repertoire> repertoires_;  // For each node, jumps that flip it.
  Record fresh_;
};

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_JUMPS_H_
