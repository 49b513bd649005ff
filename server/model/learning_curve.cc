#include "server/model/learning_curve.h"

#include <cmath>

namespace beliefnet::server {

void LearningCurve::AddStep(uint64_t rows, double score_sum) {
  if (!std::isfinite(score_sum)) return;
  if (steps_left_in_point_ == 0) {
    if (rows_.size() == kMaxPoints) {
      for (size_t i = 0; i < kMaxPoints / 2; ++i) {
        rows_[i] = rows_[2 * i] + rows_[2 * i + 1];
        score_sums_[i] = score_sums_[2 * i] + score_sums_[2 * i + 1];
      }
      rows_.resize(kMaxPoints / 2);
      score_sums_.resize(kMaxPoints / 2);
      steps_per_point_ *= 2;
    }
    rows_.push_back(0);
    score_sums_.push_back(0);
    steps_left_in_point_ = steps_per_point_;
  }
  rows_.back() += rows;
  score_sums_.back() += score_sum;
  --steps_left_in_point_;
}

void LearningCurve::CopyTo(v1::Model& model) const {
  uint64_t rows_seen = 0;
  for (size_t i = 0; i < rows_.size(); ++i) {
    v1::CurvePoint& point = *model.add_learning_curve();
    point.set_rows_seen(rows_seen += rows_[i]);
    point.set_score(score_sums_[i] / static_cast<double>(rows_[i]));
  }
}

void LearningCurve::Save(ByteWriter& out) const {
  out.WriteArray(rows_);
  out.WriteArray(score_sums_);
  out.Write(steps_per_point_);
  out.Write(steps_left_in_point_);
}

absl::StatusOr<LearningCurve> LearningCurve::Load(ByteReader& in) {
  LearningCurve curve;
  curve.rows_ = in.ReadArray<uint64_t>();
  curve.score_sums_ = in.ReadArray<double>();
  curve.steps_per_point_ = in.Read<uint64_t>();
  curve.steps_left_in_point_ = in.Read<uint64_t>();
  const size_t points = curve.rows_.size();
  if (!in.Require(points <= kMaxPoints && curve.score_sums_.size() == points &&
                      curve.steps_left_in_point_ < curve.steps_per_point_ &&
                      (points > 0 || curve.steps_left_in_point_ == 0),
                  "the learning curve is invalid")) {
    return in.status();
  }
  return curve;
}

}  // namespace beliefnet::server
