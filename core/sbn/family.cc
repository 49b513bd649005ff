#include "core/sbn/family.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/random.h"
#include "core/base/status_macros.h"
#include "core/sbn/dispersion.h"
#include "core/sbn/learner.h"
#include "core/sbn/sleep_phase.h"
#include "core/sbn/starting_values.h"
#include "core/sbn/wiring.h"

namespace beliefnet::sbn {
namespace {

constexpr size_t kWarmUpRows = 4096;
constexpr size_t kMaxDepth = 64;

// The causes in each layer, nearest the features first.
absl::StatusOr<std::vector<size_t>> LayersOf(const Blueprint& blueprint, size_t rows) {
  std::vector<size_t> layers = blueprint.layers;
  if (blueprint.network) {
    ASSIGN_OR_RETURN(const auto layer_of_cause, CheckEdit({}, AsEdit(*blueprint.network)));
    layers.clear();
    for (const uint32_t layer : layer_of_cause) {
      layers.resize(std::max<size_t>(layers.size(), layer));
      ++layers[layer - 1];
    }
    for (CauseId cause = 0; cause < blueprint.seed_features.size(); ++cause) {
      if (blueprint.seed_features[cause].empty()) continue;
      if (cause < layer_of_cause.size() && layer_of_cause[cause] == 1) continue;
      return absl::InvalidArgumentError(
          absl::StrCat("cause ", cause, " has seed features but is not next to the features"));
    }
  } else if (layers.empty()) {
    layers = DefaultLayers(blueprint.num_features, rows);
    layers[0] = std::max(layers[0], blueprint.seed_features.size());
  } else if (layers[0] < blueprint.seed_features.size()) {
    return absl::InvalidArgumentError(absl::StrCat("there are ", blueprint.seed_features.size(),
                                                   " seeded causes but the first layer has only ",
                                                   layers[0]));
  }
  if (layers.empty() || layers.size() > kMaxDepth || std::ranges::count(layers, 0) > 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("the layers are [", absl::StrJoin(layers, ","),
                     "] but a sigmoid belief network needs from 1 to ", kMaxDepth,
                     " layers of at least 1 cause"));
  }
  return layers;
}

double BytesOf(const Recipe& recipe, size_t num_features, std::vector<size_t> layers) {
  layers.insert(layers.begin(), num_features);
  return LearnerBytes(recipe, layers);
}

absl::StatusOr<std::vector<size_t>> LayersThatFit(const Recipe& recipe, const Blueprint& blueprint,
                                                  size_t rows) {
  ASSIGN_OR_RETURN(std::vector<size_t> layers, LayersOf(blueprint, rows));
  const double bytes = BytesOf(recipe, blueprint.num_features, layers);
  if (bytes <= static_cast<double>(blueprint.max_bytes)) return layers;
  return absl::ResourceExhaustedError(absl::StrCat(
      "layers of [", absl::StrJoin(layers, ","), "] causes over ", blueprint.num_features,
      " features need ", std::ceil(bytes / 0x1p20), " MiB but the limit is ",
      blueprint.max_bytes >> 20, " MiB",
      recipe.m_step == MStep::kPolyaGamma
          ? "; the Polya-Gamma M-step keeps a matrix for each unit, which Adam does not"
          : ""));
}

class SbnFamily final : public Family {
 public:
  explicit SbnFamily(const Recipe& recipe) : recipe_(recipe) {}

  size_t warm_up_rows() const override { return kWarmUpRows; }

  absl::Status Check(const Blueprint& blueprint) const override {
    return LayersThatFit(recipe_, blueprint, kWarmUpRows).status();
  }

  uint64_t BytesPerFeature(const Blueprint& blueprint) const override {
    // An open vocabulary may grow to call for the widest default layers.
    Blueprint grown = blueprint;
    if (!grown.network) grown.num_features = UINT32_MAX;
    const auto layers = LayersOf(grown, kWarmUpRows);
    if (!layers.ok()) return 1;
    return std::min(BytesOf(recipe_, 1, *layers) - BytesOf(recipe_, 0, *layers), 1e18);
  }

  absl::StatusOr<std::unique_ptr<Learner>> Build(const Blueprint& blueprint, RowSpan warm_up,
                                                 const WorkContext& work) const override {
    ASSIGN_OR_RETURN(const std::vector<size_t> layers,
                     LayersThatFit(recipe_, blueprint, std::min(warm_up.size(), kWarmUpRows)));
    Recipe recipe = recipe_;
    if (recipe.likelihood == Likelihood::kNegativeBinomial && !recipe.dispersion &&
        !blueprint.network) {
      recipe.dispersion = ChooseDispersion(blueprint, warm_up, work);
    }
    Parameters parameters = Parameters::OfFeatures(recipe, blueprint.num_features);
    StartFeatures(warm_up, parameters);
    const uint64_t key = StreamKey(blueprint.seed);
    if (blueprint.network) {
      const NetworkEdit edit = AsEdit(*blueprint.network);
      ApplyEdit(edit, *CheckEdit({}, edit), key, parameters);
    } else {
      StartLayers(layers, key, parameters);
    }
    if (!blueprint.seed_features.empty()) ApplyEdit(SeedEdit(blueprint), {}, key, parameters);
    if (blueprint.network) FitRecognition(key, work, parameters);
    return MakeLearner(recipe, blueprint.seed, std::move(parameters));
  }

  absl::StatusOr<std::unique_ptr<Learner>> Load(ByteReader& in) const override {
    return LoadLearner(recipe_, in);
  }

 private:
  Recipe recipe_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Family>> MakeFamily(const Options& options) {
  ASSIGN_OR_RETURN(const Recipe recipe, Resolve(options));
  return std::make_unique<SbnFamily>(recipe);
}

}  // namespace beliefnet::sbn
