#include "core/sbn/gradient_step.h"

#include <algorithm>
#include <cmath>

#include "core/base/cache_lines.h"
#include "core/kernels/denormals.h"
#include "core/kernels/gibbs_sweep.h"
#include "core/sbn/matrix_codec.h"

namespace beliefnet::sbn {
namespace {

// How much of the mean square gradient survives a full step.
constexpr double kSecondKeep = 0.99;
// Gradients well below this, for one row, take less than a full step.
constexpr double kDamping = 1e-4;
// A fitted prior's precision: its bounds, the imagined weights of size 1 that steady it, and how
// far it moves towards its target in a full step.
constexpr double kLeastPrecision = 0.1;
constexpr double kMostPrecision = 30;
constexpr double kImaginedWeights = 2;
constexpr double kPriorPace = 0.02;

// Below this a step changes nothing in single precision.
constexpr double kLeastRate = 1e-12;

bool HasLockedBias(const Matrix& roles) {
  return !roles.empty() &&
         std::find(roles[0], roles[0] + roles.columns(), kLocked) != roles[0] + roles.columns();
}

}  // namespace

GradientStep::Shares GradientStep::Advance(const StepPlan& plan) {
  const double first = plan.full_batch ? 1 : 1 - std::pow(plan.momentum, plan.weight);
  const double second = 1 - std::pow(kSecondKeep, plan.weight);
  first_mass_ += first * (1 - first_mass_);
  second_mass_ += second * (1 - second_mass_);
  return {first / first_mass_, second / second_mass_, kPriorPace * plan.weight};
}

void GradientStep::Prepare(MStep method, const StepPlan& plan, Shares shares,
                           const SampleSums& sums, const Parameters& parameters, Job& job) {
  const bool generative = job.map <= parameters.depth();
  const double rate = plan.weight * (generative ? plan.generative_rate : plan.recognition_rate);
  job.pieces = 0;
  if (rate < kLeastRate) return;

  const Matrix& map = parameters.map(job.map);
  const size_t inputs = map.rows() - 1;
  Moments& moments = moments_[job.map];
  moments.first.Grow(map.rows(), map.columns());
  moments.second.Grow(map.rows(), map.columns());
  moments.input_means.Grow(1, inputs);
  moments.log_precisions.Grow(1, inputs);
  job.noise_per_curvature = generative ? plan.noise_per_curvature : 0;
  job.pieces = CountPieces(parameters, job.map);
  if (job.bias_shifts.columns() != map.columns()) job.bias_shifts = Matrix();
  job.bias_shifts.Grow(job.pieces, map.columns());

  kernels::AdamRates& rates = job.rates = {};
  rates.gradient_scale = 1.0 / sums.num_samples;
  rates.limit = generative ? kernels::kMaxTableWeight : kMaxValue;
  rates.laplace = generative ? plan.laplace : 0;
  rates.gaussian = generative ? plan.gaussian : 0;
  if (job.map > 0) rates.gaussian *= plan.upper_prior_factor;
  job.centred = false;
  rates.damping = 1 / rate;
  if (generative && method == MStep::kGradient) return;

  job.centred = !generative || (job.map == 0 && !HasLockedBias(parameters.roles[0]));
  rates.first_keep = 1 - shares.first;
  rates.second_keep = 1 - shares.second;
  // The mean gradient of a part of a step is that much noisier than that of a full one.
  rates.second_gain = shares.second * plan.weight;
  rates.root_scale = 1 / rate;
  rates.damping = kDamping / rate;
}

kernels::AdamRow GradientStep::RowOf(const Job& job, size_t row, const SampleSums& sums,
                                     Parameters& parameters) {
  Matrix& map = parameters.map(job.map);
  const bool masked = job.map <= parameters.depth() && !parameters.roles[job.map].empty();
  return {.size = map.stride(),
          .weights = map[row],
          .first = moments_[job.map].first[row],
          .second = moments_[job.map].second[row],
          .gradient = sums.maps[job.map].gradient[row],
          .trainable = masked ? parameters.roles[job.map][row] : nullptr,
          .bias_gradient = sums.maps[job.map].gradient[0]};
}

void GradientStep::StepWithFittedPrior(const Job& job, const kernels::AdamRow& row, double share,
                                       float& log_precision) {
  const double precision = std::exp(log_precision);
  kernels::AdamRates rates = job.rates;
  rates.gaussian *= precision;
  kernels::AdamStep(rates, row);
  const auto [squares, determined] =
      kernels::MeasureWeights(row, std::max(precision * job.noise_per_curvature, 1e-30));
  const double target = (determined + kImaginedWeights) / (squares + kImaginedWeights);
  log_precision +=
      share * (std::log(std::clamp(target, kLeastPrecision, kMostPrecision)) - log_precision);
}

void GradientStep::StepWeights(Job& job, const MapTask& task, Shares shares, const SampleSums& sums,
                               Parameters& parameters) {
  job.bias_shifts.FillRow(task.piece, 0);
  for (size_t input = task.first; input < task.end; ++input) {
    float& mean = moments_[job.map].input_means[0][input];
    mean += shares.second * (sums.maps[job.map].inputs[0][input] / sums.num_samples - mean);
    kernels::AdamRow row = RowOf(job, 1 + input, sums, parameters);
    row.input_mean = job.centred ? mean : 0;
    row.bias_shift = job.bias_shifts[task.piece];
    if (job.noise_per_curvature > 0) {
      StepWithFittedPrior(job, row, shares.prior, moments_[job.map].log_precisions[0][input]);
    } else {
      kernels::AdamStep(job.rates, row);
    }
  }
}

void GradientStep::StepBiases(const StepPlan& plan, Job& job, const SampleSums& sums,
                              Parameters& parameters) {
  kernels::AdamRates rates = job.rates;
  rates.laplace = rates.gaussian = 0;

  rates.limit = kMaxValue;
  if (job.map > 0 && job.map <= parameters.depth()) rates.root_scale /= plan.cause_bias_pace;
  kernels::AdamRow row = RowOf(job, 0, sums, parameters);
  row.bias_shift = job.bias_shifts[0];
  kernels::AdamStep(rates, row);
  for (size_t piece = 0; piece < job.pieces; ++piece) {
    const float* shifts = job.bias_shifts[piece];
    for (size_t i = 0; i < row.size; ++i) row.weights[i] -= shifts[i];
  }
  for (size_t i = 0; i < row.size; ++i) {
    row.weights[i] = std::clamp(row.weights[i], -kMaxValue, kMaxValue);
  }
}

void GradientStep::Take(MStep method, const StepPlan& plan, const SampleSums& sums,
                        const WorkContext& work, Parameters& parameters, FlipTables& tables) {
  const Shares shares = Advance(plan);
  moments_.resize(parameters.num_maps());
  jobs_.resize(parameters.num_maps());

  for (size_t map = 0; map < jobs_.size(); ++map) {
    jobs_[map].map = map;
    Prepare(method, plan, shares, sums, parameters, jobs_[map]);
  }
  ForEachMapTask(parameters, work, [&](const MapTask& task) {
    if (jobs_[task.map].pieces == 0) return;
    if (work.threads() > 1) {
      ClaimAndKeep(parameters.map(task.map).Rows(1 + task.first, task.end - task.first));
    }
    StepWeights(jobs_[task.map], task, shares, sums, parameters);
    // The block's weights are still in cache.
    if (task.map < tables.size()) {
      tables[task.map].Fill(parameters.generative[task.map], task.piece);
    }
  });
  const kernels::FlushDenormals flush;
  for (Job& job : jobs_) {
    if (job.pieces > 0) StepBiases(plan, job, sums, parameters);
  }
}

void GradientStep::ForgetFeature(const Parameters& parameters, FeatureId feature) {
  if (moments_.empty()) return;
  if (feature < moments_[0].first.columns()) {
    moments_[0].first.FillColumn(feature, 0);
    moments_[0].second.FillColumn(feature, 0);
  }
  Moments& recognition = moments_[parameters.recognition_map(0)];
  if (feature < recognition.input_means.columns()) {
    recognition.first.FillRow(1 + feature, 0);
    recognition.second.FillRow(1 + feature, 0);
    recognition.input_means[0][feature] = 0;
  }
}

void GradientStep::Save(ByteWriter& out) const {
  out.Write(first_mass_);
  out.Write(second_mass_);
  out.Write<uint32_t>(moments_.size());
  for (const Moments& moments : moments_) {
    WriteMatrix(moments.first, out);
    WriteMatrix(moments.second, out);
    WriteMatrix(moments.input_means, out);
    WriteMatrix(moments.log_precisions, out);
  }
}

GradientStep GradientStep::Load(const Parameters& parameters, ByteReader& in) {
  GradientStep step;
  for (double* mass : {&step.first_mass_, &step.second_mass_}) {
    *mass = in.Read<double>();
    in.Require(*mass >= 0 && *mass <= 1, "the optimiser's weights");
  }
  const size_t maps = in.Read<uint32_t>();
  in.Require(maps == 0 || maps == parameters.num_maps(), "the optimiser's layers");
  for (size_t map = 0; map < maps && in.ok(); ++map) {
    const Matrix& shape = parameters.map(map);
    // The bounds lie just beyond what a step can write: the kernel caps a gradient at 1e12.
    Moments moments = {ReadMatrix(in, shape.rows(), shape.columns(), 1e13),
                       ReadMatrix(in, shape.rows(), shape.columns(), 1e25),
                       ReadMatrix(in, 1, shape.rows() - 1, 1e3),
                       ReadMatrix(in, 1, shape.rows() - 1, 20)};
    in.Require(std::ranges::all_of(moments.second.values(), [](float v) { return v >= 0; }),
               "the optimiser's second moments");
    in.Require(
        moments.second.rows() == moments.first.rows() &&
            moments.second.columns() == moments.first.columns() &&
            moments.input_means.rows() == (moments.first.empty() ? 0 : 1) &&
            moments.input_means.columns() + moments.input_means.rows() == moments.first.rows(),
        "the optimiser's shape");
    step.moments_.push_back(std::move(moments));
  }
  return step;
}

}  // namespace beliefnet::sbn
