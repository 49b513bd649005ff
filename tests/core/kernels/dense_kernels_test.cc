// Every instruction set that this machine has, against plain arithmetic in double precision.

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cmath>
#include <numeric>
#include <vector>

#include "core/base/random.h"
#include "core/kernels/activations.h"
#include "core/kernels/adam_step.h"
#include "core/kernels/gibbs_sweep.h"
#include "core/kernels/matrix.h"
#include "core/kernels/row_sums.h"

namespace beliefnet::kernels {
namespace {

double Sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double Softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }

class DenseKernelsTest : public testing::TestWithParam<int64_t> {
 protected:
  DenseKernelsTest() { hwy::SetSupportedTargetsForTest(GetParam()); }
  ~DenseKernelsTest() override { hwy::SetSupportedTargetsForTest(0); }

  Matrix Normal(size_t rows, size_t columns, double scale, double mean = 0) {
    Matrix matrix(rows, columns);
    for (size_t row = 0; row < rows; ++row) {
      for (size_t i = 0; i < columns; ++i) matrix[row][i] = mean + scale * random_.Normal();
    }
    return matrix;
  }

  Random random_{7};
};

TEST_P(DenseKernelsTest, SumsRowsOfEveryWidth) {
  const std::vector<uint32_t> ids = {4, 0, 2, 2};
  const std::vector<float> values = {0.5, -2, 1, 3};
  for (size_t columns = 1; columns < 500; columns += 15) {
    const Matrix matrix = Normal(5, columns, 1);
    Matrix out(2, columns);
    SumRows(matrix[0], matrix.stride(), {ids, values.data()}, matrix[1], out[0]);
    SumRows(matrix[0], matrix.stride(), {ids}, nullptr, out[1]);
    for (size_t i = 0; i < columns; ++i) {
      ASSERT_NEAR(out[0][i],
                  matrix[1][i] + 0.5 * matrix[4][i] - 2.0 * matrix[0][i] + 4.0 * matrix[2][i],
                  1e-5);
      ASSERT_NEAR(out[1][i], matrix[4][i] + matrix[0][i] + 2.0 * matrix[2][i], 1e-5);
    }
  }
}

TEST_P(DenseKernelsTest, DenseProductsHaveTheBitsOfSingleOnes) {
  const std::vector<uint32_t> ids = {0, 1, 2, 3, 4};
  for (size_t count = 1; count <= 9; ++count) {
    const Matrix matrix = Normal(6, 14 * count, 1);
    const Matrix values = Normal(count, ids.size(), 1);
    Matrix together(count, matrix.columns());
    Matrix alone = together;
    std::vector<const float*> vectors;
    std::vector<float*> outs;
    for (size_t k = 0; k < count; ++k) {
      SumRows(matrix[0], matrix.stride(), {ids, values[k]}, matrix[5], alone[k]);
      vectors.push_back(values[k]);
      outs.push_back(together[k]);
    }
    SumAllRows(matrix[0], matrix.stride(), ids.size(), vectors, matrix[5], outs.data());
    EXPECT_TRUE(std::ranges::equal(together.values(), alone.values())) << count;
  }
}

TEST_P(DenseKernelsTest, ActivationsMatchTheirDefinitionsAtAnyLogit) {
  constexpr size_t kSize = 2080;
  Matrix logits = Normal(1, kSize, 6);
  std::ranges::copy(std::vector<float>{0, 1e-6, -79, -500, kLeftOut, 79, 500}, logits[0]);
  Matrix out(4, kSize);
  const double partition = Logistic(logits[0], kSize, out[0], out[1]);
  const double normaliser = Softmax(logits[0] + 16, kSize - 16, out[2] + 16);
  PolyaGammaMeans(logits[0], kSize, out[3]);
  double expected_partition = 0;
  double exponentials = 0;
  for (size_t i = 0; i < kSize; ++i) {
    const double x = logits[0][i];
    expected_partition += Softplus(x);
    ASSERT_NEAR(out[1][i], Sigmoid(x), 1e-5 * Sigmoid(x) + 1e-37) << x;
    ASSERT_NEAR(out[3][i], x == 0 ? 0.25 : std::tanh(x / 2) / (2 * x), 1e-6) << x;
    if (i < 16) continue;
    exponentials += std::exp(x);
    ASSERT_NEAR(out[0][i] / std::exp(x), 1, 1e-5);
    ASSERT_NEAR(out[2][i] / std::exp(x - normaliser), 1, 1e-4);
  }
  EXPECT_NEAR(partition, expected_partition, 0.01);
  EXPECT_NEAR(normaliser, std::log(exponentials), 1e-4);
  EXPECT_EQ(out[1][4], 0);
}

TEST_P(DenseKernelsTest, NoiseIsLogisticAndIndependent) {
  constexpr size_t kSize = 1 << 15;
  Matrix noise(2, kSize);
  LogisticNoise(StreamKey(1), kSize, noise[0]);
  LogisticNoise(StreamKey(2), kSize, noise[1]);
  for (const float logit : {-4, -1, 0, 2}) {
    const double below =
        std::count_if(noise[0], noise[0] + kSize, [&](float x) { return x < logit; });
    EXPECT_NEAR(below / kSize, Sigmoid(logit), 0.01);
  }
  // The variance is 3.3.
  EXPECT_NEAR(std::inner_product(noise[0], noise[0] + kSize, noise[1], 0.0) / kSize, 0, 0.07);
  EXPECT_NEAR(std::inner_product(noise[0] + 1, noise[0] + kSize, noise[0], 0.0) / kSize, 0, 0.07);
}

TEST_P(DenseKernelsTest, AdamFollowsItsFormula) {
  const AdamRates rates = {.gradient_scale = 0.5,
                           .first_keep = 0.8,
                           .second_keep = 0.9,
                           .second_gain = 0.1,
                           .root_scale = 3,
                           .damping = 0.2,
                           .laplace = 0.3,
                           .gaussian = 0.7,
                           .limit = 1};
  enum { kWeights, kFirst, kSecond, kGradient, kTrainable, kBiasGradient, kShift, kRows };
  constexpr size_t kSize = 208;
  Matrix old = Normal(kRows, kSize, 1);
  for (size_t i = 0; i < kSize; ++i) old[kSecond][i] *= old[kSecond][i];
  Matrix now = old;
  const AdamRow row = {kSize,        now[kWeights],      now[kFirst],
                       now[kSecond], now[kGradient],     now[kTrainable],
                       0.25,         now[kBiasGradient], now[kShift]};
  AdamStep(rates, row);
  double squares = 0;
  double determined = 0;
  for (size_t i = 0; i < kSize; ++i) {
    const double g = 0.5 * (old[kGradient][i] - 0.25 * old[kBiasGradient][i]);
    const double m = 0.8 * old[kFirst][i] + 0.2 * g;
    const double v = 0.9 * old[kSecond][i] + 0.1 * g * g;
    const double d = 3 * std::sqrt(v) + 0.2;
    const double pull = d * old[kWeights][i] + m;
    const double limit = std::max(1.F, std::abs(old[kWeights][i]));
    double w =
        std::copysign(std::min(std::max(std::abs(pull) - 0.3, 0.0) / (d + 0.7), limit), pull);
    if (old[kTrainable][i] > 0) {
      squares += w * w;
      determined += v / (v + 0.5);
    } else {
      w = old[kWeights][i];
    }
    ASSERT_NEAR(now[kFirst][i], m, 1e-5);
    ASSERT_NEAR(now[kSecond][i], v, 1e-5);
    ASSERT_NEAR(now[kWeights][i], w, 1e-5);
    ASSERT_NEAR(now[kShift][i], old[kShift][i] + 0.25 * (w - old[kWeights][i]), 1e-5);
  }
  EXPECT_NEAR(MeasureWeights(row, 0.5).squares, squares, 1e-3);
  EXPECT_NEAR(MeasureWeights(row, 0.5).determined, determined, 1e-3);
}

struct SweepCase {
  bool softmax = false;
  bool heavy = false;
  size_t children = 0;
  double weight_scale = 0;
  double weight_mean = 0;
};

// A chain that sweeps by the definition of the cost, with the arrays that the kernel sweeps.
class CheckedChain {
 public:
  CheckedChain(const SweepCase& shape, const Matrix& weights, bool with_costs, Random& random)
      : shape_(shape),
        weights_(weights),
        parents_(3, weights.rows()),
        children_(4, shape.children),
        extras_(kMaxLanes),
        heavy_(kMaxLanes),
        trials_(shape.children, shape.heavy ? 0.4 : 1) {
    std::fill_n(children_[0], children_.stride(), kLeftOut);
    for (size_t i = 0; i < shape.children; ++i) {
      logits_.push_back(children_[0][i] = 2 * random.Normal() - 1);
    }
    Activate(children_[1], children_[2]);
    for (size_t k = 0; shape.heavy && k < 5; ++k)
      trials_[heavy_[k] = 3 * k + 1] += extras_[k] = 1 + k;
    for (size_t j = 0; j < weights.rows(); ++j) parents_[0][j] = random.Bernoulli(0.5);
    SweepByDefinition(random);
    sweep = {parents_[0],  parents_[1],  with_costs ? parents_[2] : nullptr,
             children_[2], children_[1], shape.softmax ? kTokens : shape.heavy ? 0.4F : 1};
    if (shape.heavy) sweep.heavy_children = heavy_;
    sweep.extra_scales = extras_.data();
  }

  void Check() {
    for (size_t j = 0; j < states_.size(); ++j) {
      ASSERT_EQ(sweep.states[j], states_[j]) << j;
      if (sweep.signed_costs == nullptr || sweep.limits[j] == kSkipFlip) continue;
      ASSERT_NEAR(sweep.signed_costs[j], costs_[j], 0.01 + 1e-4 * std::abs(costs_[j])) << j;
    }
    std::ranges::copy(logits_, children_[0]);
    Activate(children_[1], children_[3]);
    for (size_t i = 0; i < shape_.children; ++i) ASSERT_NEAR(sweep.means[i], children_[3][i], 1e-3);
  }

  SweepChain sweep;

 private:
  static constexpr float kTokens = 7;

  void Activate(float* odds, float* means) {
    shape_.softmax ? Softmax(children_[0], children_.stride(), means)
                   : Logistic(children_[0], children_.stride(), odds, means);
  }

  double Partition(const std::vector<double>& logits) const {
    double sum = 0;
    for (size_t i = 0; i < logits.size(); ++i) {
      sum += shape_.softmax ? std::exp(logits[i]) : trials_[i] * Softplus(logits[i]);
    }
    return shape_.softmax ? kTokens * std::log(sum) : sum;
  }

  // Sets each limit just above or below the true cost, so that a small error changes the outcome.
  void SweepByDefinition(Random& random) {
    for (size_t j = 0; j < weights_.rows(); ++j) {
      const double sign = 1 - 2 * parents_[0][j];
      std::vector<double> flipped = logits_;
      for (size_t i = 0; i < flipped.size(); ++i) flipped[i] += sign * weights_[j][i];
      const double cost = Partition(flipped) - Partition(logits_);
      const double margin = 0.02 + 2e-4 * std::abs(cost);
      parents_[1][j] = j % 5 == 4 ? kSkipFlip : cost + (random.Bernoulli(0.5) ? margin : -margin);
      const bool flips = cost < parents_[1][j];
      if (flips) logits_ = flipped;
      states_.push_back(parents_[0][j] + (flips ? sign : 0));
      costs_.push_back(sign * cost);
    }
  }

  SweepCase shape_;
  const Matrix& weights_;
  Matrix parents_;   // States, limits and costs.
  Matrix children_;  // Logits, odds, means and the means expected.
  Floats extras_;
  AlignedVector<int32_t> heavy_;
  std::vector<double> trials_;
  std::vector<double> logits_;
  std::vector<double> states_;
  std::vector<double> costs_;
};

TEST_P(DenseKernelsTest, SweepsDecideAsTheDefinitionDoes) {
  // In the last case the products leave the range of a float, upwards and downwards.
  for (const SweepCase& shape : {SweepCase{false, false, 3, 2}, SweepCase{false, false, 150, 1.5},
                                 SweepCase{false, true, 70, 1}, SweepCase{true, false, 150, 1},
                                 SweepCase{false, false, 1500, 0.5, 5}}) {
    SCOPED_TRACE(shape.children);
    const Matrix weights = Normal(12, shape.children, shape.weight_scale, shape.weight_mean);
    Matrix turn_on(12, shape.children);
    Matrix turn_off(12, shape.children);
    WeightSummary summary;
    for (size_t j = 0; j < weights.rows(); ++j) {
      FillFlipFactors(weights[j], weights.stride(), turn_on[j], turn_off[j], summary);
    }
    EXPECT_EQ(summary.non_zero, 12 * shape.children);
    EXPECT_EQ(summary.largest_magnitude,
              std::max(std::ranges::max(weights.values()), -std::ranges::min(weights.values())));

    std::vector<CheckedChain> chains;
    std::vector<SweepChain> sweeps;
    chains.reserve(kSweepChains);
    for (size_t c = 0; c < kSweepChains; ++c) {
      sweeps.push_back(chains.emplace_back(shape, weights, c % 2 == 0, random_).sweep);
    }
    (shape.softmax ? SweepSoftmax : SweepLogistic)(turn_on, turn_off, sweeps);
    for (CheckedChain& chain : chains) chain.Check();
  }
}

INSTANTIATE_TEST_SUITE_P(EveryTarget, DenseKernelsTest,
                         testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& info) { return hwy::TargetName(info.param); });

}  // namespace
}  // namespace beliefnet::kernels
