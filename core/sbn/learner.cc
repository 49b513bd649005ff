#include "core/sbn/learner.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "core/base/random.h"
#include "core/base/status_macros.h"
#include "core/sbn/e_step.h"
#include "core/sbn/gradient_step.h"
#include "core/sbn/model.h"
#include "core/sbn/polya_gamma_step.h"
#include "core/sbn/sleep_phase.h"
#include "core/sbn/starting_values.h"
#include "core/sbn/wiring.h"

namespace beliefnet::sbn {
namespace {

// The purposes of the learner's random streams.
enum class Stream { kExpect, kAdmit, kEdit };

// The full steps that running means of a row's length and of NVIL's signal remember.
constexpr double kTokenMemory = 100;
constexpr double kSignalMemory = 5;

void Blend(float& mean, double value, double share) {
  mean += std::min(share, 1.0) * (std::clamp(value, -1e30, 1e30) - mean);
}

// The part of the features that the rows have observed, weighed by how often each is present.
double ObservedShare(const Parameters& parameters, const SampleSums& sums) {
  if (parameters.models_counts()) return 1;
  const float* inputs = sums.maps[parameters.recognition_map(0)].inputs[0];
  const double with_imputed = std::reduce(inputs, inputs + parameters.num_features(), 0.0);
  const double present = sums.token_sum * sums.num_samples / sums.num_rows;
  return present < with_imputed ? present / with_imputed : 1;
}

class OnlineLearner final : public Learner {
 public:
  OnlineLearner(const Recipe& recipe, uint64_t seed, Parameters parameters, Age age = {},
                GradientStep gradient_step = {}, PolyaGammaStep exact_step = {})
      : recipe_(recipe),
        seed_(seed),
        age_(age),
        parameters_(std::move(parameters)),
        gradient_step_(std::move(gradient_step)),
        exact_step_(std::move(exact_step)) {
    FillTables(parameters_, {}, tables_);
  }

  size_t num_features() const override { return parameters_.num_features(); }
  size_t num_causes() const override { return parameters_.places.size(); }
  size_t num_edges() const override { return CountEdges(tables_); }
  size_t step_rows() const override { return StepRows(recipe_, parameters_.depth(), age_); }

  std::optional<double> dispersion() const override {
    if (recipe_.likelihood != Likelihood::kNegativeBinomial) return std::nullopt;
    // A chosen r is stored in single precision, and reads better as the decimal that it was.
    return recipe_.dispersion.value_or(std::round(1e6 * parameters_.dispersion) / 1e6);
  }

  uint64_t bytes() const override {
    std::vector<size_t> widths;
    for (const Matrix& map : parameters_.generative) widths.push_back(map.columns());
    return LearnerBytes(recipe_, widths);
  }

  std::unique_ptr<Statistics> NewStatistics() const override {
    return std::make_unique<SampleSums>();
  }

  absl::StatusOr<std::unique_ptr<Statistics>> LoadStatistics(ByteReader& in) const override {
    return SampleSums::Load(recipe_, parameters_, in);
  }

  void Expect(RowSpan rows, uint64_t first_row, const WorkContext& work,
              Statistics& statistics) const override {
    Recipe recipe = recipe_;
    recipe.burn_in_sweeps = BurnInSweeps(recipe_, parameters_.depth(), age_);
    RunEStep(recipe, parameters_, tables_, rows, Key(Stream::kExpect), first_row, work,
             static_cast<SampleSums&>(statistics));
  }

  // Every M-step bounds what it writes, so no update is ever discarded.
  bool Maximize(const Statistics& statistics, const Schedule& schedule,
                const WorkContext& work) override {
    const auto& sums = static_cast<const SampleSums&>(statistics);
    if (sums.num_rows == 0) return true;
    if (sums.Conforms(recipe_, parameters_)) {
      Step(sums, schedule, work);
    } else {
      SampleSums grown;
      grown.Add(sums);
      grown.Conform(recipe_, parameters_);
      Step(grown, schedule, work);
    }
    return true;
  }

  void AdmitFeatures(std::span<const FeatureId> features) override {
    if (features.empty()) return;
    RestartFeatures(features, age_.rows, Key(Stream::kAdmit), parameters_);
    for (const FeatureId feature : features) {
      gradient_step_.ForgetFeature(parameters_, feature);
      exact_step_.ForgetFeature(feature);
    }
    FillTables(parameters_, {}, tables_);
  }

  absl::Status Edit(const NetworkEdit& edit) override {
    if (edit.added_causes == 0 && edit.set_nodes.empty() && edit.set_edges.empty() &&
        edit.removed_edges.empty()) {
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const std::vector<uint32_t> layers, CheckEdit(parameters_.places, edit));
    const size_t depth = parameters_.depth();
    ApplyEdit(edit, layers, Key(Stream::kEdit), parameters_);
    if (parameters_.depth() != depth) {
      gradient_step_ = {};
      exact_step_ = {};
    }
    // Training keeps the recognition network in step; without it, nothing else would.
    if (age_.rows == 0) FitRecognition(Key(Stream::kEdit), {}, parameters_);
    FillTables(parameters_, {}, tables_);
    return absl::OkStatus();
  }

  std::shared_ptr<const Model> Snapshot() const override {
    return MakeModel(parameters_, num_edges());
  }

  void Save(ByteWriter& out) const override {
    for (const uint64_t value : {seed_, age_.steps, age_.rows}) out.Write(value);
    parameters_.Save(out);
    gradient_step_.Save(out);
    exact_step_.Save(out);
  }

 private:
  uint64_t Key(Stream stream) const { return StreamKey(seed_, stream, age_.steps); }

  void Step(const SampleSums& sums, const Schedule& schedule, const WorkContext& work) {
    StepPlan plan = PlanStep(recipe_, parameters_.depth(), age_, sums.num_rows, schedule);
    // Rows with few observed features say little of their causes, so weights grow slowly. A fitted
    // prior would take their smallness for the truth, and tighten until they cannot grow at all.
    if (recipe_.fits_prior) plan.gaussian *= ObservedShare(parameters_, sums);
    if (recipe_.m_step == MStep::kPolyaGamma) StepExactly(plan, sums, work);
    gradient_step_.Take(recipe_.m_step, plan, sums, work, parameters_, tables_);

    ++age_.steps;
    age_.rows += sums.num_rows;
    const double so_far = static_cast<double>(sums.num_rows) / age_.rows;
    Blend(parameters_.tokens_per_row, sums.token_sum / sums.num_rows,
          std::max(so_far, plan.weight / kTokenMemory));
    if (recipe_.e_step != EStep::kRecognition) return;
    const double share = std::max(so_far, plan.weight / kSignalMemory);
    Blend(parameters_.signal_mean, sums.signal_sum / sums.num_samples, share);
    Blend(parameters_.signal_variance, sums.signal_square_sum / sums.num_samples, share);
  }

  // Each inner iteration takes the statistics of the same samples at the new weights.
  void StepExactly(const StepPlan& plan, const SampleSums& sums, const WorkContext& work) {
    const uint32_t iterations = sums.samples.empty() ? 1 : recipe_.inner_iterations;
    const Recipe replay = {.likelihood = recipe_.likelihood, .m_step = MStep::kPolyaGamma};
    SampleSums again;
    for (uint32_t iteration = 1; iteration <= iterations; ++iteration) {
      if (iteration > 1) {
        again.Clear();
        RunEStep(replay, parameters_, tables_, sums.samples, 0, 0, work, again);
      }
      exact_step_.Take(plan, iteration == 1 ? sums : again, iteration == iterations, work,
                       parameters_);
      FillTables(parameters_, work, tables_);
    }
  }

  Recipe recipe_;
  uint64_t seed_;
  Age age_;
  Parameters parameters_;
  FlipTables tables_;
  GradientStep gradient_step_;
  PolyaGammaStep exact_step_;
};

}  // namespace

std::unique_ptr<Learner> MakeLearner(const Recipe& recipe, uint64_t seed, Parameters parameters) {
  return std::make_unique<OnlineLearner>(recipe, seed, std::move(parameters));
}

absl::StatusOr<std::unique_ptr<Learner>> LoadLearner(const Recipe& recipe, ByteReader& in) {
  const auto seed = in.Read<uint64_t>();
  const Age age = {.steps = in.Read<uint64_t>(), .rows = in.Read<uint64_t>()};
  in.Require(age.steps <= age.rows && age.rows < uint64_t{1} << 62, "the count of steps");
  ASSIGN_OR_RETURN(Parameters parameters, Parameters::Load(recipe, in));
  GradientStep gradient_step = GradientStep::Load(parameters, in);
  PolyaGammaStep exact_step = PolyaGammaStep::Load(parameters, in);
  if (!in.ok()) return in.status();
  return std::make_unique<OnlineLearner>(recipe, seed, std::move(parameters), age,
                                         std::move(gradient_step), std::move(exact_step));
}

double LearnerBytes(const Recipe& recipe, std::span<const size_t> widths) {
  // Weights, two moments and a gradient for each of the two networks, and three tables.
  constexpr double kCopiesOfAWeight = 11;
  const bool exact = recipe.m_step == MStep::kPolyaGamma;
  // The running mean and the statistics, and those of an inner iteration.
  const double curvatures = !exact ? 0 : recipe.inner_iterations > 1 ? 3 : 2;
  double floats = 0;
  for (size_t layer = 0; layer < widths.size(); ++layer) {
    const double inputs = 1.0 + (layer + 1 < widths.size() ? widths[layer + 1] : 0);
    floats += widths[layer] * (kCopiesOfAWeight * inputs + curvatures * inputs * (inputs + 1) / 2 +
                               (exact ? 2 : 1) * SamplesPerChunk(recipe));
  }
  return floats * sizeof(float);
}

}  // namespace beliefnet::sbn
