#ifndef BELIEFNET_CORE_SBN_GRADIENT_STEP_H_
#define BELIEFNET_CORE_SBN_GRADIENT_STEP_H_

#include <cstddef>
#include <vector>

#include "core/base/byte_codec.h"
#include "core/base/work_context.h"
#include "core/kernels/adam_step.h"
#include "core/sbn/flip_tables.h"
#include "core/sbn/map_tasks.h"
#include "core/sbn/parameters.h"
#include "core/sbn/statistics.h"
#include "core/sbn/step_plan.h"

namespace beliefnet::sbn {

// The first-order M-steps: Adam, or plain gradient ascent for the generative network. For the
// features and the recognition network, Adam steps as if each input had its mean subtracted. That
// has the same fixed points, and it stops the weights from all moving together to do the bias's
// job, which is the direction of highest curvature. Between layers of causes it only makes them
// less sparse.
//
// Unless told a strength, it also fits a Gaussian prior to each cause's weights by MacKay's
// evidence rule: precision = (weights that the data determine) / (sum of squared weights). A weight
// counts as determined by c / (c + precision), where the curvature c comes from Adam's second
// moment. So few rows, or a cause with little to do, get a strong prior, and many rows a weak one.
class GradientStep {
 public:
  // Changes the maps whose rate is not 0 and refills their tables. The result is always finite.
  void Take(MStep method, const StepPlan& plan, const SampleSums& sums, const WorkContext& work,
            Parameters& parameters, FlipTables& tables);

  // Forgets the history of one feature's weights.
  void ForgetFeature(const Parameters& parameters, FeatureId feature);

  void Save(ByteWriter& out) const;
  // Fails the reader unless the state suits the parameters.
  static GradientStep Load(const Parameters& parameters, ByteReader& in);

 private:
  // For one of Parameters::map. Matrices grow to its shape when it is stepped.
  struct Moments {
    Matrix first;
    Matrix second;
    // One row.
    Matrix input_means;
    // One row: the logarithm of the precision of each input's fitted prior.
    Matrix log_precisions;
  };

  // One map's part of one step.
  struct Job {
    size_t map = 0;
    kernels::AdamRates rates;
    bool centred = true;
    double noise_per_curvature = 0;
    // The map's pieces, or 0 if it is left alone.
    size_t pieces = 0;
    // A row for each piece.
    Matrix bias_shifts;
  };

  // The new statistics' share of the running means, corrected for their start at zero.
  struct Shares {
    double first = 1;
    double second = 1;
    double prior = 1;
  };

  Shares Advance(const StepPlan& plan);
  void Prepare(MStep method, const StepPlan& plan, Shares shares, const SampleSums& sums,
               const Parameters& parameters, Job& job);
  kernels::AdamRow RowOf(const Job& job, size_t row, const SampleSums& sums,
                         Parameters& parameters);
  static void StepWithFittedPrior(const Job& job, const kernels::AdamRow& row, double share,
                                  float& log_precision);
  void StepWeights(Job& job, const MapTask& task, Shares shares, const SampleSums& sums,
                   Parameters& parameters);
  void StepBiases(const StepPlan& plan, Job& job, const SampleSums& sums, Parameters& parameters);

  std::vector<Moments> moments_;
  // The total weight of the running means, which tends to 1.
  double first_mass_ = 0;
  double second_mass_ = 0;
  // Scratch.
  std::vector<Job> jobs_;
};

}  // namespace beliefnet::sbn

#endif  // BELIEFNET_CORE_SBN_GRADIENT_STEP_H_
