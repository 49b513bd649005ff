#ifndef BELIEFNET_CORE_KERNELS_ADAM_STEP_H_
#define BELIEFNET_CORE_KERNELS_ADAM_STEP_H_

// One step of Adam on one row of weights, with the prior applied as a proximal step, so that fixed
// points are MAP estimates and a Laplace prior gives exact zeros:
//
//   g = gradient_scale * (gradient - input_mean * bias_gradient)
//   m = first_keep * m + (1 - first_keep) * g
//   v = second_keep * v + second_gain * g^2
//   d = root_scale * sqrt(v) + damping
//   w = shrink_towards_zero(d * w + m, laplace) / (d + gaussian)

#include <cstddef>

namespace beliefnet::kernels {

struct AdamRates {
  float gradient_scale = 1;
  float first_keep = 0;
  float second_keep = 0;
  float second_gain = 0;
  float root_scale = 0;
  float damping = 1;

  float laplace = 0;
  float gaussian = 0;
  // A step takes no weight past this magnitude, nor further if it is past it already.
  float limit = 0;
};

// Arrays are aligned and `size` is padded (see matrix.h).
struct AdamRow {
  size_t size = 0;
  float* weights = nullptr;
  float* first = nullptr;
  float* second = nullptr;
  const float* gradient = nullptr;
  // Unless null, only the weights for which this is positive change.
  const float* trainable = nullptr;

  // The step is taken as if the row's input had `input_mean` subtracted. `bias_shift` gains
  // input_mean times each weight's change, which the caller takes off the biases.
  float input_mean = 0;
  const float* bias_gradient = nullptr;
  float* bias_shift = nullptr;
};

void AdamStep(const AdamRates& rates, const AdamRow& row);

// What one row of weights says about the prior that it should have.
struct WeightEvidence {
  // The sum of w^2.
  float squares = 0;
  // The sum of v / (v + threshold): how many of the weights the data determine.
  float determined = 0;
};

// Over the row's trainable weights. `threshold` is above 0.
WeightEvidence MeasureWeights(const AdamRow& row, float threshold);

}  // namespace beliefnet::kernels

#endif  // BELIEFNET_CORE_KERNELS_ADAM_STEP_H_
