#include "core/noisy_or/family.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/noisy_or/editing.h"
#include "core/noisy_or/learner.h"
#include "core/noisy_or/structure/nursery.h"
#include "core/noisy_or/structure/review.h"

namespace beliefnet::noisy_or {
namespace {

constexpr size_t kWarmUpRows = 20000;
constexpr int kMostIterations = 1000;
// Cells and keys are 32-bit numbers.
constexpr double kMostNodes = 1 << 30;

// For the parameters, the statistics and one review of the structure.
constexpr uint64_t kBytesPerNode = 160;
constexpr uint64_t kBytesPerEdge = 48;
constexpr uint64_t kUsualParents = 8;

absl::Status CheckRange(const char* field, double value, double least, double most) {
  if (value >= least && value <= most) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("noisy_or.", field, " is ", value,
                                                 ", but it must be from ", least, " to ", most));
}

absl::Status CheckLayers(const Blueprint& blueprint) {
  const std::vector<size_t>& layers = blueprint.layers;
  if (layers.size() > kMaxLearnedLayers) {
    return absl::InvalidArgumentError(
        absl::StrCat("there are ", layers.size(),
                     " layers, but a learned noisy-OR graph has at most ", kMaxLearnedLayers));
  }
  if (std::ranges::count(layers, 0) > 0) {
    return absl::InvalidArgumentError("a layer has 0 causes, but each needs at least 1");
  }
  const size_t seeded = blueprint.seed_features.size();
  if (layers.empty() || seeded <= layers.front()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("there are ", seeded, " seeded topics, but only ",
                                                 layers.front(), " causes to hold them"));
}

TrainingState EmptyState(const Blueprint& blueprint) {
  TrainingState state{.seed = blueprint.seed, .adds_causes = blueprint.layers.empty()};
  for (size_t i = 0; i < blueprint.num_features; ++i) state.parameters.AddFeature();
  for (size_t layer = 0; layer < blueprint.layers.size(); ++layer) {
    for (size_t i = 0; i < blueprint.layers[layer]; ++i) state.AddCause(layer + 1);
  }
  while (state.parameters.num_causes() < blueprint.seed_features.size()) state.AddCause(1);
  return state;
}

class NoisyOrFamily final : public Family {
 public:
  explicit NoisyOrFamily(const Options& options) : options_(options) {}

  size_t warm_up_rows() const override { return kWarmUpRows; }

  absl::Status Check(const Blueprint& blueprint) const override {
    RETURN_IF_ERROR(CheckLayers(blueprint));
    const std::vector<size_t> layers =
        blueprint.layers.empty() ? UsualLayerSizes(blueprint.num_features) : blueprint.layers;
    double nodes = std::accumulate(layers.begin(), layers.end(), 1.0 * blueprint.num_features);
    double edges = kUsualParents * nodes;
    if (blueprint.network) {
      RETURN_IF_ERROR(CheckProbabilities(*blueprint.network));
      nodes = blueprint.num_features + blueprint.network->causes.size();
      edges = blueprint.network->edges.size();
    }
    const double bytes = kBytesPerNode * nodes + kBytesPerEdge * edges;
    if (nodes <= kMostNodes && bytes <= blueprint.max_bytes) return absl::OkStatus();
    return absl::ResourceExhaustedError(absl::StrCat(
        "a noisy-OR network of ", nodes, " nodes needs about ", bytes,
        " bytes, but the limits are ", kMostNodes, " nodes and ", blueprint.max_bytes, " bytes"));
  }

  uint64_t BytesPerFeature(const Blueprint&) const override {
    return kBytesPerNode + kUsualParents * kBytesPerEdge;
  }

  absl::StatusOr<std::unique_ptr<Learner>> Build(const Blueprint& blueprint, RowSpan warm_up,
                                                 const WorkContext& work) const override {
    RETURN_IF_ERROR(Check(blueprint));
    ASSIGN_OR_RETURN(TrainingState state, blueprint.network
                                              ? StateFromNetwork(*blueprint.network, blueprint.seed)
                                              : EmptyState(blueprint));
    state.learns_structure = options_.learn_structure.value_or(!blueprint.network);
    PlantSeeds(blueprint.seed_features, state);
    auto learner = std::make_unique<NoisyOrLearner>(options_, std::move(state));
    if (!blueprint.network) RETURN_IF_ERROR(learner->BuildGraph(warm_up, work));
    learner->ChooseEStep();
    return learner;
  }

  absl::StatusOr<std::unique_ptr<Learner>> Load(ByteReader& in) const override {
    ASSIGN_OR_RETURN(TrainingState state, TrainingState::Load(in));
    return std::make_unique<NoisyOrLearner>(options_, std::move(state));
  }

 private:
  Options options_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Family>> MakeFamily(const Options& options) {
  RETURN_IF_ERROR(CheckRange("rounds", options.ascent.rounds, 1, kMostIterations));
  RETURN_IF_ERROR(CheckRange("node_sweeps", options.ascent.node_sweeps, 1, 100));
  RETURN_IF_ERROR(CheckRange("share_updates", options.ascent.share_updates, 1, 100));
  RETURN_IF_ERROR(CheckRange("learning_rate", options.learning_rate, 1e-9, 10));
  RETURN_IF_ERROR(CheckRange("edge_preconditioner", options.edge_preconditioner, 1e-3, 1e6));
  return std::make_unique<NoisyOrFamily>(options);
}

}  // namespace beliefnet::noisy_or
