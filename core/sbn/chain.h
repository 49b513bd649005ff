#ifndef BELIEFNET_CORE_SBN_CHAIN_H_
#define BELIEFNET_CORE_SBN_CHAIN_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/base/random.h"
#include "core/data/row_batch.h"
#include "core/kernels/gibbs_sweep.h"
#include "core/sbn/flip_tables.h"
#include "core/sbn/observation.h"
#include "core/sbn/parameters.h"

namespace beliefnet::sbn {

// One row with a state of the causes: a Markov chain on its posterior. What a chain does depends on
// its row and its key alone. It is reused from row to row, and then allocates nothing.
class Chain {
 public:
  struct Clamp {
    uint32_t unit = 0;
    bool on = false;
  };

  // Arrays are padded. The features' layer has only the first three.
  struct Layer {
    // Given the layer above. The odds and means are current whenever the chain has been scored or
    // swept; a sweep leaves the logits behind.
    Floats logits;
    Floats odds;
    Floats means;

    // 0 or 1. After a change from outside, call Changed.
    Floats states;
    // The causes that the row gives as evidence.
    std::vector<Clamp> clamps;
    // The recognition network's logits and probabilities given the layer below: see Guess.
    Floats guess_logits;
    Floats guesses;
    // The logits of the independent units from which a tempered sweep anneals.
    Floats base_logits;
    // After a sweep that asks for them: each unit's chance of being on given all others.
    Floats conditionals;

   private:
    friend class Chain;
    std::vector<uint32_t> active;
    size_t num_active = 0;
    // The part of a unit's log-odds that its present children contribute: sum of v_i W_ij.
    Floats pulls;
    // During a sweep, SweepChain::limits. Otherwise scratch.
    Floats limits;
    // The sum of log(1 + e^logit), or for the features -log p(features | causes).
    double partition = 0;
    // The layer above has changed since the logits and the partition were computed.
    bool stale = true;
  };

  struct SweepOptions {
    // The chain's target is base^(1 - heat) * joint^heat.
    float heat = 1;
    bool conditionals = false;
  };

  // Starts on a row with every free cause off. All arguments must outlive the chain's use of them.
  void Reset(const Parameters& parameters, const FlipTables& tables, const Row& row, uint64_t key);

  const Parameters& parameters() const { return *parameters_; }
  const Observation& observation() const { return observation_; }
  Layer& layer(size_t index) { return layers_[index]; }
  const Layer& layer(size_t index) const { return layers_[index]; }
  // The units of a layer of causes that are on; none above the top layer.
  SparseVector Active(size_t index) const;
  // What the recognition network reads from a layer.
  SparseVector Inputs(size_t index) const {
    return index == 0 ? observation_.inputs() : Active(index);
  }

  // Puts the clamps back and notes that the layer's states are new.
  void Changed(size_t index);
  // Draws the free units of a layer independently.
  void Draw(size_t index, const Floats& logits);
  // Sets a layer's guesses from the states below, and returns the sum of log(1 + e^logit).
  double Guess(size_t index);
  // Sets all guesses by passing probabilities, not states, from layer to layer.
  void Recognize();
  // Draws all causes from the recognition network q and returns log q(causes | features).
  double Propose();
  // The log-probability of a layer's free units under independent logits whose sum of
  // log(1 + e^logit) is `partition`.
  double LogChance(size_t index, const Floats& logits, double partition) const;
  // Brings every layer up to date and returns log p(row, causes).
  double LogJoint();
  // Brings one layer's logits, odds and means up to date.
  void Refresh(size_t index);

  // One Gibbs sweep over every free cause of each chain, nearest the features first. The chains are
  // at most a Tile and share their parameters.
  static void Sweep(std::span<Chain> chains, SweepOptions options);

 private:
  void ResizeLayers();
  // All units of a layer of causes, with their guesses as values.
  SparseVector Guesses(size_t index) const;
  double GuessFrom(size_t index, SparseVector inputs);
  double Activate(size_t index, const Floats& logits);
  kernels::SweepChain PrepareSweep(size_t index, SweepOptions options);
  void SweepInLogarithms(size_t index, const kernels::SweepChain& sweep);
  void FinishSweep(size_t index, SweepOptions options);

  const Parameters* parameters_ = nullptr;
  const FlipTables* tables_ = nullptr;
  Observation observation_;
  std::vector<Layer> layers_;
  // 0, 1, 2, ... as far as the widest layer of causes.
  std::vector<uint32_t> all_units_;
  Random random_{0};
  // Sweeps since the features' odds were computed afresh; each adds a little rounding error.
  int drift_ = 0;
  bool has_feature_pulls_ = false;
  // What Guess(1) returns, once it has been computed for this row.
  std::optional<double> feature_guess_partition_;
};

// The chains that sweep together.
using Tile = std::array<Chain, kernels::kSweepChains>;

}  // namespace beliefnet::sbn

#endif  // BELIEFNET_CORE_SBN_CHAIN_H_
