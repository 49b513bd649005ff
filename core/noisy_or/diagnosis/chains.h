#ifndef BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_CHAINS_H_
#define BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_CHAINS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/noisy_or/diagnosis/problem.h"

namespace beliefnet::noisy_or {

// Sixteen independent Markov chains over the states of a problem, one in each vector lane. They
// are offered the same moves and decide with random numbers of their own.
//
// Each node's input is kept as an integer, so that adding and removing weights leaves no residue
// and an input of zero is exactly zero. An impossible state has a finite but enormous penalty.
class Chains {
 public:
  static constexpr size_t kCount = 16;
  using Mask = uint16_t;  // A bit for each chain.
  using Values = std::array<float, kCount>;

  Chains(const Problem& problem, uint64_t key);

  // A barren node has no evidence at or below it. The other nodes ignore it, which sums it out.
  bool barren(uint32_t node) const { return data_.sites[node].barren; }

  // Turns on each node in the chains of its mask, and off in the others. Present nodes are on.
  void Start(std::span<const Mask> states);
  Mask StateOf(uint32_t node) const;

  // Updates each of `nodes` in turn, none of them present, and adds its probability of being on
  // given the rest to its tally. That has the state's mean and less variance. A barren node is
  // drawn from its parents, so it must come after them.
  void Sweep(std::span<const uint32_t> nodes);
  // Returns the node's tally and clears it.
  Values TakeTally(uint32_t node);

  // A Metropolis-Hastings move across a valley, whose reverse is the same recipe. Its nodes are
  // distinct, and neither present nor barren.
  struct Jump {
    enum class Reach : uint8_t {
      // Each follower in turn answers with a Gibbs update.
      kNeighbours,
      // The followers are children of the roots, in the problem's order. What only the roots that
      // go off had turned on goes off too, and then the edges of the roots that come on are drawn
      // afresh. If the children share nothing below, this amounts to summing them out.
      kChildren,
      // The same for descendants. What lies below a follower is about to change, so `optimism`
      // stands for the log-odds that it will add.
      kDescendants,
    };

    std::vector<uint32_t> roots;  // These flip.
    std::vector<uint32_t> followers;
    Reach reach = Reach::kNeighbours;
    float optimism = 0;
  };
  // Returns the number of chains that accept.
  size_t Attempt(const Jump& jump);

  // Updates `nodes` under P^beta * q^(1 - beta), where q is independent with the given log-odds
  // for each node of the problem. With beta = 0 it draws from q. Returns log P - log q of the new
  // states, but for the problem's scale and q's normaliser.
  Values Anneal(std::span<const uint32_t> nodes, float beta, std::span<const float> log_odds);

  // Grows by about one for each edge that is evaluated: a clock that is the same on every machine.
  uint64_t work() const { return data_.work; }

  // The rest is shared with the vector code.
  struct Site {
    float leak = 0;  // An infinite one is the penalty.
    float unit = 0;  // The weight of one unit of input.
    float cost = 0;
    bool present = false;
    bool barren = false;
    // Ranges of `links`: to present children, to other children, to barren children, and from the
    // parents whose weights are too large for the integer input.
    uint32_t to_present = 0;
    uint32_t to_free = 0;
    uint32_t to_barren = 0;
    uint32_t from_strong = 0;
    uint32_t end = 0;
  };
  struct Link {
    uint32_t node = 0;
    int32_t units = 0;
    float weight = 0;  // From a strong parent, only what `units` leaves out.
  };
  struct alignas(64) Lanes {
    std::array<int32_t, kCount> input = {};
    Values log_on = {};  // LogOn of the input, in the chains where the node is on.
    Values on = {};      // 0 or 1.
    Values tally = {};
  };
  struct alignas(64) Memo {
    std::array<int32_t, kCount> input = {};  // When the present half of a cascade began.
    std::array<Values, 2> flips = {};        // 1 where the node flips, in each half.
  };
  struct Data {
    std::vector<Site> sites;
    std::vector<Link> links;
    std::vector<Lanes> lanes;
    std::vector<float> scratch;  // A vector for each child of the node in hand.
    std::vector<Memo> memos;     // For each root and then each follower of the jump in hand.
    std::array<uint32_t, kCount> counters = {};
    float penalty = 0;
    uint64_t work = 0;
  };

 private:
  void AddLinks(const Problem& problem, uint32_t node);

  Data data_;
};

using PerChain = std::array<double, Chains::kCount>;

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_CHAINS_H_
