#ifndef BELIEFNET_CORE_SBN_PARAMETERS_H_
#define BELIEFNET_CORE_SBN_PARAMETERS_H_

// The parameters of a sigmoid belief network. Layer 0 is the features, and layers 1 to depth() are
// binary causes. A unit's logit is its bias plus the weights from the units that are on in the
// layer above. A recognition network of the same shape runs the other way and guesses the causes.
//
// Every map from one layer to another is a matrix with a column for each output. Row 0 holds the
// biases and row 1 + j the weights from input j, so that a product with a sparse input is a sum of
// rows, and so that new inputs are appended.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/byte_codec.h"
#include "core/data/node.h"
#include "core/kernels/matrix.h"
#include "core/kernels/row_sums.h"
#include "core/sbn/options.h"

namespace beliefnet::sbn {

using kernels::Floats;
using kernels::Matrix;
using kernels::SparseVector;

// No weight or bias is larger, so that no sum of them overflows.
inline constexpr float kMaxValue = 1e4;

// The values of Parameters::roles.
inline constexpr float kFree = 1;
inline constexpr float kAbsent = 0;
inline constexpr float kLocked = -1;

struct Place {
  uint32_t layer = 0;
  uint32_t unit = 0;
};

struct Parameters {
  Likelihood likelihood = Likelihood::kBernoulli;
  // The negative binomial's r.
  float dispersion = 1;
  // The running mean of a row's total count.
  float tokens_per_row = 1;

  // Where each cause stands, and the cause of each unit of each layer, ascending (none in layer 0).
  std::vector<Place> places;
  std::vector<std::vector<CauseId>> causes = {{}};

  // generative[l] gives the logits of layer l from layer l + 1. The top one has biases only.
  std::vector<Matrix> generative;
  // Whether each entry of generative[l] is trained, a missing edge or locked. Empty if all are
  // free.
  std::vector<Matrix> roles;
  // recognition[l] gives logits for layer l + 1 from layer l.
  std::vector<Matrix> recognition;

  // NVIL only. The baseline predicts a row's learning signal, less its mean, from the features.
  Matrix baseline;
  float signal_mean = 0;
  float signal_variance = 1;

  size_t depth() const { return recognition.size(); }
  size_t width(size_t layer) const { return generative[layer].columns(); }
  size_t num_features() const { return width(0); }
  bool models_counts() const { return OfCounts(likelihood); }
  Place PlaceOf(NodeId node) const {
    return node.hidden() ? places[node.index] : Place{0, node.index};
  }
  NodeId NodeAt(size_t layer, size_t unit) const {
    return layer == 0 ? NodeId::Feature(unit) : NodeId::Cause(causes[layer][unit]);
  }
  float Role(size_t layer, size_t row, size_t unit) const {
    return roles[layer].empty() ? kFree : roles[layer][row][unit];
  }

  // The maps that training changes, in the order that statistics and optimisers share: generative,
  // recognition, and the baseline if there is one.
  size_t num_maps() const { return 2 * depth() + (baseline.empty() ? 1 : 2); }
  size_t recognition_map(size_t layer) const { return depth() + 1 + layer; }
  size_t baseline_map() const { return 2 * depth() + 1; }
  const Matrix& map(size_t index) const;
  Matrix& map(size_t index) { return const_cast<Matrix&>(std::as_const(*this).map(index)); }

  // A network of features alone, with every value 0.
  static Parameters OfFeatures(const Recipe& recipe, size_t num_features);
  // Appends causes in the given layers, which leave none empty. Every new value is 0, and every new
  // entry of a role matrix that is not empty is kAbsent.
  void AddCauses(std::span<const uint32_t> layers);
  void GrowFeatures(size_t num_features);

  void Save(ByteWriter& out) const;
  static absl::StatusOr<Parameters> Load(const Recipe& recipe, ByteReader& in);

 private:
  void RecordPlaces(std::span<const uint32_t> layers);
  void GrowMaps(size_t num_features);
};

// Sets `logits`, of the map's padded width, to the biases plus the inputs times the weights.
inline void Apply(const Matrix& map, SparseVector inputs, float* logits) {
  kernels::SumRows(map[1], map.stride(), inputs, map[0], logits);
}

}  // namespace beliefnet::sbn

#endif  // BELIEFNET_CORE_SBN_PARAMETERS_H_
