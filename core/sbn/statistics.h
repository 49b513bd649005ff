#ifndef BELIEFNET_CORE_SBN_STATISTICS_H_
#define BELIEFNET_CORE_SBN_STATISTICS_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "core/data/row_batch.h"
#include "core/learner.h"
#include "core/sbn/parameters.h"

namespace beliefnet::sbn {

// The most samples that statistics keep for inner Polya-Gamma iterations.
inline constexpr size_t kMaxKeptSamples = 1 << 15;

// The row of a pair of inputs, `low` <= `high`, in a packed symmetric matrix. The bias is input 0.
constexpr size_t PairIndex(size_t low, size_t high) { return high * (high + 1) / 2 + low; }

// Sums over samples of the causes. While there are no rows the matrices hold stale values, which
// spares a pass over them in every step.
struct SampleSums final : Statistics {
  // For one of Parameters::map.
  struct Map {
    // Of the samples' log-probability.
    Matrix gradient;
    // One row: the sum of each input.
    Matrix inputs;
    // For the Polya-Gamma step: the sum of omega h h^T, with a row for each pair of inputs and a
    // column for each output.
    Matrix curvature;
  };

  // Memory that the E-step reuses from call to call. No part of the value.
  struct Scratch {
    virtual ~Scratch() = default;
  };

  uint64_t rows() const override { return num_rows; }
  double score() const override { return score_sum; }
  void Add(const Statistics& other) override;
  void Clear() override;
  void Save(ByteWriter& out) const override;
  static absl::StatusOr<std::unique_ptr<SampleSums>> Load(const Recipe& recipe,
                                                          const Parameters& parameters,
                                                          ByteReader& in);

  // Gives every matrix the shape that the parameters call for, which may have grown.
  void Conform(const Recipe& recipe, const Parameters& parameters);
  bool Conforms(const Recipe& recipe, const Parameters& parameters) const;
  // Counts more samples, and keeps them if they are all there and not too many.
  void CountSamples(uint64_t count, const RowBatch& kept);

  uint64_t num_rows = 0;
  uint64_t num_samples = 0;
  double score_sum = 0;
  double token_sum = 0;
  // NVIL: of the learning signal less the baseline, and of the square of what is finally used.
  double signal_sum = 0;
  double signal_square_sum = 0;
  std::vector<Map> maps;
  // Every sample, as a row with all causes given, or else none.
  RowBatch samples;
  std::unique_ptr<Scratch> scratch;
};

}  // namespace beliefnet::sbn

#endif  // BELIEFNET_CORE_SBN_STATISTICS_H_
