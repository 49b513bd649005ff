#ifndef BELIEFNET_CORE_SBN_BELIEFS_H_
#define BELIEFNET_CORE_SBN_BELIEFS_H_

// The three ways to a row's posterior: enumeration, Gibbs sampling and one recognition pass.

#include <cstddef>
#include <span>
#include <vector>

#include "core/base/work_context.h"
#include "core/data/row_batch.h"
#include "core/sbn/chain.h"

namespace beliefnet::sbn {

struct Beliefs {
  // Each cause's chance of being on, by id.
  std::vector<float> causes;
  // If asked for: the posterior mean of what Predict gives. Padded.
  Floats features;
  // Sampling only: the largest standard error of `causes`, from the spread of the chains.
  float standard_error = 0;
  // Enumeration only: log P(row).
  double log_evidence = 0;
};

// Scratch space and the model, for one thread. Every method stops early, with a result of no
// meaning, once `work` is cancelled.
class Reasoner {
 public:
  Reasoner(const Parameters& parameters, const FlipTables& tables, const WorkContext& work)
      : parameters_(parameters), tables_(tables), work_(work) {}

  // Starts `copies` chains on each of `rows`, which must fit a Tile, and returns them row by row.
  std::span<Chain> Start(std::span<const Row> rows, size_t copies);

  Beliefs Enumerate(const Row& row, bool predict);
  // Passes probabilities, not samples, from layer to layer. `rows` must fit a Tile.
  std::vector<Beliefs> Recognize(std::span<const Row> rows, bool predict);
  // Averages about `samples` sweeps of each row, shared among several chains. Each sweep gives
  // every cause's conditional probability, which varies less than its state.
  std::vector<Beliefs> Sample(std::span<const Row> rows, int samples, bool predict);

 private:
  Beliefs NoBeliefs(bool predict) const;
  // Adds `weight` times the prediction from a chain that has just been scored or swept.
  void AddPrediction(const Chain& chain, float weight, Beliefs& beliefs);
  void SampleTile(std::span<const Row> rows, size_t copies, int sweeps, std::span<Beliefs> beliefs);

  const Parameters& parameters_;
  const FlipTables& tables_;
  const WorkContext& work_;
  Tile tile_;
  Floats prediction_;
};

// The causes that a row does not give.
size_t FreeCauses(const Parameters& parameters, const Row& row);

}  // namespace beliefnet::sbn

#endif  // BELIEFNET_CORE_SBN_BELIEFS_H_
