#ifndef BELIEFNET_SERVER_MODEL_LEARNING_CURVE_H_
#define BELIEFNET_SERVER_MODEL_LEARNING_CURVE_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "beliefnet/v1/model.pb.h"
#include "core/base/byte_codec.h"

namespace beliefnet::server {

// The training score over a model's whole life in bounded space: when the points run out,
// neighbours merge and later points cover twice the steps.
class LearningCurve {
 public:
  void AddStep(uint64_t rows, double score_sum);
  void CopyTo(v1::Model& model) const;

  void Save(ByteWriter& out) const;
  static absl::StatusOr<LearningCurve> Load(ByteReader& in);

 private:
  static constexpr size_t kMaxPoints = 512;

  std::vector<uint64_t> rows_;
  std::vector<double> score_sums_;
  uint64_t steps_per_point_ = 1;
  uint64_t steps_left_in_point_ = 0;
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_MODEL_LEARNING_CURVE_H_
