#ifndef BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_PLAN_H_
#define BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_PLAN_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "core/noisy_or/diagnosis/problem.h"

namespace beliefnet::noisy_or {

// An order in which to sum out a problem with one table, which has a bit for each open node. Until
// a node is settled its bit says whether one of its edges has fired; from then on, whether it is
// on. An edge is one step whatever its child's other parents, so 500 parents cost 500 steps.
//
// Keeping the causes open and passing the findings through is enumeration. Keeping the findings
// open and passing the causes through is Quickscore's sum over subsets, but with no subtraction to
// cancel. The planner mixes the two, at any depth, to keep the table small.
struct Plan {
  enum class Action : uint8_t {
    kOpen,    // Adds a highest bit, which is 0.
    kFire,    // Applies an edge from a settled parent to an unsettled child.
    kSettle,  // Applies the leak, the cost and the evidence of a node whose edges are all in.
    kClose,   // Sums out a node whose edges are all out. Higher bits move down.
  };
  struct Step {
    Action action = Action::kOpen;
    uint8_t width = 0;       // The number of bits before the step.
    uint8_t bit = 0;         // Of the node, or of the edge's child.
    uint8_t parent_bit = 0;  // kFire only.
    uint32_t subject = 0;    // The node or the edge.
  };

  // The table has no bits between independent parts of the problem.
  std::vector<Step> steps;
  // The sum of the table's size over the steps. Time and memory are proportional to it.
  uint64_t work = 0;
};

// The cheapest of a few greedy plans, or nothing if each needs more than `max_work`.
std::optional<Plan> MakePlan(const Problem& problem, uint64_t max_work);

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_PLAN_H_
