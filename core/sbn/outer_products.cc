#include "core/sbn/outer_products.h"

#include <algorithm>
#include <numeric>

#include "core/base/cache_lines.h"

namespace beliefnet::sbn {

void OuterProducts::Reset(const Matrix& map, size_t samples, bool with_curvature) {
  rows_ = map.rows();
  samples_ = samples;
  with_curvature_ = with_curvature;
  if (inputs_.size() < samples) inputs_.resize(samples);
  if (residuals_.columns() != map.columns()) residuals_ = omegas_ = Matrix();
  residuals_.Grow(samples, map.columns());
  if (with_curvature) omegas_.Grow(samples, map.columns());
}

void OuterProducts::Claim(size_t first_sample, size_t samples) {
  ClaimAndZero(residuals_.Rows(first_sample, samples));
}

void OuterProducts::SetInputs(size_t sample, SparseVector inputs) {
  inputs_[sample].ids.assign(inputs.ids.begin(), inputs.ids.end());
  inputs_[sample].values.assign(inputs.values,
                                inputs.values + (inputs.values ? inputs.ids.size() : 0));
}

// A counting sort. Each row's entry of `ends_` is first its start, and moves on as it is filled.
void OuterProducts::Index() {
  const std::span inputs(inputs_.data(), samples_);
  // Other threads set most samples, and their lines arrive sooner if all are asked for at once.
  for (const Inputs& input : inputs) {
    Prefetch(std::span(input.ids));
    Prefetch(std::span(input.values));
  }
  ends_.assign(rows_ + 1, 0);
  ends_[1] = samples_;
  bool weighted = false;
  for (const Inputs& input : inputs) {
    for (const uint32_t id : input.ids) ++ends_[id + 2];
    weighted |= !input.values.empty();
  }
  std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
  listed_samples_.resize(ends_.back());
  listed_values_.resize(weighted ? ends_.back() : 0);
  ClaimAndZero(std::span(listed_samples_));
  ClaimAndZero(std::span(listed_values_));
  std::fill_n(listed_values_.begin(), weighted ? samples_ : 0, 1);  // The bias.
  for (uint32_t sample = 0; sample < samples_; ++sample) {
    listed_samples_[ends_[0]++] = sample;
    const Inputs& input = inputs[sample];
    for (size_t k = 0; k < input.ids.size(); ++k) {
      const uint32_t place = ends_[input.ids[k] + 1]++;
      listed_samples_[place] = sample;
      if (weighted) listed_values_[place] = input.values.empty() ? 1 : input.values[k];
    }
  }
}

SparseVector OuterProducts::SamplesOf(size_t row) const {
  const size_t begin = row == 0 ? 0 : ends_[row - 1];
  return {std::span(listed_samples_).subspan(begin, ends_[row] - begin),
          listed_values_.empty() ? nullptr : listed_values_.data() + begin};
}

void OuterProducts::AddTo(const MapTask& task, bool overwrite, SampleSums::Map& sums) const {
  // The first piece takes the biases too.
  for (size_t row = task.piece == 0 ? 0 : 1 + task.first; row < 1 + task.end; ++row) {
    const SparseVector samples = SamplesOf(row);
    kernels::SumRows(residuals_[0], residuals_.stride(), samples,
                     overwrite ? nullptr : sums.gradient[row], sums.gradient[row]);
    if (with_curvature_) AddCurvature(row, overwrite, sums.curvature);
    if (row == 0) continue;
    float& input_sum = sums.inputs[0][row - 1];
    if (overwrite) input_sum = 0;
    input_sum += samples.values ? std::reduce(samples.values, samples.values + samples.ids.size())
                                : samples.ids.size();
  }
}

// The pairs of `row` and each row up to it. They all read the omegas of the samples that have
// `row`, which stay in cache.
void OuterProducts::AddCurvature(size_t row, bool overwrite, Matrix& curvature) const {
  std::vector<uint8_t> has_row(samples_);
  for (const uint32_t sample : SamplesOf(row).ids) has_row[sample] = 1;
  std::vector<uint32_t> both(samples_ + 1);
  for (size_t low = 0; low <= row; ++low) {
    size_t count = 0;
    for (const uint32_t sample : SamplesOf(low).ids) {
      both[count] = sample;
      count += has_row[sample];
    }
    if (count == 0 && !overwrite) continue;
    float* sum = curvature[PairIndex(low, row)];
    kernels::SumRows(omegas_[0], omegas_.stride(), {std::span(both).first(count)},
                     overwrite ? nullptr : sum, sum);
  }
}

}  // namespace beliefnet::sbn
