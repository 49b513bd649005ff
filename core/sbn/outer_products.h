#ifndef BELIEFNET_CORE_SBN_OUTER_PRODUCTS_H_
#define BELIEFNET_CORE_SBN_OUTER_PRODUCTS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/sbn/map_tasks.h"
#include "core/sbn/parameters.h"
#include "core/sbn/statistics.h"

namespace beliefnet::sbn {

// The sums that some samples contribute to one map. The gradient is the sum of input * residual^T
// and the curvature that of omega * input * input^T. Inputs are sparse, so once the samples are
// listed by input, each row of either is a sum of the rows of the samples that have that input or
// pair of inputs. Every sum is taken in sample order by one task, whatever the thread count.
class OuterProducts {
 public:
  void Reset(const Matrix& map, size_t samples, bool with_curvature);

  // Different samples may be set at the same time.
  void SetInputs(size_t sample, SparseVector inputs);
  float* residuals(size_t sample) { return residuals_[sample]; }
  // Zeroes these samples' residuals, which makes it quicker to set them.
  void Claim(size_t first_sample, size_t samples);
  float* omegas(size_t sample) { return omegas_[sample]; }

  // Lists the samples by input. Call it after they are all set.
  void Index();

  // Different tasks may run at the same time. With `overwrite`, `sums` is taken to be zero.
  void AddTo(const MapTask& task, bool overwrite, SampleSums::Map& sums) const;

 private:
  struct Inputs {
    std::vector<uint32_t> ids;
    std::vector<float> values;
  };

  // The samples in which the input of a row of the map is not 0. The bias is in all.
  SparseVector SamplesOf(size_t row) const;
  void AddCurvature(size_t row, bool overwrite, Matrix& curvature) const;

  size_t rows_ = 0;

  size_t samples_ = 0;
  bool with_curvature_ = false;
  std::vector<Inputs> inputs_;
  Matrix residuals_;
  Matrix omegas_;

  std::vector<uint32_t> ends_;
  std::vector<uint32_t> listed_samples_;
  std::vector<float> listed_values_;
};

}  // namespace beliefnet::sbn

#endif  // BELIEFNET_CORE_SBN_OUTER_PRODUCTS_H_
